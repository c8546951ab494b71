// A fused kernel under test. Cases go through the same library call that users make.

import type { Backend, Plan } from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import { lowerProgram, missingFeatures, packB } from '../../../src/fused/run-ops.js';
import { roundUp } from '../../../src/integers.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import type { Op } from '../../../src/kernel/ops/program.js';
import type { OperandRole } from '../../../src/kernel/ops/table.js';
import { operandsOf } from '../../../src/kernel/ops/table.js';
import { bytesFor } from '../../../src/tensor/element-type.js';
import type { TensorView } from '../../../src/tensor/tensor.js';
import type { FusedWasmKernel } from '../../../src/wasm/kernel.js';
import { packEntryOf } from '../../../src/wasm/sides.js';
import { type FusedWgslKernel, workgroupBytesOf } from '../../../src/wgsl/kernel.js';
import { isDataTrait } from '../../cases/data/traits.js';
import { type Case, choiceOf } from '../../model/case.js';
import { rolesOf } from '../../model/problem.js';
import type { Host, Job, Subject, Trial } from '../../model/subject.js';
import { sharedTraits } from '../shared-checks/index.js';
import { GUARD_BYTES, observe, type Staged, stageOperand } from '../staging/stage.js';
import { download, upload } from '../staging/transfer.js';
import { fusedFormula } from './formula.js';
import type { Instrumentation, Instrumented } from './instrumentation.js';
import { LAYOUTS, layOut } from './layouts.js';
import { planFused } from './plan.js';
import { wasmInstrumentation } from './wasm-instrumentation.js';
import { wgslInstrumentation } from './wgsl-instrumentation.js';

/** Aligned for every wide load, and yet not where its binding starts, so that a shader must add its offset. */
const VECTOR_OFFSET = 96;

async function stage(
  kernel: KernelInfo,
  { backend, declare }: Instrumented,
  job: Job,
  name: string,
  role: OperandRole,
) {
  const [layout, descriptor] = layOut(kernel, job, name, role);
  const front = GUARD_BYTES + (job.testCase.traits.align === 'least' ? bytesFor(descriptor.type, 1) : VECTOR_OFFSET);
  const end = front + descriptor.spaceInBytes;
  const staged = stageOperand(job, name, layout, { front, back: roundUp(end + GUARD_BYTES, 16) - end });
  const buffer = backend.allocate(end + staged.back);
  await upload(backend, staged, buffer);
  declare?.(buffer, [{ ...staged.region, address: front }]);
  return { staged, tensor: { backend, descriptor, buffer, byteOffset: front } };
}

async function prepare(kernel: KernelInfo, instrumented: Instrumented, job: Job): Promise<Trial> {
  const { backend } = instrumented;
  const { problem, testCase } = job;
  const owned: { dispose(): void }[] = [];
  const dispose = () => {
    for (const thing of owned) thing.dispose();
  };
  const staged = new Map<string | number, { staged: Staged; tensor: TensorView }>();
  let plan: Plan | undefined;

  /** A wasm kernel packs with code of its own, which may hang. Compiling it is not timed. */
  async function pack(b: TensorView) {
    const work = () => packB(backend, b, { kernel });
    if (backend.kind !== 'wasm' || !job.timed) return work();
    const own = kernel as FusedWasmKernel;
    await backend.prepare([{ module: own.module, entry: packEntryOf(own), args: [] }]);
    return job.timed(work);
  }

  async function lower(): Promise<Plan> {
    const ops: Op[] = [];
    for (const step of problem.formula.steps) {
      const op: Record<string, unknown> = { ...step };
      for (const { field, role, value } of operandsOf(step)) {
        const tensor = staged.get(value)?.tensor;
        const packed = tensor && role === 'right' && testCase.traits.b === 'packed' ? await pack(tensor) : undefined;
        if (packed) owned.push(packed);
        op[field] = packed ?? tensor ?? problem.values[value][0];
      }
      ops.push(op as unknown as Op);
    }
    const lowered = await lowerProgram(backend, { m: problem.m, n: problem.n, ops }, { kernel });
    owned.push(lowered);
    await lowered.prepare();
    return lowered;
  }

  try {
    for (const [name, role] of rolesOf(problem.formula)) {
      if (role === 'scalar') continue;
      const operand = await stage(kernel, instrumented, job, name, role);
      owned.push(operand.tensor.buffer);
      staged.set(name, operand);
    }
    plan = await lower();
  } catch (error) {
    dispose();
    throw error;
  }
  const { run, time } = plan;
  // WGSL binds its inputs read-only.
  const watched = [...staged.values()].filter((one) => one.staged.cells || backend.kind === 'wasm');
  const read = async () =>
    observe(await Promise.all(watched.map((one) => download(backend, one.staged, one.tensor.buffer))));
  return {
    async run() {
      await run();
      if (instrumented.observe) return instrumented.observe(read);
      const findings = instrumented.findings?.() ?? { faults: [] };
      const stopped = findings.faults.length > 0 || findings.notChecked?.length;
      const observation = { outputs: {}, ...findings, blame: findings.blame ?? instrumented.blame };
      return stopped ? observation : { ...observation, ...(await read()) };
    },
    time,
    dispose,
  };
}

/** `intercept` may put something between a case and its backend, as an audit does to change the sources. */
export async function openFusedSubject(
  kernel: KernelInfo,
  host: Host,
  intercept = (backend: Backend, _: Case) => backend,
): Promise<Subject> {
  // The library's backend takes more workgroup memory where it can, and a kernel must not come to rely on that.
  const limits =
    kernel.backend === 'wgsl'
      ? { maxComputeWorkgroupStorageSize: workgroupBytesOf(kernel as FusedWgslKernel) }
      : undefined;
  const backend = await host.openBackend(kernel.backend, { features: kernel.features, limits });
  const missing = missingFeatures(backend, kernel);
  if (missing.length > 0) {
    backend.dispose();
    throw new UnavailableError(`it needs ${missing.join(' and ')}, which this engine lacks`);
  }
  const instrumentation: Instrumentation =
    backend.kind === 'wasm' ? wasmInstrumentation(kernel, backend) : wgslInstrumentation(kernel, backend);
  const traits = { ...LAYOUTS, ...sharedTraits(kernel) };
  const known = ['ops', 'period', ...Object.keys(traits), ...instrumentation.traits];
  return {
    kernel,
    plan: (options) => ({
      ...planFused(kernel, backend, options, instrumentation.suite),
      notChecked: instrumentation.notChecked?.() ?? [],
      warnings: instrumentation.warnings,
    }),
    formula(testCase) {
      const unknown = Object.keys(testCase.traits).find((key) => !known.includes(key) && !isDataTrait(key));
      if (unknown) throw new UsageError(`a case of this kernel has no "${unknown}"`);
      if (testCase.m < 1 || testCase.n < 1) throw new UsageError('m and n must be at least 1');
      for (const [key, values] of Object.entries(traits)) choiceOf(testCase, key, values);
      return fusedFormula(kernel, testCase);
    },
    prepare: (job) =>
      instrumentation.trialOf(job, (instrumented) =>
        prepare(kernel, { ...instrumented, backend: intercept(instrumented.backend, job.testCase) }, job),
      ),
    slowdown(testCase) {
      const { m, n } = testCase;
      const padding = (roundUp(m, kernel.tile.mr) * roundUp(n, kernel.tile.nr)) / (m * n);
      return padding * instrumentation.slowdown(testCase);
    },
    dispose: () => backend.dispose(),
  };
}
