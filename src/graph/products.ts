// Turns a batched product and its folded ops into one program for each matrix, or one for the whole batch.

import { range } from '../integers.js';
import type { Op, Program } from '../kernel/ops/program.js';
import { type OperandRole, operandsOf } from '../kernel/ops/table.js';
import { Descriptor } from '../tensor/descriptor.js';
import { Tensor } from '../tensor/device-tensor.js';
import { countOf } from '../tensor/lengths.js';
import type { GraphOp } from './fuse.js';
import type { GraphNode } from './node.js';

/** An operand of one op, broadcast to the batch and with two axes after it, even if it is a vector. */
interface Operand {
  op: number;
  field: string;
  role: OperandRole;
  tensor: Tensor;
}

const alongRows = (role: OperandRole) => role !== 'right' && role !== 'col';

const selected = (of: Operand, axis: number, at: number): Operand => ({ ...of, tensor: of.tensor.select(axis, at) });

/** The last batch axis joined to the rows, if the operand's strides allow it. */
function stacked(operand: Operand): Operand | undefined {
  const { role, tensor } = operand;
  const { type, lengths, strides } = tensor.descriptor;
  const [batch, rows] = lengths.slice(-3);
  const [batchStride, rowStride] = strides.slice(-3);
  if (batch === 1 || (!alongRows(role) && batchStride === 0)) return selected(operand, lengths.length - 3, 0);
  if (!alongRows(role)) return undefined;
  if (rows > 1 && batchStride !== rows * rowStride) return undefined;
  const joined = strides.toSpliced(-3, 2, rows > 1 ? rowStride : batchStride);
  const descriptor = new Descriptor(type, lengths.toSpliced(-3, 2, batch * rows), joined);
  return { ...operand, tensor: new Tensor(tensor.backend, descriptor, tensor.buffer, tensor.byteOffset) };
}

function programsFor(ops: readonly GraphOp[], operands: readonly Operand[]): Program[] {
  const { lengths } = (operands.at(-1) as Operand).tensor;
  if (lengths.length > 2) {
    // Where the batch shares its right side, one taller product packs that side once.
    const taller = operands.map(stacked);
    if (taller.every((operand) => operand !== undefined)) return programsFor(ops, taller);
    const matricesAt = (position: number) => operands.map((operand) => selected(operand, 0, position));
    return range(lengths[0]).flatMap((position) => programsFor(ops, matricesAt(position)));
  }
  const bound: Record<string, unknown>[] = ops.map((op) => ({ ...op }));
  for (const { op, field, role, tensor } of operands) {
    bound[op][field] = role === 'row' ? tensor.select(1, 0) : role === 'col' ? tensor.select(0, 0) : tensor;
  }
  return [{ m: lengths[0], n: lengths[1], ops: bound as Op[] }];
}

export function programsOf(result: GraphNode, folded: readonly GraphOp[], tensorOf: (node: GraphNode) => Tensor) {
  if (countOf(result.lengths) === 0) return [];
  const ops: GraphOp[] = [...folded, { op: 'store', c: result }];
  const operands = ops.flatMap((op, index) =>
    operandsOf(op).flatMap(({ field, role, value }) => {
      if (typeof value === 'number') return [];
      const matrix = (role === 'left' || role === 'right' ? value : result).lengths.slice(-2);
      const tensor = tensorOf(value).broadcastTo([...result.lengths.slice(0, -2), ...matrix]);
      return [{ op: index, field, role, tensor }];
    }),
  );
  return programsFor(ops, operands);
}
