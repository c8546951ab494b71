// The activations in double precision, and how far a kernel's may be from them.

import type { Activation } from '../../src/kernel/ops/table.js';

const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));

export const ACTIVATE: Readonly<Record<Activation, (x: number) => number>> = {
  gelu: (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  silu: (x) => x * sigmoid(x),
  sigmoid,
  tanh: Math.tanh,
};

/** WGSL lets its own tanh be off by 10⁻⁵, and a kernel that calls it is right. */
export const ACTIVATION_ERROR = 2 ** -16;

/** No slope of gelu or silu is steeper. */
const STEEPEST_SLOPE = 1.13;

/** All that a right kernel may give for an input from `low` to `high`. */
export function activationRange(name: Activation, low: number, high: number, error: number): [number, number] {
  const activate = ACTIVATE[name];
  if (name === 'sigmoid' || name === 'tanh') return [activate(low) - error, activate(high) + error];
  const centre = activate((low + high) / 2);
  const radius = (STEEPEST_SLOPE * (high - low)) / 2 + error * Math.max(1, -low, high);
  return [centre - radius, centre + radius];
}
