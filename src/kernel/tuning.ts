// The kernels that `tilecheck tune` found fastest on a machine, and how a product picks among them.

import type { Backend } from '../backend.js';
import type { KernelInfo, KernelTypes, Shape } from './info.js';

export interface TunedChoice {
  types: KernelTypes;
  /** The product on which it won. */
  shape: Shape;
  /** A name that the backend's family can load. */
  kernel: string;
}

/** A winner says little about a product that differs by more than this factor along any axis. */
const REACH = 8;

const choicesByBackend = new WeakMap<Backend, readonly TunedChoice[]>();

/** Makes the library's choice of kernel on this backend follow `choices`. */
export function useTuning(backend: Backend, choices: readonly TunedChoice[]): void {
  choicesByBackend.set(backend, choices);
}

/** Every kernel stores every output type, so C's has no part in the choice. */
export const sameTypes = (left: KernelTypes, right: KernelTypes): boolean =>
  left.a === right.a && left.b === right.b && left.acc === right.acc;

function distance(left: Shape, right: Shape): number {
  // One row is bound by memory and several by arithmetic, so neither speaks for the other.
  if ((left.m === 1) !== (right.m === 1)) return Infinity;
  const steps = (['m', 'n', 'k'] as const).map((axis) => Math.abs(Math.log(left[axis] / right[axis])));
  return Math.max(...steps) <= Math.log(REACH) ? Math.hypot(...steps) : Infinity;
}

/** The winner on the nearest tuned shape, if one is near. A table from another version may name one that is gone. */
export async function tunedKernel<K extends KernelInfo>(
  family: { load(name: string): Promise<K> },
  backend: Backend,
  shape: Shape,
  types: KernelTypes,
): Promise<K | undefined> {
  const [nearest] = (choicesByBackend.get(backend) ?? [])
    .filter((choice) => sameTypes(choice.types, types) && distance(choice.shape, shape) < Infinity)
    .sort((left, right) => distance(left.shape, shape) - distance(right.shape, shape));
  const kernel = nearest && (await family.load(nearest.kernel).catch(() => undefined));
  return kernel && sameTypes(kernel.types, types) ? kernel : undefined;
}
