// Decides where each case of a host kernel runs.
//
// Pipelines are slow to build, and an engine that writes the sizes into its shaders needs new ones for every shape.
// Once the allowance for them is spent, a case moves to a shape whose pipelines are built, if it is there for its
// data, and otherwise to the interpreter, which needs none. On a lesser adapter, only code that is new there runs.

import { AXES } from '../../../src/kernel/sizes.js';
import { limitOf } from '../../../src/manifest/direct/wgsl-limits.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { type Case, sizesOf } from '../../model/case.js';
import type { PlanOptions } from '../../model/subject.js';
import { DEFAULT_LIMITS_SETTING, FULL } from './gpu/adapter.js';
import type { Sighting, Survey } from './survey.js';
import { asInterpreted } from './variant-cases.js';

/** The multiplications of a case that is moved to the interpreter. */
const MOST_MOVED_WORK = 2 ** 18;

export class Placement {
  readonly #built = new Set<number>();
  readonly #bakesSizes: boolean;
  #interpretable: number;

  /** The survey must be complete. Cases move to the shape of `refuge`. */
  constructor(
    private readonly kernel: HostKernel,
    private readonly survey: Survey,
    private readonly options: PlanOptions,
    private readonly allowance: { pipelines: number; interpreted: number },
    private readonly refuge?: Sighting,
  ) {
    this.#bakesSizes = survey.bakesSizes;
    this.#interpretable = allowance.interpreted;
  }

  get pipelinesBuilt(): number {
    return this.#built.size;
  }

  /** Whether it has a pipeline that the full adapter does not show, or one that this adapter should refuse. */
  isNew({ pipelines, usesHidden }: Sighting): boolean {
    const { adapter = FULL, known = [] } = this.options;
    return adapter === FULL || usesHidden || pipelines.some((one) => !known.includes(this.survey.digests[one]));
  }

  isWithinLimits({ widestGrid }: Sighting): boolean {
    return widestGrid <= limitOf(this.kernel.contract, 'maxComputeWorkgroupsPerDimension');
  }

  /** Whatever the allowance. */
  build({ pipelines }: Sighting): void {
    for (const one of pipelines) this.#built.add(one);
  }

  /** The case as it is to run, if it is. There is no sighting of a shape that was too large to look at. */
  place(testCase: Case, sighting: Sighting | undefined): Case | undefined {
    const wantsModels = this.options.suites?.includes('models');
    if (!sighting) return this.#bakesSizes && !wantsModels ? undefined : testCase;
    if (!this.#isWorthRunning(testCase, sighting)) return undefined;
    if (wantsModels || this.#affords(sighting)) {
      this.build(sighting);
      return testCase;
    }
    const { suite, traits } = testCase;
    const moved = this.refuge?.testCase;
    if (moved && (traits.before || traits.data !== 'exact'))
      return { ...moved, suite, traits: { ...traits, batch: '1', ...moved.traits } };
    if (sighting.work > Math.min(this.#interpretable, MOST_MOVED_WORK)) return undefined;
    this.#interpretable -= sighting.work;
    return asInterpreted(testCase, suite);
  }

  #isWorthRunning(testCase: Case, sighting: Sighting): boolean {
    const { suite, traits } = testCase;
    const sizes = sizesOf(testCase);
    const isPromised =
      suite === 'models' || AXES.some((axis) => sizes[axis] > 1 && sizes[axis] === this.kernel.shape[axis].max);
    if (!this.isWithinLimits(sighting) && !isPromised) return false;
    if (this.#bakesSizes) return this.isNew(sighting) && traits.before !== 'larger' && traits.before !== 'smaller';
    // The same code may pass a default limit, once the product is large.
    return this.isNew(sighting) || (this.options.adapter === DEFAULT_LIMITS_SETTING && suite === 'large');
  }

  #affords({ pipelines }: Sighting): boolean {
    const more = new Set(pipelines.filter((one) => !this.#built.has(one))).size;
    return more === 0 || !this.#bakesSizes || this.#built.size + more <= this.allowance.pipelines;
  }
}
