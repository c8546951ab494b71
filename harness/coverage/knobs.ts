// The numbers of a case that a search may turn.

import { operandsOf } from '../../src/kernel/ops/table.js';
import { AXES, type Axis } from '../../src/kernel/sizes.js';
import { type Case, sizesOf, type Traits } from '../model/case.js';
import type { SearchSpace } from '../model/coverage.js';
import { effectOf } from '../model/effects.js';
import type { Formula } from '../model/problem.js';
import { FORMATS, roundIn } from '../reference/formats.js';

export interface Knob {
  /** Two values near those of the case, to learn a slope from. */
  start: [number, number];
  /** A value far enough off to pass a tile, or a modulus. */
  far?: number;
  /** The least change, or 0 for a float. */
  step: number;
  /** It scales several axes, so a product of sizes grows as a power of it. */
  isScale?: boolean;
  /** The case at the nearest value that the kernel takes, and that value. */
  turn(value: number): [Case, number] | undefined;
}

const FAR = 1031;
const MOST_SIZE = 2 ** 31;
const MOST_PADDING = 2 ** 17;
/** Past this and its reciprocal, right kernels may overflow or underflow in ways of their own. */
const MOST_SCALAR = 2 ** 12;

export const withTraits = (testCase: Case, traits: Traits): Case => ({
  ...testCase,
  traits: { ...testCase.traits, ...traits },
});

export function withSizes(space: SearchSpace, testCase: Case, sizes: Partial<Record<Axis, number>>): Case {
  const { batch, ...shape } = { ...sizesOf(testCase), ...sizes };
  return space.fitted(withTraits({ ...testCase, ...shape }, { batch: String(batch) }));
}

export function axisKnob(space: SearchSpace, base: Case, axis: Axis): Knob {
  const turn = (value: number): [Case, number] | undefined => {
    if (!(value >= (axis === 'k' ? 0 : 1) && value < MOST_SIZE)) return undefined;
    const turned = withSizes(space, base, { [axis]: Math.round(value) });
    return [turned, sizesOf(turned)[axis]];
  };
  const size = sizesOf(base)[axis];
  const steps = Array.from({ length: 12 }, (_, power) => 2 ** power);
  const others = [...steps, ...steps.map((step) => -step)].map((step) => turn(size + step)?.[1] ?? size);
  const next = others.find((other) => other !== size) ?? size;
  return { start: [size, next], far: size + Math.max(FAR, 2 * space.widths[axis]), step: Math.abs(next - size), turn };
}

export const axisKnobs = (space: SearchSpace, base: Case): Knob[] => AXES.map((axis) => axisKnob(space, base, axis));

/** A large area or volume is far cheaper with its axes alike than with one long. */
export function scaleKnob(space: SearchSpace, base: Case, axes: readonly Axis[]): Knob {
  const least = (axis: Axis) => Math.max(sizesOf(base)[axis], space.widths[axis], 2);
  const turn = (scale: number): [Case, number] | undefined => {
    if (!(scale > 0 && axes.every((axis) => least(axis) * scale < MOST_SIZE))) return undefined;
    const sizes = axes.map((axis) => [axis, Math.ceil(least(axis) * scale)]);
    return [withSizes(space, base, Object.fromEntries(sizes)), scale];
  };
  return { start: [1, 2], step: 0, isScale: true, turn };
}

export function paddingKnobs(space: SearchSpace, base: Case): Knob[] {
  return space.paddings.map((key) => ({
    start: [0, 1],
    far: FAR,
    step: 1,
    turn(value) {
      const steps = Math.round(value);
      if (!(steps >= 0 && steps <= MOST_PADDING)) return undefined;
      const { [key]: _, ...traits } = base.traits;
      return [{ ...base, traits: steps > 0 ? { ...traits, [key]: `+${steps}` } : traits }, steps];
    },
  }));
}

/** Limits and integer scalings are left out: they are placed against the sums, and only there do right kernels agree. */
export function freeScalars({ steps }: Formula): string[] {
  const named = (isFree: boolean) =>
    steps
      .filter((step) => ['term', 'scaling'].includes(effectOf(step)) === isFree)
      .flatMap(operandsOf)
      .flatMap(({ role, value }) => (role === 'scalar' && typeof value === 'string' ? [value] : []));
  return [...new Set(named(true))].filter((name) => !named(false).includes(name));
}

export function scalarKnobs(formula: Formula, base: Case): Knob[] {
  return freeScalars(formula).map((name) => {
    const { type, range: [least, greatest] = [-Infinity, Infinity] } = formula.operands[name];
    const format = FORMATS[type];
    const turn = (wanted: number): [Case, number] | undefined => {
      const value = (format.integer ? Math.round(wanted) : roundIn(format, wanted)) + 0;
      const size = Math.abs(value) || 1;
      if (!(size <= MOST_SCALAR && size >= 1 / MOST_SCALAR && value >= least && value <= greatest)) return undefined;
      return [withTraits(base, { [`x.${name}`]: String(value) }), value];
    };
    const value = Number(base.traits[`x.${name}`] ?? 1);
    const next = [value + 1, value - 1, greatest, least, 1].find((other) => other !== value && turn(other)) ?? value;
    return { start: [value, next], step: format.integer ? 1 : 0, turn };
  });
}
