// Follows the coverage of one kernel while it is open: it takes what each case shows, and offers the cases to run next.

import type { KernelInfo } from '../../src/kernel/info.js';
import { createRandom } from '../../src/tensor/random.js';
import { type Case, caseId } from '../model/case.js';
import type { SearchSpace } from '../model/coverage.js';
import type { Formula } from '../model/problem.js';
import type { Job } from '../model/subject.js';
import { ClampWatch } from './clamps.js';
import { freeScalars, withTraits } from './knobs.js';
import { Ledger } from './ledger.js';
import { type Batches, Search } from './search.js';

export interface AimRequest {
  seed: number;
  /** The seconds that `--explore` has left. Absent for the short search. */
  explore?: number;
  /** Shards of one run explore different cases. */
  shard?: number;
}

/** Estimated seconds. A comparison that went one way, with no code behind the other, gets less. */
const SHORT_SEARCH = { unreached: 0.4, oneWay: 0.2 };
/** The first lap of `--explore` may try far larger cases than the later ones. */
const LAP_SECONDS = { first: 20, later: 1 };

export class Tracker {
  readonly ledger = new Ledger();
  /** That of the latest plan. */
  space?: SearchSpace;
  readonly #clamps?: ClampWatch;
  #search?: { suite: string; search: Search; batches: Batches };
  #exploreLeft = 0;

  constructor(private readonly kernel: KernelInfo) {
    if (kernel.abi === 'direct') this.#clamps = new ClampWatch(this.ledger, kernel.origin?.manifest);
  }

  /** After each case that ran with the ledger as its trace. */
  close({ testCase, problem }: Job): void {
    const search = this.#search?.suite === testCase.suite ? this.#search.search : undefined;
    this.#clamps?.look(problem, search !== undefined);
    // The scalars are written into the case, so that they stay as they are while a search moves its sizes.
    const scalars = () => freeScalars(problem.formula).map((name) => [`x.${name}`, String(problem.values[name]?.[0])]);
    const sighting = this.ledger.close(this.#clamps ? withTraits(testCase, Object.fromEntries(scalars())) : testCase);
    search?.sightings.set(caseId(testCase), sighting);
  }

  /** The cases to run next, or nothing once the search has ended. */
  next(
    { seed, explore, shard = 1 }: AimRequest,
    formulaOf: (testCase: Case) => Formula | undefined,
  ): Case[] | undefined {
    const { kernel, space, ledger } = this;
    if (!space) return undefined;
    const suite = explore === undefined ? 'aimed' : 'explore';
    this.#exploreLeft = explore ?? 0;
    if (this.#search?.suite !== suite) {
      const search = new Search({
        kernel,
        space,
        ledger,
        suite,
        random: createRandom(seed, `${suite} ${shard}`),
        formulaOf,
      });
      const seconds = ledger.isWhole ? SHORT_SEARCH.oneWay : SHORT_SEARCH.unreached;
      this.#search = { suite, search, batches: explore === undefined ? search.aim(seconds) : this.#explore(search) };
    }
    return this.#search.batches.next().value ?? undefined;
  }

  *#explore(search: Search): Batches {
    yield* search.aim(Math.min(LAP_SECONDS.first, this.#exploreLeft * 0.75));
    for (;;) {
      yield* search.wander(Math.min(LAP_SECONDS.later, Math.max(this.#exploreLeft, 0.1)));
      // A lap may find nothing that it can afford, and the caller must get to look at the clock.
      yield [];
    }
  }
}
