// Finds the op lists that most layers have: a bias, a clamp and a store, or fewer of them. With a short k, interpreting
// them would take as long as the product, so whole tiles go through a loop that has them built in.

import { type FusedWasmKernel, hasPlainSweep } from './kernel.js';
import type { StepRecord } from './passes.js';
import { BORDER, type Fields } from './records.js';
import { STEP_NAMES, type StepName } from './steps.js';

const bitsOf = (value: number) => new Uint32Array(Float32Array.of(value).buffer)[0];

export function plainTailOf(kernel: FusedWasmKernel, steps: readonly StepRecord[]): Fields<'Plain'> | undefined {
  const rest = [...steps];
  const take = (name: StepName) => (rest[0]?.step === STEP_NAMES.indexOf(name) ? rest.shift() : undefined);
  const [bias, floor, ceiling, store] = (['col-add', 'scalar-max', 'scalar-min', 'store'] as const).map(take);
  const isStaged = [bias, store].some((step) => (step?.stagedWhen ?? 0) & BORDER.Always);
  if (!hasPlainSweep(kernel) || !store || rest.length > 0 || isStaged) return undefined;
  const [least, greatest] = kernel.types.acc === 'i32' ? [2 ** 31, 2 ** 31 - 1] : [-Infinity, Infinity].map(bitsOf);
  return {
    bias: bias?.address,
    floor: floor?.scalar ?? least,
    ceiling: ceiling?.scalar ?? greatest,
    out: store.address,
    outStride: store.rowStride,
  };
}
