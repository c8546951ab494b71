// Chooses the cases that follow the suites, to run what they left unreached.
//
// Every comparison that has gone only one way is pursued (pursuit.ts). The pursuits take turns, and share the cases
// that they have in common. A case that reaches new code is then run again with other sizes, layouts and numbers.
//
// Invariants:
// - Costs are estimates, never measured, so a seed always gives the same short search.
// - Each case is an ordinary one, which is judged as any other and replays by its id.
// - A shader's case that gains always runs on the device, and under the sanitizer too if there is time.

import { range } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { SHAPE_AXES } from '../../src/kernel/sizes.js';
import type { Random } from '../../src/tensor/random.js';
import { isDataTrait } from '../cases/data/traits.js';
import { type Case, caseId, type Traits } from '../model/case.js';
import type { Reading, SearchSpace } from '../model/coverage.js';
import type { Formula } from '../model/problem.js';
import { withSizes, withTraits } from './knobs.js';
import type { Ledger, Sighting, Target } from './ledger.js';
import { type Pursuit, pursue } from './pursuit.js';

export interface SearchRequest {
  kernel: KernelInfo;
  space: SearchSpace;
  ledger: Ledger;
  /** Names the cases. */
  suite: string;
  random: Random;
  /** Nothing if the kernel does not take the case. */
  formulaOf(testCase: Case): Formula | undefined;
}

/** Yields cases, and goes on once they have all run. */
export type Batches = Generator<Case[], void, void>;

interface Runner {
  target: Target;
  pursuit: Pursuit;
  /** The case whose reading it waits for. */
  waitsFor?: string;
}

/** The share of the time that one guess may take, beyond what the smallest case takes. */
const GUESS_SHARE = 1 / 24;
/** A shader is interpreted whole if that takes at most this much longer than the device and a glance. */
const WHOLE_SECONDS = 0.003;
const VARIATIONS = 6;
const DRAWS = 24;

export class Search {
  /** By case id. Whoever runs the cases fills it in. */
  readonly sightings = new Map<string, Sighting>();
  readonly #asked = new Set<string>();
  readonly #gains: Case[] = [];
  #secondsLeft = 0;
  #leastSeconds = 0;
  #guessSeconds = 0;

  constructor(private readonly request: SearchRequest) {}

  /** Within `seconds`, but for the device's runs of what gained. */
  *aim(seconds: number): Batches {
    this.#allow(seconds);
    yield* this.#pursueAll(({ cheapest }) => cheapest);
    yield* this.#vary();
    if (!this.#isThorough()) return;
    yield* this.#pursueAll(({ nearest }) => nearest);
    yield* this.#vary();
  }

  /** One lap of a search without end: drawn cases, and then pursuits that start from them. */
  *wander(seconds: number): Batches {
    const { space, random, suite } = this.request;
    this.sightings.clear();
    this.#asked.clear();
    this.#allow(seconds / 2);
    const drawn = range(DRAWS).map(() =>
      withTraits({ ...space.draw(random), suite }, { draw: String(random.integer(1, 9999)) }),
    );
    const cheap = (one: Case) => space.secondsOf(one) <= this.#guessSeconds + seconds / 8;
    yield* this.#run(drawn.filter(cheap));
    this.#allow(seconds / 2);
    yield* this.#pursueAll(({ latest }) => latest);
    yield* this.#vary();
  }

  /** Many comparisons of a right kernel go only one way. With no code left behind any, the short search keeps brief. */
  #isThorough(): boolean {
    return !this.request.ledger.isWhole || this.request.suite === 'explore';
  }

  #allow(seconds: number): void {
    const { space, suite } = this.request;
    const least = space.secondsOf(this.#recorded(space.fitted({ suite, m: 1, n: 1, k: 1, traits: {} })));
    this.#leastSeconds = least;
    this.#secondsLeft = seconds;
    this.#guessSeconds = 2 * least + seconds * GUESS_SHARE;
  }

  /** The case without the traits of other checks, as a run that records branches. */
  #recorded(testCase: Case): Case {
    const { kernel, space, suite } = this.request;
    const isKept = (key: string) =>
      isDataTrait(key) ||
      /^(batch|subgroup)$/.test(key) ||
      space.choices.some((list) => list.some((one) => key in one));
    const { bind: _, ...traits } = Object.fromEntries(Object.entries(testCase.traits).filter(([key]) => isKept(key)));
    const plain = space.fitted({ ...testCase, suite, traits });
    if (kernel.backend !== 'wgsl') return plain;
    const whole = interpreted(plain);
    return traits.subgroup || space.secondsOf(whole) <= space.secondsOf(plain) + WHOLE_SECONDS ? whole : plain;
  }

  /** Whole if there is time for that, and else a sample of its workgroups. */
  #sanitized(testCase: Case): Case {
    const { kernel, space } = this.request;
    const whole = interpreted(this.#recorded(testCase));
    const isSampled = kernel.abi === 'direct' && space.secondsOf(whole) > this.#guessSeconds;
    return isSampled ? withTraits(whole, { run: 'sampled' }) : whole;
  }

  /** Takes the case's time from what is left, if it can run and is new. */
  #take(testCase: Case, most = Infinity): boolean {
    const { space, formulaOf } = this.request;
    if (this.#asked.has(caseId(testCase)) || !formulaOf(testCase)) return false;
    const seconds = space.secondsOf(testCase);
    if (seconds > Math.min(most, this.#secondsLeft)) return false;
    this.#secondsLeft -= seconds;
    this.#asked.add(caseId(testCase));
    return true;
  }

  *#run(cases: readonly Case[]): Batches {
    yield* this.#runTaken(cases.filter((one) => this.#take(one)));
  }

  *#runTaken(cases: Case[]): Batches {
    const { space, formulaOf } = this.request;
    if (cases.length > 0) yield cases;
    const gains = cases.filter((one) => this.sightings.get(caseId(one))?.gained);
    this.#gains.push(...gains.map(onDevice));
    const twins = gains.filter(({ traits }) => traits.run).map(onDevice);
    const runnable = twins.filter((one) => formulaOf(one) && space.secondsOf(one) < Infinity);
    for (const twin of runnable) this.#secondsLeft -= space.secondsOf(twin);
    if (runnable.length > 0) yield runnable;
  }

  *#pursueAll(baseOf: (target: Target) => Case): Batches {
    const { space, ledger, formulaOf } = this.request;
    const started = new Set<Target>();
    let runners: Runner[] = [];
    while (this.#secondsLeft >= this.#leastSeconds) {
      // Code that has just been reached brings comparisons of its own.
      for (const target of ledger.targets.values()) {
        if (started.has(target)) continue;
        started.add(target);
        const base = this.#recorded(baseOf(target));
        const formula = formulaOf(base);
        if (formula) runners.push({ target, pursuit: pursue(space, formula, base, this.#isThorough()) });
      }
      const batch: Case[] = [];
      runners = runners.filter((runner) => ledger.targets.has(runner.target.id) && this.#advance(runner, batch));
      if (batch.length === 0) return;
      yield* this.#runTaken(batch);
    }
  }

  /** Goes on until the pursuit waits for a case of the batch. False once it has ended. */
  #advance(runner: Runner, batch: Case[]): boolean {
    const readingOf = (id = ''): Reading | undefined => this.sightings.get(id)?.readings.get(runner.target.id);
    for (;;) {
      const { done, value } = runner.pursuit.next(readingOf(runner.waitsFor));
      if (done) return false;
      const testCase = this.#recorded(value.testCase);
      runner.waitsFor = caseId(testCase);
      if (this.#take(testCase, value.isGuess ? this.#guessSeconds : Infinity)) batch.push(testCase);
      if (batch.some((one) => caseId(one) === runner.waitsFor)) return true;
    }
  }

  /** The case that first reaches some code tends to be too thin to show its faults. */
  *#vary(): Batches {
    const { kernel, space, random } = this.request;
    const lists = this.#gains.splice(0).map((gain) => {
      const thin = SHAPE_AXES.filter((axis) => gain[axis] <= space.widths[axis]);
      const grown = (axes: typeof thin) =>
        withSizes(space, gain, Object.fromEntries(axes.map((axis, at) => [axis, 2 * space.widths[axis] + 3 + at])));
      const shapes = [grown(thin), ...thin.map((axis) => grown([axis]))];
      const others = range(VARIATIONS).map((turn) => {
        const { data = 'exact', ...drawn }: Traits = Object.assign(
          {},
          ...space.choices.map((list) => random.pick(list)),
        );
        const shape = shapes[turn % shapes.length];
        const { nan: _, ...own } = shape.traits;
        return { ...shape, traits: { ...drawn, ...own, data } };
      });
      const sanitized = kernel.backend === 'wgsl' ? [gain, shapes[0]].map((one) => this.#sanitized(one)) : [];
      return [shapes[0], ...sanitized, ...shapes.slice(1), ...others];
    });
    const longest = Math.max(0, ...lists.map(({ length }) => length));
    yield* this.#run(range(longest).flatMap((turn) => lists.flatMap((list) => list.slice(turn, turn + 1))));
  }
}

const interpreted = (testCase: Case) => withTraits(testCase, { run: 'sanitized' });

function onDevice(testCase: Case): Case {
  const { run: _, subgroup: __, ...traits } = testCase.traits;
  return { ...testCase, traits };
}
