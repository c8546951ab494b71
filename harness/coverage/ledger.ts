// What all the cases of one kernel have shown of its branches and comparisons.

import { batchOf, type Case } from '../model/case.js';
import { BOTH_OUTCOMES, type Branch, type BranchLists, type Reading, type Trace } from '../model/coverage.js';

/** A comparison that has gone only one way so far, with cases that come to it. */
export interface Target {
  id: string;
  outcomes: number;
  cheapest: Case;
  nearest: Case;
  latest: Case;
  /** Between the operands, in `nearest`. */
  distance: number;
}

/** What one case showed. */
export interface Sighting {
  /** Of the comparisons that were still targets. */
  readings: Map<string, Reading>;
  /** It was the first to run a branch that had been passed by, or to turn a comparison. */
  gained: boolean;
}

export const gapOf = ({ left, right }: Reading): number => left - right;

/** With k = 0 there is no product to get wrong, so such a case is a last resort. */
function weightOf(testCase: Case): number {
  const { m, n, k, traits } = testCase;
  const isFar = Object.values(traits).some((value) => value === 'huge' || value === 'vast');
  return batchOf(testCase) * m * n * (k || 4096) * (isFar ? 4096 : 1) + Object.keys(traits).length / 64;
}

export class Ledger implements Trace {
  readonly targets = new Map<string, Target>();
  readonly #settled = new Set<string>();
  readonly #reached = new Set<string>();
  readonly #unreached = new Map<string, Branch>();
  #sighting: Sighting = { readings: new Map(), gained: false };

  branch(id: string, ran: boolean, describe: () => Omit<Branch, 'id'>): void {
    if (this.#reached.has(id)) return;
    if (ran) {
      this.#reached.add(id);
      if (this.#unreached.delete(id)) this.#sighting.gained = true;
    } else if (!this.#unreached.has(id)) this.#unreached.set(id, { id, ...describe() });
  }

  comparison(id: string, reading: Reading): void {
    if (this.#settled.has(id)) return;
    const { readings } = this.#sighting;
    const earlier = readings.get(id) ?? reading;
    const nearer = Math.abs(gapOf(reading)) < Math.abs(gapOf(earlier)) ? reading : earlier;
    readings.set(id, { ...nearer, outcomes: earlier.outcomes | reading.outcomes });
  }

  hasRun(id: string): boolean {
    return this.#reached.has(id);
  }

  get isWhole(): boolean {
    return this.#unreached.size === 0;
  }

  /** Credits a case with all that has been told since the last call. */
  close(testCase: Case): Sighting {
    const sighting = this.#sighting;
    this.#sighting = { readings: new Map(), gained: false };
    for (const [id, reading] of sighting.readings) {
      const distance = Math.abs(gapOf(reading));
      const cases = { cheapest: testCase, nearest: testCase, latest: testCase };
      const target = this.targets.get(id) ?? { id, outcomes: 0, distance, ...cases };
      this.targets.set(id, target);
      if (target.outcomes && reading.outcomes & ~target.outcomes) sighting.gained = true;
      target.outcomes |= reading.outcomes;
      target.latest = testCase;
      if (weightOf(testCase) < weightOf(target.cheapest)) target.cheapest = testCase;
      if (distance < target.distance) Object.assign(target, { distance, nearest: testCase });
      if (target.outcomes !== BOTH_OUTCOMES) continue;
      this.targets.delete(id);
      this.#settled.add(id);
    }
    return sighting;
  }

  lists(): BranchLists {
    return { reached: [...this.#reached], unreached: [...this.#unreached.values()] };
  }
}
