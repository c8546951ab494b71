// The patterns of ../patterns.ts, for an operand that is decoded from fields.

import { namesIn } from '../../../../src/manifest/expression.js';
import type { FieldValues } from '../../../../src/manifest/fields/field-type.js';
import { fieldsOfSide, type Storage } from '../../../../src/manifest/fields/storage.js';
import type { Random } from '../../../../src/tensor/random.js';
import type { Family } from '../patterns.js';
import { scalesOf } from './estimate.js';
import type { FieldPlan } from './plan.js';

/** Changes a field that has been drawn. It cycles through `lanes` lanes, with `inner` values of each at a time. */
export type FieldPattern = (name: string, values: FieldValues, inner: number, lanes: number) => void;

/**
 * Where both operands are decoded and k is too deep for exact sums, one block of A in `every` keeps its scales and the
 * rest are zero. Neighbouring rows and later phases keep the other blocks.
 */
export function thinnedScales(storage: Storage, plan: FieldPlan, every: number, phase: number): FieldPattern {
  const isAlongK = (name: string) => storage.fields[name].over.some(([, extent]) => namesIn(extent).includes('k'));
  const scales = scalesOf(storage, 'a').filter(isAlongK);
  return (name, values, inner, lanes) => {
    if (!scales.includes(name)) return;
    const [period, zero] = [Math.min(every, values.length / lanes), plan.fit(name, 0)];
    for (const at of values.keys()) {
      const lane = Math.floor(at / inner) % lanes;
      const block = Math.floor(at / inner / lanes) * inner + (at % inner);
      if (block % period !== (lane + phase * lanes) % period) values[at] = zero;
    }
  };
}

export function fieldPattern(
  family: Family,
  storage: Storage,
  plan: FieldPlan,
  random: Random,
): FieldPattern | undefined {
  const scales = plan.sides.flatMap((side) => scalesOf(storage, side));
  if (family === 'outliers') {
    return (name, values) => {
      if (!scales.includes(name)) return;
      for (const at of values.keys()) if (random.uniform() > 0.1) values[at] = plan.fit(name, values[at] * 2 ** -8);
    };
  }
  const zeroed = plan.sides.find((side) => family === `zero-${side}`);
  if (zeroed) return (name, values) => fieldsOfSide(storage, zeroed).includes(name) && values.fill(plan.fit(name, 0));
  if (family === 'runs') {
    // All fields agree on the lanes. In half of the cases a zero lane keeps its scales.
    const [first, keepsScales] = [random.integer(0, 2), random.uniform() < 0.5];
    return (name, values, inner, lanes) => {
      for (let at = 0; lanes > 1 && at < values.length; at += inner) {
        const [lane, zero] = [(at / inner) % lanes, plan.fit(name, 0)];
        const kind = (lane + first) % 3;
        if (kind === 0 && !(keepsScales && scales.includes(name))) values.fill(zero, at, at + inner);
        if (kind === 2) values.fill(values[lane * inner], at, at + inner);
      }
    };
  }
  if (family !== 'pruned') return undefined;
  return (name, values, inner) => {
    const length = inner >= 16 ? random.pick([Math.min(32, inner), inner]) : 1;
    for (let at = 0; values.length > 1 && at < values.length; at += length) {
      const chance = random.uniform();
      if (chance < 0.4) values.fill(chance < 0.25 ? plan.fit(name, 0) : values[at], at, at + length);
    }
  };
}
