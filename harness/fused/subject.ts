// A fused kernel under test. Cases go through the same library call that users make.

import type { Backend, Plan } from '../../src/backend.js';
import { UnavailableError, UsageError } from '../../src/errors.js';
import { roundUp } from '../../src/integers.js';
import { lowerProgram, missingFeatures, packB } from '../../src/kernel/fused.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { Op } from '../../src/ops/program.js';
import { operandsOf } from '../../src/ops/table.js';
import type { TensorView } from '../../src/tensor/tensor.js';
import type { FusedWasmKernel } from '../../src/wasm/kernel.js';
import { packEntryOf } from '../../src/wasm/sides.js';
import { type Case, choiceOf } from '../cases/case.js';
import { isDataTrait } from '../cases/data/traits.js';
import { rolesOf } from '../cases/problem.js';
import type { Host, Job, Observation, Subject, Trial } from '../check/subject.js';
import { readWindows } from '../check/windows.js';
import { fusedFormula } from './formula.js';
import { LAYOUTS } from './layouts.js';
import { planFused } from './plan.js';
import type { Rig, Rigs } from './rig.js';
import { type StagedOperand, stageOperand } from './stage.js';
import { wasmRigs } from './wasm-rigs.js';
import { wgslRigs } from './wgsl-rigs.js';

async function readBack(backend: Backend, { image, cells, tensor }: StagedOperand) {
  if (cells) {
    const after = new Uint8Array(image.bytes.length);
    await readWindows(backend, tensor.buffer, (bytes, start) => after.set(bytes, start));
    return image.readOutput(after, cells, true);
  }
  let changed: number | undefined;
  await readWindows(backend, tensor.buffer, (bytes, start) => {
    changed ??= image.firstChange(bytes, start);
  });
  return { output: undefined, changed };
}

async function observe({ backend }: Rig, operands: StagedOperand[], observation: Observation): Promise<Observation> {
  // WGSL binds its inputs read-only.
  const watched = operands.filter(({ cells }) => cells || backend.kind === 'wasm');
  const contents = await Promise.all(watched.map((operand) => readBack(backend, operand)));
  for (const [index, { name, cells, tensor }] of watched.entries()) {
    const { output, changed } = contents[index];
    if (output) observation.outputs[name] = output;
    if (changed === undefined) continue;
    const where = `byte ${changed - tensor.byteOffset} from the start of ${name}`;
    observation.faults.push(
      cells
        ? { kind: 'stray-write', message: `wrote outside the cells of ${name}, at ${where}` }
        : { kind: 'input-changed', message: `changed an input, at ${where}` },
    );
  }
  return observation;
}

async function prepare(kernel: KernelInfo, rig: Rig, job: Job): Promise<Trial> {
  const { backend } = rig;
  const { problem, testCase } = job;
  const owned: { dispose(): void }[] = [];
  const dispose = () => {
    for (const thing of owned) thing.dispose();
  };
  const staged = new Map<string | number, StagedOperand>();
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
      const operand = await stageOperand(backend, job, name, role);
      owned.push(operand.tensor.buffer);
      staged.set(name, operand);
      rig.declare?.(operand);
    }
    plan = await lower();
  } catch (error) {
    dispose();
    throw error;
  }
  const { run, time } = plan;
  return {
    async run() {
      await run();
      const findings = rig.findings?.() ?? { faults: [] };
      const stopped = findings.faults.length > 0 || findings.notChecked?.length;
      const observation = { outputs: {}, ...findings, blame: findings.blame ?? rig.blame };
      return stopped ? observation : observe(rig, [...staged.values()], observation);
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
  const backend = await host.openBackend(kernel.backend, { features: kernel.features });
  const missing = missingFeatures(backend, kernel);
  if (missing.length > 0) {
    backend.dispose();
    throw new UnavailableError(`it needs ${missing.join(' and ')}, which this engine lacks`);
  }
  const rigs: Rigs = backend.kind === 'wasm' ? wasmRigs(kernel, backend) : wgslRigs(kernel, backend);
  const known = ['ops', ...Object.keys(LAYOUTS), ...rigs.traits];
  return {
    plan: (options) => planFused(kernel, backend, options, rigs.suite),
    formula(testCase) {
      const unknown = Object.keys(testCase.traits).find((key) => !known.includes(key) && !isDataTrait(key));
      if (unknown) throw new UsageError(`a case of this kernel has no "${unknown}"`);
      if (testCase.m < 1 || testCase.n < 1) throw new UsageError('m and n must be at least 1');
      choiceOf(testCase, 'align', LAYOUTS.align);
      return fusedFormula(kernel, testCase);
    },
    prepare(job) {
      const rig = rigs.forCase(job.testCase);
      return prepare(kernel, { ...rig, backend: intercept(rig.backend, job.testCase) }, job);
    },
    slowdown(testCase) {
      const { m, n } = testCase;
      const padding = (roundUp(m, kernel.tile.mr) * roundUp(n, kernel.tile.nr)) / (m * n);
      return padding * rigs.slowdown(testCase);
    },
    dispose: () => backend.dispose(),
  };
}
