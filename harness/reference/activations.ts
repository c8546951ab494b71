// The activations in double precision, and how far a kernel's may be from them.

import type { Activation } from '../../src/kernel/ops/table.js';

const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));

/** Φ(x) = ½ + φ(x)·(x + x³/3 + x⁵/(3·5) + …), to about 10⁻¹⁵. Past ±9 it is within 10⁻¹⁸ of 0 or 1. */
function normalBelow(x: number): number {
  if (!(Math.abs(x) < 9)) return x > 0 ? 1 : 0;
  let sum = 0;
  for (let term = x, odd = 3; sum + term !== sum; term *= (x * x) / odd, odd += 2) sum += term;
  return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

interface Curve {
  at(x: number): number;
  /** For a curve that does not rise everywhere: no slope is steeper. Its allowed error grows with |x|. */
  steepestSlope?: number;
}

export const CURVES: Readonly<Record<Activation, Curve>> = {
  gelu: { at: (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))), steepestSlope: 1.13 },
  'gelu-erf': { at: (x) => x * normalBelow(x), steepestSlope: 1.13 },
  silu: { at: (x) => x * sigmoid(x), steepestSlope: 1.13 },
  sigmoid: { at: sigmoid },
  tanh: { at: Math.tanh },
};

/** WGSL lets its own tanh be off by 10⁻⁵, and a kernel that calls it is right. */
export const ACTIVATION_ERROR = 2 ** -16;

/** All that a right kernel may give for an input from `low` to `high`. */
export function activationRange(name: Activation, low: number, high: number, error: number): [number, number] {
  const { at, steepestSlope } = CURVES[name];
  if (steepestSlope === undefined) return [at(low) - error, at(high) + error];
  const centre = at((low + high) / 2);
  const radius = (steepestSlope * (high - low)) / 2 + error * Math.max(1, -low, high);
  return [centre - radius, centre + radius];
}
