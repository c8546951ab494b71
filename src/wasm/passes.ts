// Cuts an op list into passes, each a matmul and the steps after it, in the kernel's own orientation.

import type { WasmBuffer } from '../backend.js';
import { UsageError } from '../errors.js';
import type { Op, PackedMatrix } from '../kernel/ops/program.js';
import type { RoundingPolicy, TaggedOp } from '../kernel/ops/table.js';
import { ACROSS, broadcastAs, tagged, throughLastStore } from '../kernel/ops/table.js';
import { vectorTypeOf } from '../kernel/ops/validate.js';
import { bytesFor, type ElementType } from '../tensor/element-type.js';
import type { TensorView } from '../tensor/tensor.js';
import { type FusedWasmKernel, tileLayoutOf } from './kernel.js';
import { BORDER, type Fields, TYPE_CODES } from './records.js';
import { STEP_NAMES, type StepName } from './steps.js';

export type StepRecord = Fields<'Op'>;

export interface Pass {
  /** Absent for the ops before the first matmul. */
  matmul?: { a: TensorView; b: TensorView | PackedMatrix; k: number };
  steps: StepRecord[];
}

const TIES: Record<RoundingPolicy, StepRecord> = {
  zero: { tieFlipsIfNegative: 1 },
  away: { tieGoesUp: 1, tieFlipsIfNegative: 1 },
  'minus-inf': {},
  'plus-inf': { tieGoesUp: 1 },
  even: { tieFlipsIfOdd: 1 },
  odd: { tieGoesUp: 1, tieFlipsIfOdd: 1 },
};

export function addressOf({ buffer, byteOffset }: TensorView): number {
  if (buffer.disposed) throw new UsageError('a tensor of this product has been disposed');
  return (buffer as WasmBuffer).address + byteOffset;
}

export const stepRecord = (name: StepName, fields?: StepRecord): StepRecord => ({
  step: STEP_NAMES.indexOf(name),
  ...fields,
});

function scalarFields(type: ElementType, value: number): StepRecord {
  if (type === 'i32') return { scalar: value };
  const { buffer } = type === 'f64' ? Float64Array.of(value) : Float32Array.of(value);
  const [scalar, scalarHigh] = new Uint32Array(buffer);
  return { scalar, scalarHigh };
}

/** `spans` gives, for each axis of the view, the axis of the kernel's tile that it runs along. */
function operandFields(kernel: FusedWasmKernel, view: TensorView, spans: ('Rows' | 'Cols')[]): StepRecord {
  const { lengths, strides } = view.descriptor;
  // A vector is only copied, so that requantizing scales pass as the accumulator's type.
  const type = spans.length === 1 ? kernel.types.acc : view.descriptor.type;
  const size = bytesFor(type, 1);
  const [rowStride, colStride] = (['Rows', 'Cols'] as const).map((span) => {
    const axis = spans.indexOf(span);
    return axis < 0 ? 0 : size * (lengths[axis] === 1 ? 1 : strides[axis]);
  });
  const direct = type === kernel.types.acc && (colStride === size || !spans.includes('Cols'));
  const stagedWhen = spans.reduce<number>((flags, span) => flags | BORDER[span], direct ? 0 : BORDER.Always);
  const scatteredWhen = colStride === size ? BORDER.Cols : BORDER.Always;
  const address = addressOf(view);
  return { address, rowStride, colStride, type: TYPE_CODES.indexOf(type), size, stagedWhen, scatteredWhen };
}

type EpilogueOp = Exclude<TaggedOp<TensorView, number, unknown>, { kind: 'matmul' }>;

function stepsOf(kernel: FusedWasmKernel, op: EpilogueOp): StepRecord[] {
  const { transposed } = tileLayoutOf(kernel);
  const axes: ('Rows' | 'Cols')[] = transposed ? ['Cols', 'Rows'] : ['Rows', 'Cols'];
  const matrix = (view: TensorView) => operandFields(kernel, view, axes);
  const { acc } = kernel.types;
  switch (op.kind) {
    case 'store':
      return [stepRecord(op.op, matrix(op.c))];
    case 'load-tile':
      return [stepRecord(op.op, matrix(op.tile))];
    case 'add-unicast':
      return op.scale === 0 ? [] : [stepRecord(op.op, { ...matrix(op.d), ...scalarFields(acc, op.scale ?? 1) })];
    case 'add-outer': {
      const [rows, cols] = transposed ? [op.cols, op.rows] : [op.rows, op.cols];
      const hold = stepRecord('hold', operandFields(kernel, cols, ['Cols']));
      return [hold, stepRecord(op.op, operandFields(kernel, rows, ['Rows']))];
    }
    case 'q-scale':
      return [stepRecord(op.op, { scalar: op.mult, shift: 31 + op.shift, ...TIES[op.policy] })];
    case 'shift-right':
      return op.shift === 0 ? [] : [stepRecord('q-scale', { scalar: 1, shift: op.shift, ...TIES[op.policy] })];
    case 'shift-left':
      return [stepRecord(op.op, { shift: op.shift })];
    case 'clear':
      return [stepRecord(op.op)];
    case 'activation':
      return [stepRecord(op.fn)];
    case 'leaky-relu':
      return [stepRecord(op.op, scalarFields(acc, op.x))];
    case 'binary':
    case 'requantize': {
      const per = transposed ? ACROSS[op.per] : op.per;
      const fields =
        typeof op.x === 'number'
          ? scalarFields(vectorTypeOf(op.op, acc), op.x)
          : operandFields(kernel, op.x, [per === 'row' ? 'Rows' : 'Cols']);
      return [stepRecord(broadcastAs(op, per), fields)];
    }
  }
}

/** A list without a store has no passes. */
export function passesOf(kernel: FusedWasmKernel, ops: readonly Op[]): Pass[] {
  const passes: Pass[] = [];
  for (const op of throughLastStore(ops).map(tagged)) {
    if (op.kind === 'matmul') {
      passes.push({ matmul: { a: op.a, b: op.b, k: op.a.descriptor.lengths[1] }, steps: [] });
      continue;
    }
    if (passes.length === 0) passes.push({ steps: [] });
    passes[passes.length - 1].steps.push(...stepsOf(kernel, op));
  }
  return passes;
}
