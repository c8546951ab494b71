// What a benchmark may be asked for, on the command line and on the page.

import { UsageError } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';

export const MOST_THREADS = 64;

export function checkHasWork(shapes: readonly Shape[]): void {
  if (shapes.some(({ m, n, k }) => m * n * k === 0))
    throw new UsageError('A product with a size of 0 has no work to time.');
}
