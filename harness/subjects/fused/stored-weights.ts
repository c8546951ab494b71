// Weights of a block type that the harness knows only by the description of its format.

import { writeBuffer } from '../../../src/manifest/fields/buffers.js';
import { isFormat } from '../../../src/manifest/formats/index.js';
import { storageOfFormat } from '../../../src/manifest/formats/storage.js';
import type { ElementType } from '../../../src/tensor/element-type.js';
import { type Formula, type Problem, storageScope } from '../../model/problem.js';

/** The formula with its B decoded from fields, if `type` is such a format. */
export function withStoredWeights(formula: Formula, type: ElementType): Formula {
  if (!isFormat(type) || !formula.operands.b) return formula;
  const b = { ...formula.operands.b, type: formula.acc, shared: true };
  return { ...formula, operands: { ...formula.operands, b }, storage: storageOfFormat(type) };
}

/** Bits that no field covers are set, so that a kernel which reads them fails. */
const DIRT = 0xff;

/** The bytes of an operand of a block type, one column after another. */
export function blocksOf(problem: Problem, name: string): Uint8Array {
  const { formula, fields = {}, buffers, blocks } = problem;
  if (!formula.storage) return blocks[name];
  return buffers?.[name] ?? writeBuffer(formula.storage, name, storageScope(problem, formula.storage), fields, DIRT);
}
