// Prepares an A that the kernel may quantize, in blocks along k that each have a step of their own.

import type { Values } from '../../model/values.js';
import { lowestBit, powerBelow } from '../../reference/formats.js';
import { GREATEST_CODE } from '../../reference/quantized.js';
import type { Domain } from './domain.js';

/** Within these magnitudes a block's step is finite in f16, and its reciprocal in f32. */
const [LEAST, GREATEST] = [2 ** -100, 2 ** 22];

/** Up to this k a sum has bits to spare, so a step may be finer than the values and leave their size as it is. */
const SHORT_SUM = 32;

/** With `exact`, each block's greatest magnitude becomes 127 steps and the step a power of two, so nothing is lost. */
export function fitToSteps(values: Values, k: number, length: number, domain: Domain, exact: boolean): void {
  for (let row = 0; row < values.length; row += k) {
    for (let first = row; first < row + k; first += length) {
      const block = values.subarray(first, Math.min(first + length, row + k));
      let [largest, finest] = [0, Infinity];
      for (const [at, value] of block.entries()) {
        if (Math.abs(value) > Math.abs(block[largest])) largest = at;
        finest = Math.min(finest, lowestBit(value));
      }
      const most = Math.abs(block[largest]);
      if (most < LEAST) block.fill(domain.fit(0));
      else if (most > GREATEST)
        for (const at of block.keys()) block[at] = domain.fit(block[at] * powerBelow(GREATEST / most));
      else if (exact) {
        const fitting = 2 ** Math.ceil(Math.log2(most / GREATEST_CODE));
        const step = Math.min(
          k > SHORT_SUM ? Math.max(fitting, finest) : fitting,
          powerBelow(domain.reach / GREATEST_CODE),
        );
        const within = (value: number) => Math.max(-GREATEST_CODE, Math.min(GREATEST_CODE, Math.round(value / step)));
        for (const at of block.keys()) block[at] = domain.fit(within(block[at]) * step);
        block[largest] = domain.near((block[largest] < 0 ? -step : step) * GREATEST_CODE);
      }
    }
  }
}
