// Runs the cases that the search for unreached code asks for, after the suites have passed.

import type { AimRequest } from '../coverage/tracker.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { Verdict } from '../model/verdict.js';

/** The short search ends by itself, and `explore` after that many seconds. Both end at the first failure. */
export async function search(
  judge: IsolatedJudge,
  request: AimRequest,
  run: (ids: string[]) => Promise<Verdict[]>,
): Promise<void> {
  const end = performance.now() + 1000 * (request.explore ?? Infinity);
  for (let now = performance.now(); now < end; now = performance.now()) {
    const ids = await judge.ask('aim', { ...request, explore: request.explore && (end - now) / 1000 });
    if (!ids || (await run(ids)).some(({ fault }) => fault)) return;
  }
}
