// A fused kernel, ready to be timed. The weights are packed once, as a model's are.

import type { Backend, Plan, WasmBackend } from '../../src/backend.js';
import { lowerProgram, packB } from '../../src/fused/run-ops.js';
import { ceilDiv } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { Op, Program } from '../../src/kernel/ops/program.js';
import { Descriptor } from '../../src/tensor/descriptor.js';
import { Tensor } from '../../src/tensor/device-tensor.js';
import { type ElementType, isBlock } from '../../src/tensor/element-type.js';
import type { FusedWasmKernel } from '../../src/wasm/kernel.js';
import { lowerWasm } from '../../src/wasm/lower.js';
import type { Entry, Part } from './comparison.js';
import { hostTime, INPUT_SETS, type Timer } from './measure.js';
import type { Own } from './prepared.js';
import { BIAS_AND_CLAMP, type Workload, type Write } from './workload.js';

const ON_HOT_PANELS: readonly Part[] = ['tile', 'edge-tile', 'bias-clamp', 'store'];
/** Runs of a wasm tile in one launch, which leaves the launch's own cost and its packing out of the time. */
const RUNS_IN_A_LAUNCH = 1024;

const descriptorOf = (type: ElementType, lengths: number[]) =>
  isBlock(type) ? Descriptor.columnMajor(type, lengths) : Descriptor.packedRight(type, lengths);

async function stage(backend: Backend, kernel: KernelInfo, entry: Entry, workload: Workload, own: Own) {
  const { m, n, k } = entry.shape;
  const { formula } = workload.problems[0];
  const tensor = (type: ElementType, lengths: number[], fill?: (write: Write) => void) => {
    const made = own(Tensor.allocate(backend, descriptorOf(type, lengths)));
    fill?.((byteOffset, bytes) => backend.write(made.buffer, byteOffset, bytes));
    return made;
  };
  const weights = tensor(workload.weightType, [k, n], (write) => workload.writeWeights(write));
  const b = own(await packB(backend, weights, { kernel }));
  const [add, ...clamp] = BIAS_AND_CLAMP;
  const bias = formula.operands.bias && tensor(formula.acc, [n], (write) => workload.writeBias(write));
  const epilogue: Op[] = bias ? [{ ...add, x: bias }, ...clamp] : [];
  const outputs = INPUT_SETS.map(() => tensor(formula.acc, [m, n]));
  const programs = INPUT_SETS.map((inputs): Program => {
    const a = tensor(entry.types.a, [m, k], (write) => workload.writeInputs(inputs, write));
    return { m, n, ops: [{ op: 'matmul', a, b }, ...epilogue, { op: 'store', c: outputs[inputs] }] };
  });
  if (entry.part !== 'pack-b') weights.dispose();
  return { weights, programs, outputs };
}

export async function prepareFused(backend: Backend, kernel: KernelInfo, entry: Entry, workload: Workload, own: Own) {
  const { part } = entry;
  const { weights, programs, outputs } = await stage(backend, kernel, entry, workload, own);
  const plans: Plan[] = [];
  for (const program of programs) plans.push(own(await lowerProgram(backend, program, { kernel })));
  for (const plan of plans) await plan.prepare();

  const repeating = (runs: number) =>
    programs.map((program) => own(lowerWasm(backend as WasmBackend, kernel as FusedWasmKernel, [program], runs)));
  let time: Timer = (repeats, inputs) => plans[inputs].time(repeats);
  if (part === 'pack-b') {
    time = (repeats) =>
      hostTime(async () => {
        for (let call = 0; call < repeats; call++) (await packB(backend, weights, { kernel })).dispose();
      });
  } else if (part === 'pack-a') {
    const packing = repeating(0);
    time = (repeats, inputs) => packing[inputs].time(repeats);
  } else if (backend.kind === 'wasm' && ON_HOT_PANELS.includes(part)) {
    const hot = repeating(RUNS_IN_A_LAUNCH);
    time = async (repeats, inputs) => {
      const launches = ceilDiv(repeats, RUNS_IN_A_LAUNCH);
      return ((await hot[inputs].time(launches)) * repeats) / (launches * RUNS_IN_A_LAUNCH);
    };
  }

  const verify = () =>
    workload.check(async (inputs) => {
      // Packing has no output of its own, so it is judged by the product that uses it.
      if (part.startsWith('pack')) await plans[inputs].run();
      return (await outputs[inputs].read()).values;
    });
  return { time, verify };
}
