// Runs further cases on a failing kernel, within a time limit, and remembers how each came out.

import type { KernelInfo } from '../../src/kernel/info.js';
import { WorkerLost } from '../isolation/channel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { RunOptions } from '../isolation/session.js';
import { type Case, caseId, parseCaseId } from '../model/case.js';
import type { Fault, Verdict } from '../model/verdict.js';

/** Wrong values are one symptom whatever is blamed for them: shrinking shows whether the blame is needed. */
export const symptomOf = ({ kind }: Fault): string => (kind === 'state' || kind === 'portability' ? 'mismatch' : kind);

const casesWith = (symptom: string | undefined, verdicts: readonly Verdict[]): Case[] =>
  verdicts.filter(({ fault }) => (fault && symptomOf(fault)) === symptom).map(({ id }) => parseCaseId(id));

export class Inquiry {
  readonly #verdicts: Map<string, Verdict>;
  readonly #planned: readonly Verdict[];
  #deadline = 0;

  constructor(
    readonly judge: IsolatedJudge,
    readonly kernel: KernelInfo,
    verdicts: readonly Verdict[],
    readonly run: RunOptions,
  ) {
    this.#planned = verdicts;
    this.#verdicts = new Map(verdicts.map((verdict) => [verdict.id, verdict]));
  }

  allow(seconds: number): void {
    this.#deadline = performance.now() + 1000 * seconds;
  }

  get timeIsUp(): boolean {
    return performance.now() > this.#deadline;
  }

  faultOf(testCase: Case): Fault | undefined {
    return this.#verdicts.get(caseId(testCase))?.fault;
  }

  /** The cases run so far that failed with this symptom or, with none, passed. */
  cases(symptom?: string): Case[] {
    return casesWith(symptom, [...this.#verdicts.values()]);
  }

  /** Those of the run itself. The others were derived from one of them, and so are no fair sample. */
  planned(symptom: string): Case[] {
    return casesWith(symptom, this.#planned);
  }

  async admitted(cases: readonly Case[]): Promise<Case[]> {
    const refusals = await this.judge.ask('refusals', cases);
    return cases.filter((_, index) => !refusals[index]);
  }

  /** Tries the cases in turn, and stops at the first whose fault is `wanted`. */
  async first(cases: readonly Case[], wanted: (fault: Fault) => boolean): Promise<Case | undefined> {
    for (const testCase of await this.admitted(cases)) {
      if (this.timeIsUp) break;
      const id = caseId(testCase);
      const verdict = this.#verdicts.get(id) ?? (await this.judge.judge([id], this.run))[0];
      this.#verdicts.set(id, verdict);
      if (verdict.fault && wanted(verdict.fault)) return testCase;
      // Each timeout takes seconds.
      if (verdict.fault?.kind === 'timeout') break;
    }
    return undefined;
  }

  /** A case again, with its grid and its clues. */
  async lookAt(testCase: Case, options: { seed?: number; only?: readonly string[] } = {}) {
    try {
      return await this.judge.ask('explain', { ...this.run, ...options, id: caseId(testCase) });
    } catch (error) {
      if (error instanceof WorkerLost) return undefined;
      throw error;
    }
  }
}
