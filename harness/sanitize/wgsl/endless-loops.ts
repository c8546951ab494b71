// Ends a loop that turns for too long, so that the finding has its line. Without a limit, such a loop is left to the
// timeout of the worker.

import { Finding } from './findings.js';

const TURNS_BETWEEN_LOOKS = 64;

/** A worker runs one case at a time, so one limit serves every shader in it. */
let mostSeconds: number | undefined;

export function limitLoops(seconds: number | undefined): void {
  mostSeconds = seconds;
}

/** For a loop that is being entered: to be called after each turn. Each entry has its own clock, so a short inner loop is never blamed. */
export function loopTimer(site: number): (() => void) | undefined {
  const seconds = mostSeconds;
  if (seconds === undefined) return undefined;
  let turns = 0;
  let since: number | undefined;
  return () => {
    if (++turns % TURNS_BETWEEN_LOOKS !== 0) return;
    since ??= performance.now();
    if (performance.now() - since < 1000 * seconds) return;
    const message = `The loop on line {0} had not ended after ${turns} turns and ${Number(seconds.toPrecision(2))} s in the sanitizer.`;
    throw new Finding('timeout', message, [{ start: site, end: site }]);
  };
}
