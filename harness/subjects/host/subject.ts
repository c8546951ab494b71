// A host kernel as the judge sees it. An engine keeps its device, so one subject serves one setting of the adapter, and
// the judge starts a new process for each.

import type { AdapterInfo } from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { describeAdapter, limitsOf } from '../../../src/wgsl/device.js';
import { generateProblem } from '../../cases/data/generate.js';
import type { TraitTable } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { batchOf, type Case } from '../../model/case.js';
import type { Formula } from '../../model/problem.js';
import type { CasePlan, HostRuntime, Job, PlanOptions, RealGpu, Subject, Trial } from '../../model/subject.js';
import type { Device } from '../../sanitize/wgsl/backend.js';
import { SUBGROUP_SIZES } from '../../sanitize/wgsl/cases.js';
import { driverRunsOf, underEveryDriver } from '../../sanitize/wgsl/every-driver.js';
import { SCRATCH_TRAITS } from '../direct/scratch.js';
import { checkCase, formulaOf, varyTraits } from '../direct/traits.js';
import { sharedTraits } from '../shared-checks/index.js';
import { Engine } from './engine.js';
import { checkSetting, DEFAULT_LIMITS_SETTING, FULL } from './gpu/adapter.js';
import { planHost } from './plan.js';
import { Survey } from './survey.js';
import { HostTrial } from './trial.js';
import { asVariant } from './variant-cases.js';

/** Beside the allowance for its work: for a call that builds pipelines, and for the first, which loads the engine. */
const SECONDS = { call: 8, first: 20 };

/** An engine may work out a whole tile for a single row or column. */
const WIDEST_TILE = 32;

/** On the device, for an engine's own copies of the operands. */
const SLOWDOWN = { device: 16, interpreted: 400 };

/** The elements of one operand in a call that is only looked at, and the multiplications in one that really runs. */
const MOST_SURVEYED = { elements: 2 ** 23, work: 2 ** 25 };

/** No run has this seed, so the calls that warm an engine up never have a case's own numbers. */
const OTHER_SEED = -1;

const NO_ADAPTER: AdapterInfo = { vendor: '', architecture: '', description: 'no adapter', software: true };

class HostSubject implements Subject {
  readonly #formula: Formula;
  readonly #traits: TraitTable;
  readonly #engines = new Map<string, Engine>();
  #planned?: CasePlan;

  constructor(
    readonly kernel: HostKernel,
    private readonly runtime: HostRuntime,
    private readonly source: RealGpu | UnavailableError,
    private readonly device: Device,
  ) {
    this.#formula = formulaOf(kernel);
    this.#traits = {
      ...varyTraits(kernel),
      ...sharedTraits(kernel),
      run: ['device', 'sanitized'],
      subgroup: SUBGROUP_SIZES.map(String),
    };
  }

  get adapter(): AdapterInfo | undefined {
    return this.device.adapter === NO_ADAPTER ? undefined : this.device.adapter;
  }

  async survey(options: PlanOptions, allow: (seconds?: number, testCase?: Case) => unknown): Promise<void> {
    const { kernel, runtime } = this;
    const { adapter = FULL, quick } = options;
    // A dry call leaves zeros in whatever the engine keeps, which only a process that then ends can afford.
    const dry = !runtime.sharesProcess && !options.needsResults;
    const engine = dry ? new Engine(kernel, runtime, this.source, adapter, true) : this.#engineFor(adapter);
    const affords = (one: Case) => {
      const { m, n, k } = one;
      const isReal = !dry || (engine.isLoaded && engine.watched.adapterRequests === 0);
      return (
        batchOf(one) * Math.max(m * n, m * k, k * n) <= MOST_SURVEYED.elements &&
        (!isReal || batchOf(one) * m * n * k <= MOST_SURVEYED.work)
      );
    };
    const survey = new Survey(engine, new Sizer(kernel), affords, (one) =>
      allow(engine.isLoaded ? SECONDS.call : SECONDS.first, asVariant(one, adapter === FULL ? {} : { adapter })),
    );
    const plan = await planHost(
      { kernel, traits: this.#traits, survey, onGpu: !this.device.adapter.software },
      options,
    );
    await allow();
    const { adapterRequests, featuresOfInterest } = engine.watched;
    // An engine may test its device before it trusts it, and zeros then fail that test.
    if (dry && adapterRequests > 0 && survey.sightings.every(({ refusal }) => refusal)) {
      this.#planned = { cases: [], notChecked: [], notes: [], continuations: [{ needsResults: true }] };
      return;
    }
    const lesser = [DEFAULT_LIMITS_SETTING, ...[...featuresOfInterest].sort().map((feature) => `no-${feature}`)];
    const tried = adapter === FULL && survey.digests.length > 0 && !quick ? lesser : [];
    const continuations = tried.map((setting) => ({ adapter: setting, known: survey.digests }));
    const continues = adapterRequests > 0 || runtime.sharesProcess;
    this.#planned = { ...plan, shaders: survey.shaders, continuations: continues ? continuations : [] };
  }

  plan(): CasePlan {
    if (!this.#planned) throw new Error('a host kernel is planned by its survey');
    return this.#planned;
  }

  formula(testCase: Case): Formula {
    const { adapter = FULL, ...traits } = testCase.traits;
    checkSetting(adapter);
    checkCase(this.kernel, { ...this.#traits, ...SCRATCH_TRAITS }, { ...testCase, traits });
    if (traits.subgroup && traits.run !== 'sanitized') throw new UsageError('subgroup is for run=sanitized.');
    return this.#formula;
  }

  slowdown(testCase: Case): number {
    const { m, n, traits } = testCase;
    const idle = Math.max(1, WIDEST_TILE / m) * Math.max(1, WIDEST_TILE / n);
    return idle * (traits.run === 'sanitized' ? SLOWDOWN.interpreted * driverRunsOf(testCase) : SLOWDOWN.device);
  }

  async prepare(job: Job): Promise<Trial> {
    const { kernel, runtime, device } = this;
    const engine = this.#engineFor(job.testCase.traits.adapter ?? FULL);
    const trial = new HostTrial(kernel, engine, runtime, device, job);
    const isFirst = !engine.isLoaded;
    const time = async (repeats: number) => {
      const start = performance.now();
      for (let repeat = 0; repeat < repeats; repeat++) await engine.call(job);
      return performance.now() - start;
    };
    const bare = { time, dispose() {} };
    const { run } =
      job.testCase.traits.run === 'sanitized'
        ? await underEveryDriver(job.testCase, (driver) => ({ ...bare, run: () => trial.interpreted(driver) }))
        : { run: () => trial.onDevice() };
    const runFirst = async () => {
      const seen = await run();
      if (seen.faults.length > 0 || trial.isWrong(seen.outputs.c)) return seen;
      // In a whole run the engine's pool is dirty from earlier cases. A case that is replayed alone must find it so too.
      const problem = generateProblem(
        this.#formula,
        { ...job.testCase, traits: { ...job.testCase.traits, data: 'fractional' } },
        OTHER_SEED,
      );
      await engine.call({ ...job, problem, expected: [] });
      return run();
    };
    return { ...bare, run: isFirst ? runFirst : run, seconds: isFirst ? SECONDS.first : SECONDS.call };
  }

  /** The engine's devices stay, since a function of the caller's may be checked again. */
  dispose(): void {}

  #engineFor(setting: string): Engine {
    const engine = this.#engines.get(setting) ?? new Engine(this.kernel, this.runtime, this.source, setting);
    this.#engines.set(setting, engine);
    return engine;
  }
}

export async function openHostSubject(kernel: HostKernel, runtime: HostRuntime | undefined): Promise<Subject> {
  if (!runtime) throw new UnavailableError(`${kernel.name} is a host kernel, and its module cannot be loaded here.`);
  // An engine that runs on wasm needs no adapter.
  const source = await runtime.openGpu().catch((error) => {
    if (error instanceof UnavailableError) return error;
    throw error;
  });
  const adapter =
    source instanceof UnavailableError
      ? null
      : await source.gpu.requestAdapter({ powerPreference: 'high-performance' });
  const device = {
    adapter: adapter ? describeAdapter(adapter) : NO_ADAPTER,
    features: new Set<string>(adapter?.features),
    limits: adapter ? limitsOf(adapter.limits) : {},
    // Work that the interpreter cannot follow goes to the device, which then says whether it compiles.
    async prepare() {},
  };
  return new HostSubject(kernel, runtime, source, device);
}
