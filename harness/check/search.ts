// Runs the cases that the search for unreached code asks for, after the suites have passed.

import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { Verdict } from '../model/verdict.js';

/** Judges some cases, and gives their verdicts. */
type Judging = (ids: string[]) => Promise<Verdict[]>;

const passed = (verdicts: readonly Verdict[]) => verdicts.every(({ fault }) => !fault);

/** The short search ends by itself, or at its first failure. */
export async function aimAtTheRest(judge: IsolatedJudge, seed: number, run: Judging): Promise<void> {
  for (let ids = await judge.ask('aim', { seed }); ids.length > 0; ids = await judge.ask('aim', { seed }))
    if (!passed(await run(ids))) return;
}

export async function explore(judge: IsolatedJudge, seed: number, seconds: number, run: Judging): Promise<void> {
  const end = performance.now() + 1000 * seconds;
  const left = () => (end - performance.now()) / 1000;
  while (left() > 0) if (!passed(await run(await judge.ask('aim', { seed, explore: left() })))) return;
}
