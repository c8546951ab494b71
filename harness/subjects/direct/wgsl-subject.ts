// A direct WGSL kernel as the judge sees it.

import type { WgslBackend } from '../../../src/backend.js';
import { KernelError, UsageError } from '../../../src/errors.js';
import type { Shape } from '../../../src/kernel/info.js';
import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { dependenciesOf, leavesOf } from '../../../src/manifest/direct/names.js';
import { bakedValues, gridOf, inUserFiles, type Shader, shaderCache } from '../../../src/manifest/direct/wgsl-call.js';
import { describeLimits, limitOf, limitsPassed } from '../../../src/manifest/direct/wgsl-limits.js';
import { placeOf } from '../../../src/text/mapped-text.js';
import type { TraitTable } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { modelShapes } from '../../files/shapes.js';
import { batchOf, type Case } from '../../model/case.js';
import type { Formula } from '../../model/problem.js';
import type { CasePlan, Job, Observation, PlanOptions, Subject, Trial } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { Sanitizer } from '../../sanitize/wgsl/backend.js';
import { SUBGROUP_SIZES, subgroupSizeOf } from '../../sanitize/wgsl/cases.js';
import { sharedTraits } from '../shared-checks/index.js';
import { idleFactor } from './budget.js';
import type { Packers } from './operands.js';
import { planCases } from './plan.js';
import { SCRATCH_TRAITS, scratchSizes, withWholeScratch } from './scratch.js';
import { admitsSizes, bufferSizes, callFor, checkCase, distanceTraits, formulaOf } from './traits.js';
import { WgslCall } from './wgsl-trial.js';

const SANITIZED_SLOWDOWN = 50;

/** The time of this many multiplications is allowed for an invocation's start and its barriers. */
const INVOCATION_ALLOWANCE = 1024;

const UNIFORMITY_NOTE =
  'Some other compilers, such as the naga of wgpu and Firefox, accept this, but WGSL forbids it and Chrome refuses the ' +
  'shader. Move the barrier out of the condition, or replace an early return with a guard on the loads and stores.';

/** Dawn's errors, at the user's own lines. */
function inUserTerms(shader: Shader, error: unknown): unknown {
  if (!(error instanceof KernelError)) return error;
  const note = /must only be called from (subgroup )?uniform control flow/.test(error.message)
    ? `\n${UNIFORMITY_NOTE}`
    : '';
  return new KernelError(error.kind, error.message + note, inUserFiles(shader.source, error.places));
}

export class DirectWgslSubject implements Subject {
  readonly #formula: Formula;
  readonly #traits: TraitTable;
  readonly #shaderOf: ReturnType<typeof shaderCache>;
  readonly #sizer: Sizer;
  /** The shader built for the smallest case. */
  readonly #first: Shader;

  constructor(
    readonly kernel: DirectWgslKernel,
    private readonly backend: WgslBackend,
    private readonly packers?: Packers,
  ) {
    this.#formula = formulaOf(kernel);
    this.#shaderOf = shaderCache(kernel);
    this.#sizer = new Sizer(kernel);
    this.#first = this.#shaderOf(scopeOf(kernel, callFor(kernel, this.#sizer.caseOf('', {}))));
    // Shaders often take their sizes as f32, which holds no stride past 2²⁴.
    this.#traits = {
      ...distanceTraits(kernel, 'huge'),
      bind: ['exact', 'guarded'],
      ...sharedTraits(kernel),
      run: ['device', 'sanitized'],
      subgroup: SUBGROUP_SIZES.map(String),
    };
  }

  plan(options: PlanOptions): CasePlan {
    const { kernel, backend } = this;
    const features = {
      traits: this.#traits,
      baked: dependenciesOf(kernel, bakedValues(kernel)),
      usesSubgroups: this.#first.reflection.usesSubgroups,
      fast: !backend.adapter.software,
      canRun: (testCase: Case) => {
        const call = callFor(kernel, testCase);
        return !this.#lackOfRoom(testCase) && !this.#limitsPassed(call, this.#shaderOf(scopeOf(kernel, call)));
      },
    };
    const plan = planCases(kernel, features, options);
    const cases = plan.cases.filter((testCase) => !this.#lackOfRoom(testCase));
    const missed = plan.cases.find((testCase) => testCase.suite === 'models' && this.#lackOfRoom(testCase));
    if (missed) plan.notChecked.push({ name: 'wgsl-binding-size', why: this.#lackOfRoom(missed) ?? '' });
    const limited = options.suites?.includes('models') === false ? undefined : this.#firstPastLimits(options.shapes);
    return withWholeScratch(kernel, { ...plan, cases, faults: limited ? [limited] : [] });
  }

  formula(testCase: Case): Formula {
    checkCase(this.kernel, { ...this.#traits, ...SCRATCH_TRAITS }, testCase);
    const { run, bind, before, subgroup } = testCase.traits;
    if (run === 'sanitized' ? bind === 'guarded' || before === 'same' : subgroup) {
      throw new UsageError('bind and before are for runs on the device, and subgroup is for run=sanitized.');
    }
    const lack = this.#lackOfRoom(testCase);
    if (lack) throw new UsageError(lack);
    return this.#formula;
  }

  slowdown(testCase: Case): number {
    const { kernel } = this;
    const { m, n, k, traits } = testCase;
    // A dispatch may hold many more workgroups than there are tiles.
    const [x, y, z] = gridOf(kernel, scopeOf(kernel, callFor(kernel, testCase)));
    const launched =
      (x * y * z * (kernel.invocations ?? 1) * (INVOCATION_ALLOWANCE + k)) / (batchOf(testCase) * m * n * (k + 16));
    const runs = traits.run === 'sanitized' ? SANITIZED_SLOWDOWN : 1;
    return Math.max(idleFactor(kernel, testCase), launched) * runs;
  }

  async prepare(job: Job): Promise<Trial> {
    const { kernel } = this;
    const call = callFor(kernel, job.testCase, job.problem);
    const shader = this.#shaderOf(scopeOf(kernel, call));
    const passed = this.#limitsPassed(call, shader);
    if (passed) throw new KernelError('limit', passed);
    const sanitized = job.testCase.traits.run === 'sanitized';
    const trial = sanitized ? this.#sanitized(job, call, shader) : await this.#onDevice(job, call, shader);
    // A device clears all of a new buffer, however little of it is dirtied.
    return { ...trial, filledBytes: scratchSizes(kernel, job.testCase).reduce((sum, bytes) => sum + bytes, 0) };
  }

  dispose(): void {
    this.backend.dispose();
  }

  async #onDevice(job: Job, call: Call, shader: Shader): Promise<Trial> {
    const { backend, kernel } = this;
    const placed = new WgslCall(backend, kernel, shader, call, job, this.packers);
    const launches = [placed.launch];
    await backend.prepare(launches).catch((error) => {
      placed.dispose();
      throw inUserTerms(shader, error);
    });
    const run = async () => {
      await placed.write();
      // The queue keeps the order, so the reads need not wait for the run.
      const [, observation] = await Promise.all([backend.run(launches), placed.observe()]);
      return observation;
    };
    await placed.write();
    return {
      run,
      time: (repeats) => backend.time(launches, repeats),
      dispose: () => placed.dispose(),
    };
  }

  #sanitized(job: Job, call: Call, shader: Shader): Trial {
    const { overread, races } = this.kernel.contract;
    const sanitizer = new Sanitizer(this.backend, {
      subgroupSize: subgroupSizeOf(job.testCase.traits),
      excuses: { overread: overread === 'any', sameValueRaces: races === 'same-value' },
      locate: (line, column) => placeOf(shader.source, line, column),
    });
    const placed = new WgslCall(sanitizer, this.kernel, shader, call, job, this.packers);
    const run = async (): Promise<Observation> => {
      await placed.write();
      await sanitizer.run([placed.launch]);
      const { completed, ...findings } = sanitizer.takeFindings();
      const { outputs, faults }: Observation = completed ? await placed.observe() : { outputs: {}, faults: [] };
      return { ...findings, outputs, faults: [...findings.faults, ...faults] };
    };
    return { run, time: () => sanitizer.time(), dispose: () => sanitizer.dispose() };
  }

  #limitsPassed(call: Call, { reflection }: Shader): string | undefined {
    const passed = limitsPassed(this.kernel.contract, reflection, gridOf(this.kernel, scopeOf(this.kernel, call)));
    return passed.length > 0 ? describeLimits(passed) : undefined;
  }

  /** Model shapes run with fewer tiles or not at all, so their limits are worked out at full size. */
  #firstPastLimits(listed: readonly Shape[] = []): (Fault & { shape: Shape }) | undefined {
    const { kernel } = this;
    const passedAt = (level: Partial<Shape>) => {
      const call = callFor(kernel, this.#sizer.caseOf('', level));
      return this.#limitsPassed(call, this.#shaderOf(scopeOf(kernel, call)));
    };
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
    for (const { name, space } of this.#first.reflection.resources) {
      const operand = String(leavesOf(kernel.bindings[name]).at(-1)?.value);
      const limit = space === 'uniform' ? 'maxUniformBufferBindingSize' : 'maxStorageBufferBindingSize';
      const [needed, allowed] = [sizes.get(operand) ?? 0, limitOf(kernel.contract, limit)];
      if (needed <= allowed) continue;
      const { m, n, k } = testCase;
      return `At ${m}×${n}×${k}, ${operand} takes ${needed} bytes, and ${limit} is ${allowed}. Raise it under "limits" in the contract.`;
    }
    return undefined;
  }
}
