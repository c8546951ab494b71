// What each step does to the sum in a cell, which is all that decides the data that suit it.

import { tagged } from '../../src/kernel/ops/table.js';
import type { Step } from './problem.js';

const BINARY_EFFECTS = { add: 'term', sub: 'term', rsub: 'term', mul: 'scaling', min: 'clamp', max: 'clamp' } as const;

/** A `term` is added to the sum, a `restart` begins a new one, and an `integer-scaling` shrinks it and rounds. */
export function effectOf(step: Step) {
  const op = tagged(step);
  switch (op.kind) {
    case 'binary':
      return BINARY_EFFECTS[op.fn];
    case 'add-outer':
    case 'add-unicast':
      return 'term';
    case 'leaky-relu':
      return 'scaling';
    case 'requantize':
    case 'q-scale':
    case 'shift-right':
      return 'integer-scaling';
    case 'clear':
    case 'load-tile':
      return 'restart';
    case 'matmul':
    case 'activation':
    case 'shift-left':
    case 'store':
      return op.kind;
  }
}

export const hasEffect = (steps: readonly Step[], effect: ReturnType<typeof effectOf>): boolean =>
  steps.some((step) => effectOf(step) === effect);

/** The limit of each min and max among the steps. */
export const clampsIn = (steps: readonly Step[]): { side: 'lower' | 'upper'; limit: string | number }[] =>
  steps.map(tagged).flatMap((op) => {
    if (op.kind !== 'binary' || BINARY_EFFECTS[op.fn] !== 'clamp') return [];
    return [{ side: op.fn === 'max' ? 'lower' : 'upper', limit: op.x }];
  });
