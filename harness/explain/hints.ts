// Finds the manifest under which a failing direct kernel would pass, by running the alternatives.
//
// A looser manifest can hide a fault without removing it, so an alternative must pass three trials, cheapest first: a
// few failing cases; many of them, refitted to it, on several seeds; and all its suites. Each stops at its first failure.

import { KernelError, UsageError } from '../../src/errors.js';
import { range } from '../../src/integers.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import { Sizer } from '../cases/sizer.js';
import { WorkerLost } from '../isolation/channel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { RunOptions } from '../isolation/session.js';
import { type Case, caseId, parseCaseId } from '../model/case.js';
import type { FailureKind, Verdict } from '../model/verdict.js';
import { aimedCases, denseAgain, refitted, screeningCases } from './aim.js';
import { type Alternative, alternativesTo } from './alternatives.js';
import { isCostly } from './cost.js';
import { libertiesFor } from './liberties.js';

/** Faults that no mistake in a manifest causes, or whose own message names the change. */
const OWN_FAULTS: readonly FailureKind[] = ['compile', 'limit', 'race', 'state'];

/** A wrong manifest still passes where it makes no difference, as on square shapes, but it fails this share at least. */
const LEAST_SHARE_FAILING = 0.1;

/** A wrong size can make a right kernel loop for ever, and each such try costs a timeout. */
const MOST_TIMEOUTS = 3;
const MOST_FULL_RUNS = 3;

/** Where few cases fail, more seeds make up this many runs. */
const AIMED_RUNS = 64;
const FEWEST_SEEDS = 3;

class Search {
  #timeouts = 0;
  #fullRuns = 0;
  readonly #screening: Case[];
  readonly #aimed: Case[];
  readonly #seeds: number[];

  constructor(
    private readonly judge: IsolatedJudge,
    private readonly kernel: DirectKernel,
    failed: readonly Case[],
    private readonly run: RunOptions,
  ) {
    this.#screening = screeningCases(kernel, failed);
    this.#aimed = aimedCases(failed);
    const more = this.#aimed.some(isCostly) ? 0 : Math.ceil(AIMED_RUNS / this.#aimed.length);
    this.#seeds = range(Math.max(FEWEST_SEEDS, more)).map((later) => run.seed + later);
  }

  async #passes(ids: readonly string[], seeds = [this.run.seed], record = false): Promise<boolean> {
    for (const seed of seeds) {
      const verdicts = await this.judge.judge(ids, { ...this.run, seed, record, stopAtFirstFailure: true });
      const fault = verdicts.find((verdict) => verdict.fault)?.fault;
      if (fault?.kind === 'timeout') this.#timeouts++;
      if (fault || verdicts.length < ids.length) return false;
    }
    return true;
  }

  async #taken(cases: readonly Case[]): Promise<string[]> {
    const refusals = await this.judge.ask('refusals', cases);
    return [...new Set(cases.filter((_, index) => !refusals[index]).map(caseId))];
  }

  /** If the fault does not show on other numbers anyway, a pass under a liberty, which changes them, shows nothing. */
  async faultRecurs(): Promise<boolean> {
    await this.judge.open(this.kernel);
    return !(await this.#passes(this.#aimed.map(caseId), this.#seeds.slice(1)));
  }

  /** A micro-kernel leaves alone the cells past its tile, or refuses the call. One that writes them has a loop that is wrong. */
  async #stopsAtItsTile(axis: 'm' | 'n'): Promise<boolean> {
    const sizer = new Sizer(this.kernel);
    const width = sizer.widths[axis];
    const testCase = sizer.caseOf('matmul', sizer.at({ ...sizer.widths, [axis]: 3 * width }));
    const { problem, outputs } = await this.judge.ask('tensors', { ...this.run, id: caseId(testCase) });
    if (!outputs.c) return (await this.judge.judge([caseId(testCase)], this.run))[0].fault?.kind === 'trap';
    const { m, n, values: given } = problem;
    const isBeyond = (cell: number) => (axis === 'm' ? Math.floor(cell / n) % m : cell % n) >= width;
    const { values, untouched } = outputs.c;
    return values.every((value, cell) => !isBeyond(cell) || untouched?.[cell] || Object.is(value, given.c?.[cell]));
  }

  /** How many cases its suites have, if it passes every trial. */
  async #casesPassed(alternative: Alternative): Promise<number | undefined> {
    const { judge } = this;
    if (alternative.limits?.length) await judge.open(this.kernel);
    for (const axis of alternative.limits ?? []) if (!(await this.#stopsAtItsTile(axis))) return undefined;
    await judge.open(alternative.kernel);
    if (!(await this.#passes(await this.#taken(refitted(this.#screening, alternative))))) return undefined;
    const aimed = await this.#taken([...refitted(this.#aimed, alternative), ...denseAgain(this.#aimed, alternative)]);
    if (aimed.length === 0 || !(await this.#passes(aimed, this.#seeds))) return undefined;
    return this.#fullRun();
  }

  /** The suites, and then the search for code that they did not reach. */
  async #fullRun(): Promise<number | undefined> {
    this.#fullRuns++;
    const { seed } = this.run;
    const plan = await this.judge.ask('plan', { seed, quick: false });
    if (plan.faults?.length) return undefined;
    for (let ids: string[] | undefined = plan.ids; ids; ids = await this.judge.ask('aim', { seed }))
      if (!(await this.#passes(ids, [seed], true))) return undefined;
    return plan.ids.length;
  }

  /** The sentences that name the first alternative that passes. */
  async firstThatPasses(alternatives: readonly Alternative[]): Promise<string | undefined> {
    for (const alternative of alternatives) {
      if (this.#timeouts >= MOST_TIMEOUTS || this.#fullRuns >= MOST_FULL_RUNS) break;
      const cases = await this.#casesPassed(alternative).catch((error) => {
        // An alternative may not even fit the kernel's signature.
        if (error instanceof UsageError || error instanceof KernelError || error instanceof WorkerLost) return 0;
        throw error;
      });
      if (!cases) continue;
      const { description, givesUp } = alternative;
      return `All ${cases} cases of a full run pass with ${description}${givesUp ? `, but then ${givesUp}` : ''}.`;
    }
    return undefined;
  }
}

/**
 * Sentences that name the change, if one of the usual ones makes the kernel pass. `shrunk` are further failing cases.
 * The judge is left on `kernel`.
 */
export async function hintFor(
  judge: IsolatedJudge,
  kernel: DirectKernel,
  verdicts: readonly Verdict[],
  run: RunOptions,
  shrunk: readonly Case[] = [],
): Promise<string | undefined> {
  const kinds = [...new Set(verdicts.flatMap(({ fault }) => fault?.kind ?? []))];
  const failed = verdicts.filter(({ fault }) => fault).map(({ id }) => parseCaseId(id));
  if (failed.every(({ traits }) => traits.data === 'nan')) {
    return 'Only cases with a NaN fail. Without "nan": "propagate" in the contract there would be none, but then a NaN may be lost.';
  }
  if ([...shrunk, ...failed].every(({ traits }) => traits.data === 'spoilt')) {
    return 'Only cases with a NaN or an infinity in A or B fail. Such a value may change only the cells of its own row or column, even if it is multiplied by zero.';
  }
  const hangs = kinds.every((kind) => kind === 'timeout');
  const widespread = failed.length >= verdicts.length * (hangs ? 0.5 : LEAST_SHARE_FAILING);
  const mistakes = widespread && !kinds.every((kind) => OWN_FAULTS.includes(kind)) ? alternativesTo(kernel) : [];
  const liberties = libertiesFor(kernel, kinds, [...shrunk, ...failed].every(isCostly));
  if (mistakes.length + liberties.length === 0) return undefined;
  const search = new Search(judge, kernel, [...shrunk, ...failed], { seed: run.seed, timeout: run.timeout });
  try {
    const meant = await search.firstThatPasses(mistakes);
    if (meant) return `The manifest may be what is wrong. ${meant}`;
    const excuse = liberties.length > 0 && (await search.faultRecurs()) && (await search.firstThatPasses(liberties));
    return excuse ? `If the code is meant to do this, the manifest must say so. ${excuse}` : undefined;
  } finally {
    await judge.open(kernel);
  }
}
