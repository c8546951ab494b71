// What a kernel's own quantizing of A can do to a product.
//
// Each block of A is either left as it is, or rounded to the nearest of its steps. The step may be held in f16, for the
// product alone or for the division too. That gives a few ways to treat a block, and the block's share of a cell lies
// between the least and the greatest that they give. So the interval is far narrower than half a step for each value,
// and a kernel that truncates, or that takes the wrong step, falls outside it.

import { clamp } from '../../src/integers.js';
import type { Problem } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { FORMATS, roundHalfEven, roundIn } from './formats.js';
import type { StoredProduct } from './stored-product.js';

export const GREATEST_CODE = 127;

/** A quotient this near to a tie may round either way. An f32 quotient is off by far less. */
const NEAR_TIE = 2 ** -12;

/** A step that was worked out in f32 is within this factor of the true one. */
const STEP_ERROR = 2 ** -21;

/** Each way as the step that divides, and the step that multiplies. */
function waysFor(step: number, onWgsl: boolean): [number, number][] {
  const { f16 } = FORMATS;
  const near = [1 - STEP_ERROR, 1 + STEP_ERROR].map((factor) => roundIn(f16, step * factor));
  const loose = [Math.floor, Math.ceil].map((round) => roundIn(f16, step, round));
  const halves = new Set([...near, ...(onWgsl ? loose : []), ...(onWgsl && step < f16.smallestNormal ? [0] : [])]);
  halves.delete(step);
  return [
    [step, step],
    ...[...halves].flatMap((half): [number, number][] => [
      [step, half],
      [half, half],
    ]),
  ];
}

export function addQuantizingError(
  { excess, quantum, below, above }: StoredProduct,
  { m, n, k, formula }: Problem,
  block: number,
  a: Values,
  b: Values,
  magnitudesOfB: Values,
): void {
  const [shift, doubt, least, greatest] = [0, 0, 0, 0].map(() => new Float64Array(n));
  for (let r = 0; r < m; r++) {
    for (let first = 0; first < k; first += block) {
      const values = a.subarray(r * k + first, r * k + Math.min(k, first + block));
      let most = 0;
      for (const value of values) most = Math.max(most, Math.abs(value));
      if (!(most > 0 && most < Infinity)) continue;
      const step = most / GREATEST_CODE;
      const ways = waysFor(step, formula.backend === 'wgsl');
      if (ways.length === 1 && values.every((value) => value % step === 0)) continue;
      least.fill(0);
      greatest.fill(0);
      for (const [divisor, factor] of ways) {
        shift.fill(0);
        doubt.fill(0);
        for (let p = 0, row = first * n; p < values.length; p++, row += n) {
          const quotient = divisor === 0 ? 0 : clamp(values[p] / divisor, -GREATEST_CODE, GREATEST_CODE);
          const code = roundHalfEven(quotient);
          const moved = code * factor - values[p];
          for (let c = 0; c < n; c++) shift[c] += moved * b[row + c];
          if (0.5 - Math.abs(quotient - code) > NEAR_TIE) continue;
          for (let c = 0; c < n; c++) doubt[c] += factor * Math.abs(b[row + c]);
        }
        for (let c = 0; c < n; c++) {
          least[c] = Math.min(least[c], shift[c] - doubt[c]);
          greatest[c] = Math.max(greatest[c], shift[c] + doubt[c]);
        }
      }
      for (let c = 0; c < n; c++) {
        below[r * n + c] -= least[c];
        above[r * n + c] += greatest[c];
        quantum[r * n + c] = 0;
      }
      // A rounded value may be larger than the value was.
      for (let p = 0; p < values.length; p++) {
        const growth = Math.min(step, Math.abs(values[p]));
        for (let c = 0; c < n; c++) excess[r * n + c] += growth * Math.abs(magnitudesOfB[(first + p) * n + c]);
      }
    }
  }
}
