// How a fused case lays out each kind of operand.

import type { OperandRole } from '../../src/ops/table.js';
import { type Case, choiceOf } from '../cases/case.js';

const STRIDED = ['row', 'col', 'padded', 'gapped'] as const;

/** By trait: A, B, the other matrices read, the outputs, the row and column operands, and the addresses of all. */
export const LAYOUTS = {
  a: [...STRIDED, 'same-rows'],
  b: [...STRIDED, 'packed', 'same-cols'],
  d: [...STRIDED, 'same-rows', 'same-cols'],
  c: STRIDED,
  v: ['row', 'gapped'],
  align: ['vector', 'least'],
} as const;

type OperandTrait = Exclude<keyof typeof LAYOUTS, 'align'>;

export type LayoutName = (typeof LAYOUTS)[OperandTrait][number];

const TRAIT_OF: Record<OperandRole, OperandTrait> = {
  left: 'a',
  right: 'b',
  matrix: 'd',
  output: 'c',
  row: 'v',
  col: 'v',
  scalar: 'v',
};

export function layoutOf(testCase: Case, role: OperandRole): LayoutName {
  return choiceOf<LayoutName>(testCase, TRAIT_OF[role], LAYOUTS[TRAIT_OF[role]]);
}

/** Padded rows keep a vector's alignment, so that fast paths meet them; gapped strides keep none. */
export function stridesOf(layout: LayoutName, rows: number, cols: number): [number, number] {
  switch (layout) {
    case 'row':
    case 'packed':
      return [cols, 1];
    case 'col':
      return [1, rows];
    case 'padded':
      return [cols + 16, 1];
    case 'gapped':
      return [3 * cols + 2, 3];
    case 'same-rows':
      return [0, 1];
    case 'same-cols':
      return [1, 0];
  }
}
