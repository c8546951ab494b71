// Finds the manifest under which a failing direct kernel would pass, by running the alternatives.

import { KernelError, UsageError } from '../../src/errors.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import { WorkerLost } from '../isolation/channel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { RunOptions } from '../isolation/session.js';
import { type Case, caseId, parseCaseId } from '../model/case.js';
import type { FailureKind, Verdict } from '../model/verdict.js';
import { workOf } from '../subjects/direct/budget.js';
import { type Alternative, alternativesTo, excusesFor } from './alternatives.js';

/** Faults that no other manifest mends, or whose own message names the change. */
const OWN_FAULTS: readonly FailureKind[] = ['compile', 'limit', 'race', 'state'];

/** A wrong manifest still passes where it makes no difference, as on square shapes, but it fails this share at least. */
const LEAST_SHARE_FAILING = 0.1;

const SCREENING_CASES = 6;
/** A wrong size can make a right kernel loop for ever, and each such try costs a timeout. */
const MOST_TIMEOUTS = 3;

function fullyAligned({ traits, ...rest }: Case): Case {
  return { ...rest, traits: Object.fromEntries(Object.entries(traits).filter(([key]) => !key.startsWith('align.'))) };
}

class Search {
  #timeouts = 0;

  constructor(
    private readonly judge: IsolatedJudge,
    private readonly run: RunOptions,
  ) {}

  async #passes(ids: readonly string[]): Promise<boolean> {
    const verdicts = await this.judge.judge(ids, { ...this.run, stopAtFirstFailure: true });
    const fault = verdicts.find((verdict) => verdict.fault)?.fault;
    if (fault?.kind === 'timeout') this.#timeouts++;
    return !fault && verdicts.length === ids.length;
  }

  /** How many cases it passes, if that is all of `screening` that it takes and then a quick run of its own. */
  async casesPassed(kernel: DirectKernel, screening: readonly Case[]): Promise<number | undefined> {
    try {
      await this.judge.open(kernel);
      // A case whose alignment the alternative rules out must pass when aligned, or that was never the cause.
      const candidates = [...screening, ...screening.map(fullyAligned)];
      const refusals = await this.judge.ask('refusals', candidates);
      const taken = new Set(candidates.filter((_, index) => !refusals[index]).map(caseId));
      if (!(await this.#passes([...taken]))) return undefined;
      const { ids } = await this.judge.ask('plan', { seed: this.run.seed, quick: true });
      return ids.length > 0 && (await this.#passes(ids)) ? ids.length : undefined;
    } catch (error) {
      // An alternative may not even fit the kernel's signature.
      if (error instanceof UsageError || error instanceof KernelError || error instanceof WorkerLost) return undefined;
      throw error;
    }
  }

  async firstThatPasses(alternatives: readonly Alternative[], screening: readonly Case[]) {
    for (const { kernel, description } of alternatives) {
      if (this.#timeouts >= MOST_TIMEOUTS) break;
      const cases = await this.casesPassed(kernel, screening);
      if (cases) return { description, cases };
    }
    return undefined;
  }
}

/** Small failing cases that differ from each other. On WGSL the sanitizer goes first, since it needs no pipeline. */
function screeningCases(kernel: DirectKernel, failed: readonly Case[]): Case[] {
  const bySize = failed.toSorted((a, b) => workOf(kernel, a) - workOf(kernel, b));
  const smaller = bySize.slice(0, Math.ceil(failed.length / 2));
  const every = Math.ceil(smaller.length / SCREENING_CASES);
  const chosen = smaller.filter((_, index) => index % every === 0);
  if (kernel.backend === 'wasm') return chosen;
  const sanitized = chosen.map(({ traits: { bind, before, ...traits }, ...rest }) => ({
    ...rest,
    traits: { ...traits, run: 'sanitized' },
  }));
  return [...sanitized.filter((testCase) => workOf(kernel, testCase) < 2 ** 20), ...chosen];
}

/** A sentence that names the change, if one of the usual ones makes the kernel pass. The judge is left on `kernel`. */
export async function hintFor(
  judge: IsolatedJudge,
  kernel: DirectKernel,
  verdicts: readonly Verdict[],
  run: RunOptions,
): Promise<string | undefined> {
  const faulty = verdicts.filter(({ fault }) => fault);
  if (faulty.every(({ fault }) => fault && OWN_FAULTS.includes(fault.kind))) return undefined;
  const failed = faulty.map(({ id }) => parseCaseId(id));
  if (failed.every(({ traits }) => traits.data === 'nan')) {
    return 'Only cases with a NaN fail. Without "nan": "propagate" in the contract there would be none.';
  }
  const screening = screeningCases(kernel, failed);
  const search = new Search(judge, { seed: run.seed, timeout: run.timeout });
  const hangs = faulty.every(({ fault }) => fault?.kind === 'timeout');
  const widespread = failed.length >= verdicts.length * (hangs ? 0.5 : LEAST_SHARE_FAILING);
  try {
    const meant = widespread && (await search.firstThatPasses(alternativesTo(kernel), screening));
    if (meant)
      return `The manifest may be what is wrong. All ${meant.cases} cases of a quick run pass with ${meant.description}`;
    const excuse = !hangs && (await search.firstThatPasses(excusesFor(kernel), screening));
    // If a quick run misses the fault anyway, a pass under the excuse shows nothing.
    if (!excuse || (await search.casesPassed(kernel, []))) return undefined;
    return `If it is meant to take this liberty, say so. All ${excuse.cases} cases of a quick run pass with ${excuse.description}`;
  } finally {
    await judge.open(kernel);
  }
}
