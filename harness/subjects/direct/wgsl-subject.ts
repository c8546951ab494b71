// A direct WGSL kernel as the judge sees it.

import type { WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { KernelError, UsageError } from '../../../src/errors.js';
import type { Shape } from '../../../src/kernel/info.js';
import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { dependenciesOf, leavesOf } from '../../../src/manifest/direct/names.js';
import { inPass, passesOf } from '../../../src/manifest/direct/passes.js';
import { bakedValues, gridOf, inUserFiles, shaderCache } from '../../../src/manifest/direct/wgsl-call.js';
import { describeLimits, limitOf, limitsPassed } from '../../../src/manifest/direct/wgsl-limits.js';
import { placeOf, placeOfOffset } from '../../../src/text/mapped-text.js';
import type { TraitTable } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { modelShapes } from '../../files/shapes.js';
import { batchOf, type Case } from '../../model/case.js';
import type { Formula } from '../../model/problem.js';
import type { CasePlan, Job, Observation, PlanOptions, Subject, Trial } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { Sanitizer } from '../../sanitize/wgsl/backend.js';
import type { BranchLog } from '../../sanitize/wgsl/branches.js';
import { subgroupSizeOf } from '../../sanitize/wgsl/cases.js';
import type { Driver } from '../../sanitize/wgsl/driver.js';
import { driverRunsOf, underEveryDriver } from '../../sanitize/wgsl/every-driver.js';
import { glancing } from '../glancing.js';
import { sharedTraits } from '../shared-checks/index.js';
import { type BlankCall, excusesOf, sampledTrial } from './blank-call.js';
import { idleFactor } from './budget.js';
import { Gauge } from './gauge.js';
import { withLikelyTile } from './likely-tile.js';
import type { Packers } from './operands.js';
import { planCases } from './plan.js';
import { SCRATCH_TRAITS, scratchSizes, withWholeScratch } from './scratch.js';
import { onItsAdapters, subgroupSizesOf, whyNotOn } from './subgroup-range.js';
import { admitsSizes, bufferSizes, callFor, checkCase, distanceTraits, formulaOf } from './traits.js';
import { type ShadedPass, WgslCall } from './wgsl-trial.js';
import { shaderWarnings } from './wgsl-warnings.js';

const SANITIZED_SLOWDOWN = 50;

/** The time of this many multiplications is allowed for an invocation's start and its barriers. */
const INVOCATION_ALLOWANCE = 1024;

const UNIFORMITY_NOTE =
  'Some other compilers, such as the naga of wgpu and Firefox, accept this, but WGSL forbids it and Chrome refuses the ' +
  'shader. Move the barrier out of the condition, or replace an early return with a guard on the loads and stores.';

/** Dawn's errors, at the user's own lines. */
function inUserTerms({ pass, source }: ShadedPass, error: unknown): unknown {
  if (!(error instanceof KernelError)) return error;
  const note = /must only be called from (subgroup )?uniform control flow/.test(error.message)
    ? `\n${UNIFORMITY_NOTE}`
    : '';
  return new KernelError(error.kind, inPass(pass, error.message + note), inUserFiles(source, error.places));
}

function tellBranches({ trace }: Job, { source }: ShadedPass, branches: BranchLog): void {
  if (trace) branches.tell(trace, (offset) => placeOfOffset(source, offset));
}

export class DirectWgslSubject implements Subject {
  readonly #formula: Formula;
  readonly #traits: TraitTable;
  readonly #passes: { pass: DirectWgslKernel; shaderOf: ReturnType<typeof shaderCache> }[];
  readonly #sizer: Sizer;
  /** With the tile that it seems to have, for timeouts. */
  readonly #likely: DirectWgslKernel;
  readonly #gauge: Gauge;
  /** As built for the smallest case. */
  readonly #first: ShadedPass[];

  constructor(
    readonly kernel: DirectWgslKernel,
    private readonly backend: WgslBackend,
    private readonly packers?: Packers,
  ) {
    this.#formula = formulaOf(kernel);
    this.#passes = passesOf(kernel).map((pass) => ({ pass, shaderOf: shaderCache(pass) }));
    this.#sizer = new Sizer(kernel);
    this.#likely = { ...kernel, ...withLikelyTile(kernel), abi: 'direct', backend: 'wgsl' };
    this.#gauge = new Gauge(
      this.#likely,
      (one) => this.#canRun(one),
      (one) => this.#blankCall(one),
    );
    this.#first = this.#builtFor(callFor(kernel, this.#sizer.caseOf('', {})));
    // Shaders often take their sizes as f32, which holds no stride past 2²⁴.
    this.#traits = {
      ...distanceTraits(kernel, 'huge'),
      bind: ['exact', 'guarded'],
      ...sharedTraits(kernel),
      run: ['device', 'sanitized', 'sampled'],
      subgroup: subgroupSizesOf(kernel).map(String),
    };
  }

  plan(options: PlanOptions): CasePlan {
    const { kernel, backend } = this;
    const usesSubgroups = this.#first.some(({ reflection }) => reflection.usesSubgroups);
    const features = {
      traits: this.#traits,
      baked: dependenciesOf(kernel, passesOf(kernel).flatMap(bakedValues)),
      sanitizing: { gauge: this.#gauge, subgroupSizes: usesSubgroups ? subgroupSizesOf(kernel) : [] },
      fast: !backend.adapter.software,
      canRun: (testCase: Case) => this.#canRun(testCase),
      invocationsOf: (testCase: Case) => this.#invocationsOf(testCase),
    };
    const plan = onItsAdapters(kernel, backend.adapter, planCases(kernel, features, options));
    const cases = plan.cases.filter((testCase) => !this.#lackOfRoom(testCase));
    const missed = plan.cases.find((testCase) => testCase.suite === 'models' && this.#lackOfRoom(testCase));
    if (missed) plan.notChecked.push({ name: 'wgsl-binding-size', why: this.#lackOfRoom(missed) ?? '' });
    const limited = options.suites?.includes('models') === false ? undefined : this.#firstPastLimits(options.shapes);
    const warnings = this.#first.flatMap((shader) => shaderWarnings(shader.pass, shader));
    return withWholeScratch(kernel, { ...plan, cases, warnings, faults: limited ? [limited] : [] });
  }

  formula(testCase: Case): Formula {
    checkCase(this.kernel, { ...this.#traits, ...SCRATCH_TRAITS }, testCase);
    const { run, bind, before, subgroup } = testCase.traits;
    const onDevice = (run ?? 'device') === 'device';
    if (onDevice ? subgroup : bind === 'guarded' || before === 'same') {
      throw new UsageError('bind and before are for runs on the device, and subgroup is for run=sanitized.');
    }
    const lack = this.#lackOfRoom(testCase) ?? (onDevice ? whyNotOn(this.kernel, this.backend.adapter) : undefined);
    if (lack) throw new UsageError(lack);
    return this.#formula;
  }

  drawnAs(testCase: Case): Case {
    if (testCase.traits.run !== 'sampled') return testCase;
    // Only the scalars are used. Fields may need whole blocks, and so a shape that the manifest admits.
    const least = this.#sizer.caseOf(testCase.suite, { ...testCase.traits, ...this.#sizer.at({ batch: 1 }) });
    return this.kernel.storage ? least : { ...least, m: 1, n: 1 };
  }

  slowdown(testCase: Case): number {
    const { m, n, k, traits } = testCase;
    if (traits.run === 'sampled') return (SANITIZED_SLOWDOWN * this.#gauge.costsAt(testCase).sampled) / 16;
    // A dispatch may hold many more workgroups than there are tiles.
    const launched =
      (this.#invocationsOf(testCase) * (INVOCATION_ALLOWANCE + k)) / (batchOf(testCase) * m * n * (k + 16));
    const runs = traits.run === 'sanitized' ? SANITIZED_SLOWDOWN * driverRunsOf(testCase) : 1;
    return Math.max(idleFactor(this.#likely, testCase), launched) * runs;
  }

  async prepare(job: Job): Promise<Trial> {
    const { kernel } = this;
    const call = callFor(kernel, job.testCase, job.problem);
    const passes = this.#builtFor(call);
    const passed = this.#limitsPassed(call);
    if (passed) throw new KernelError('limit', passed);
    if (job.testCase.traits.run === 'sampled') return sampledTrial({ ...this.#blankCall(job.testCase), call, passes });
    const sanitized = job.testCase.traits.run === 'sanitized';
    const trial = await (sanitized
      ? underEveryDriver(job.testCase, (driver) => this.#sanitized(job, call, passes, driver))
      : this.#onDevice(job, call, passes));
    // A device clears all of a new buffer, however little of it is dirtied.
    return { ...trial, filledBytes: scratchSizes(kernel, job.testCase).reduce((sum, bytes) => sum + bytes, 0) };
  }

  dispose(): void {
    this.backend.dispose();
  }

  #canRun(testCase: Case): boolean {
    const { kernel } = this;
    const room = limitOf(kernel.contract, 'maxStorageBufferBindingSize');
    if (this.#lackOfRoom(testCase) || scratchSizes(kernel, testCase).some((bytes) => bytes > room)) return false;
    return !this.#limitsPassed(callFor(kernel, testCase));
  }

  #invocationsOf(testCase: Case): number {
    const scope = scopeOf(this.kernel, callFor(this.kernel, testCase));
    return this.#passes.reduce(
      (sum, { pass }) => sum + gridOf(pass, scope).reduce((count, side) => count * side, pass.invocations ?? 1),
      0,
    );
  }

  #blankCall(testCase: Case): BlankCall {
    const { kernel, packers, backend } = this;
    const call = callFor(kernel, testCase);
    const [subgroupSize, subgroupSizes] = [subgroupSizeOf(testCase.traits), kernel.contract.subgroups];
    const subgroups = { adapter: backend.adapter.subgroupSizes, subgroupSize, subgroupSizes };
    return { kernel, passes: this.#builtFor(call), call, packers, subgroups };
  }

  #builtFor(call: Call): ShadedPass[] {
    const scope = scopeOf(this.kernel, call);
    return this.#passes.map(({ pass, shaderOf }) => ({ pass, ...shaderOf(scope) }));
  }

  async #onDevice(job: Job, call: Call, passes: ShadedPass[]): Promise<Trial> {
    const { backend, kernel } = this;
    const placed = new WgslCall(backend, kernel, passes, call, job, this.packers);
    const { launches, clearing } = placed;
    for (const [index, launch] of launches.entries()) {
      await backend.prepare([launch]).catch((error) => {
        placed.dispose();
        throw inUserTerms(passes[index], error);
      });
    }
    const device = glancing(backend, job, (log, launch) => tellBranches(job, passes[launches.indexOf(launch)], log));
    let isWritten = false;
    const runFirst = async (count: number) => {
      await placed.write();
      isWritten = true;
      // The queue keeps the order, so the reads need not wait for the run.
      const [, observation] = await Promise.all([device.run(launches.slice(0, count)), placed.observe()]);
      return observation;
    };
    const run = async () => {
      const observation = await runFirst(launches.length);
      if (observation.faults.length === 0) return observation;
      // The pass to blame is the first after which the damage is there.
      let count = 1;
      while (count < launches.length && (await runFirst(count)).faults.length === 0) count++;
      const named = (fault: Fault) => ({ ...fault, message: inPass(passes[count - 1].pass, fault.message) });
      return { ...observation, faults: observation.faults.map(named) };
    };
    const time = async (repeats: number) => {
      if (!isWritten) await placed.write();
      isWritten = true;
      if (clearing.length > 0) await backend.prepare(clearing);
      return backend.time([...clearing, ...launches], repeats);
    };
    return { run, time, dispose: () => placed.dispose() };
  }

  #sanitized(job: Job, call: Call, passes: ShadedPass[], driver: Driver): Trial {
    const passOf = (launch: WgslLaunch): ShadedPass => passes[placed.launches.indexOf(launch)];
    const sanitizer = new Sanitizer(this.backend, {
      driver,
      subgroupSize: subgroupSizeOf(job.testCase.traits),
      subgroupSizes: this.kernel.contract.subgroups,
      excuses: excusesOf(this.kernel),
      locate: (line, column, _, launch) => placeOf(passOf(launch).source, line, column),
      ran: (branches, launch) => tellBranches(job, passOf(launch), branches),
      tell: (message, launch) => inPass(passOf(launch).pass, message),
    });
    const placed = new WgslCall(sanitizer, this.kernel, passes, call, job, this.packers);
    const run = async (): Promise<Observation> => {
      await placed.write();
      await sanitizer.run(placed.launches);
      return sanitizer.observe(() => placed.observe());
    };
    return { run, time: () => sanitizer.time(), dispose: () => sanitizer.dispose() };
  }

  #limitsPassed(call: Call): string | undefined {
    for (const { pass, reflection } of this.#builtFor(call)) {
      const passed = limitsPassed(pass.contract, reflection, gridOf(pass, scopeOf(pass, call)));
      if (passed.length > 0) return inPass(pass, describeLimits(passed));
    }
    return undefined;
  }

  /** Model shapes run with fewer tiles or not at all, so their limits are worked out at full size. */
  #firstPastLimits(listed: readonly Shape[] = []): (Fault & { shape: Shape }) | undefined {
    const { kernel } = this;
    const passedAt = (level: Partial<Shape>) => this.#limitsPassed(callFor(kernel, this.#sizer.caseOf('', level)));
    // A limit that the smallest case exceeds is reported by each case, so skip it here.
    if (passedAt({})) return undefined;
    for (const { m, n, k } of [...modelShapes(), ...listed]) {
      const passed = admitsSizes(kernel, { m, n, k, batch: kernel.shape.batch.min }) && passedAt({ m, n, k });
      if (passed) return { kind: 'limit', message: `${m}×${n}×${k} cannot be launched. ${passed}`, shape: { m, n, k } };
    }
    return undefined;
  }

  #lackOfRoom(testCase: Case): string | undefined {
    const { kernel } = this;
    const sizes = bufferSizes(kernel, callFor(kernel, testCase));
    const bound = this.#first.flatMap(({ pass, reflection }) =>
      reflection.resources.map(({ name, space }) => ({ field: pass.bindings[name], space })),
    );
    for (const { field, space } of bound) {
      const operand = String(leavesOf(field).at(-1)?.value);
      const limit = space === 'uniform' ? 'maxUniformBufferBindingSize' : 'maxStorageBufferBindingSize';
      const [needed, allowed] = [sizes.get(operand) ?? 0, limitOf(kernel.contract, limit)];
      if (needed <= allowed) continue;
      const { m, n, k } = testCase;
      return `At ${m}×${n}×${k}, ${operand} takes ${needed} bytes, and ${limit} is ${allowed}. Raise it under "limits" in the contract.`;
    }
    return undefined;
  }
}
