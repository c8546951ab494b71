// The sizes that a kernel takes.

import { clamp, roundUp } from '../integers.js';
import { blockLengthOf } from '../tensor/element-type.js';
import type { KernelInfo, Shape } from './info.js';

export interface Sizes extends Shape {
  batch: number;
}

export type Axis = keyof Sizes;

export const SHAPE_AXES = ['m', 'n', 'k'] as const;
export const AXES = [...SHAPE_AXES, 'batch'] as const;

/** `min` and `max` are themselves multiples of `multipleOf`. */
export interface SizeRule {
  min: number;
  max?: number;
  multipleOf: number;
}

export type SizeRules = Readonly<Record<Axis, SizeRule>>;

export function admits({ min, max = Infinity, multipleOf }: SizeRule, size: number): boolean {
  return size >= min && size <= max && size % multipleOf === 0;
}

/** The least admitted size that is at least `size`, or else the greatest. */
export function nearestSize({ min, max = Infinity, multipleOf }: SizeRule, size: number): number {
  return clamp(roundUp(size, multipleOf), min, max);
}

/** A direct kernel's manifest states its rules. A fused kernel takes one matrix, with whole blocks along k. */
export function sizeRulesOf({ shape, types }: KernelInfo & { shape?: SizeRules }): SizeRules {
  const any = { min: 1, multipleOf: 1 };
  const k = { min: 0, multipleOf: blockLengthOf(types.b) };
  return shape ?? { m: any, n: any, k, batch: { max: 1, ...any } };
}
