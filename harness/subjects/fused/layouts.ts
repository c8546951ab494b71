// How a fused case lays out each kind of operand.

import type { KernelInfo } from '../../../src/kernel/info.js';
import type { OperandRole } from '../../../src/kernel/ops/table.js';
import { Descriptor } from '../../../src/tensor/descriptor.js';
import { blockLengthOf, ELEMENT_TYPES, isBlock } from '../../../src/tensor/element-type.js';
import { type Case, choiceOf } from '../../model/case.js';
import { extentOf, isStored } from '../../model/problem.js';
import type { Job } from '../../model/subject.js';
import type { OperandLayout } from '../staging/stage.js';
import { blocksOf } from './stored-weights.js';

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
function linesOf(layout: LayoutName, rows: number, cols: number): { byColumn: boolean; ld: number; step?: number } {
  switch (layout) {
    case 'row':
    case 'packed':
      return { byColumn: false, ld: cols };
    case 'col':
      return { byColumn: true, ld: rows };
    case 'padded':
      return { byColumn: false, ld: cols + 16 };
    case 'gapped':
      return { byColumn: false, ld: 3 * cols + 2, step: 3 };
    case 'same-rows':
      return { byColumn: false, ld: 0 };
    case 'same-cols':
      return { byColumn: true, ld: 0 };
  }
}

/** An operand's layout, and the same as the library's descriptor. */
export function layOut(
  { types }: KernelInfo,
  { testCase, problem }: Job,
  name: string,
  role: OperandRole,
): [OperandLayout, Descriptor] {
  const rule = problem.formula.operands[name];
  const type = role === 'right' ? types.b : rule.type;
  const isVector = role === 'row' || role === 'col';
  const [, down, across] = extentOf(role, rule, problem);
  const [rows, cols] = isVector ? [1, down * across] : [down, across];
  const choice = layoutOf(testCase, isStored(problem.formula, name) ? 'output' : role);
  const {
    byColumn,
    ld,
    step = 1,
  } = isBlock(type)
    ? { byColumn: true, ld: rows + (choice === 'padded' ? blockLengthOf(type) : 0) }
    : linesOf(choice, rows, cols);
  const [lines, length] = byColumn ? [cols, rows] : [rows, cols];
  const blocks = isBlock(type) ? { bytes: blocksOf(problem, name), size: ELEMENT_TYPES[type].bits / 8 } : undefined;
  return [
    { rows, cols, copies: 1, lines, length, ld, stride: 0, offset: 0, byColumn, step, blocks },
    isVector
      ? new Descriptor(type, [cols], [step])
      : new Descriptor(type, [rows, cols], byColumn ? [step, ld] : [ld, step]),
  ];
}

/** On WGSL, operands whose sizes and strides are all multiples of this get the shader with wide loads and stores. */
export const WIDE = 8;
