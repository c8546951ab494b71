// Changes the sizes of a case, within those that the kernel takes under the case's own setting of `vary`.

import { leastCommonMultiple } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { AXES, type Axis, nearestSize, type SizeRules, type Sizes } from '../../src/kernel/sizes.js';
import type { DirectSpec } from '../../src/manifest/direct/kernel.js';
import { shapeUnder } from '../../src/manifest/direct/shape.js';
import { Sizer } from '../cases/sizer.js';
import { type Case, sizesOf, variedOf } from '../model/case.js';

/** Kernels have tails for this many lanes, whatever their tile. */
const LANES = 4;

export function withSize(one: Case, axis: Axis, size: number): Case {
  if (axis !== 'batch') return { ...one, [axis]: size };
  const { batch: _, ...traits } = one.traits;
  return { ...one, traits: size === 1 ? traits : { ...traits, batch: String(size) } };
}

export class Sizing {
  readonly widths: Readonly<Sizes>;
  readonly #shape: SizeRules;

  constructor(private readonly kernel: KernelInfo & Partial<Pick<DirectSpec, 'vary' | 'varyingShape' | 'defines'>>) {
    ({ widths: this.widths, rules: this.#shape } = new Sizer(kernel));
  }

  #rules({ traits }: Case): SizeRules {
    const { vary = {}, varyingShape, defines = {} } = this.kernel;
    return shapeUnder({ shape: this.#shape, varyingShape, defines }, variedOf(vary, traits));
  }

  /** The least step from one size to another. */
  unit(one: Case, axis: Axis): number {
    return this.#rules(one)[axis].multipleOf;
  }

  /** A step that keeps the axis's remainders. */
  period(one: Case, axis: Axis): number {
    return [this.unit(one, axis), this.widths[axis], axis === 'batch' ? 1 : LANES].reduce(leastCommonMultiple);
  }

  /** With the least size that is taken from `size` on, or else the greatest. */
  resized(one: Case, axis: Axis, size: number): Case {
    return withSize(one, axis, nearestSize(this.#rules(one)[axis], size));
  }

  /** For a case whose setting has changed. */
  fitted(one: Case): Case {
    return AXES.reduce((other, axis) => this.resized(other, axis, sizesOf(one)[axis]), one);
  }
}
