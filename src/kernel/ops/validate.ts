// Refuses a program that a kernel cannot run, naming the op and the operand.

import type { Backend } from '../../backend.js';
import { UsageError } from '../../errors.js';
import { checkLive } from '../../tensor/device-tensor.js';
import { blockLengthOf, type ElementType, isBlock, isInteger } from '../../tensor/element-type.js';
import { overlaps } from '../../tensor/strided.js';
import type { TensorView } from '../../tensor/tensor.js';
import type { KernelTypes } from '../info.js';
import { isPacked, MATRIX_TYPES, type Op, type PackedMatrix, type Program } from './program.js';
import { OP_NAMES, OPS, type OperandRole, type OpName, operandsOf, ROUNDING_POLICIES } from './table.js';

export const appliesTo = (op: OpName, acc: ElementType): boolean =>
  OPS[op].only !== (isInteger(acc) ? 'float' : 'integer');

/** The type of a scalar, row or column operand. */
export const vectorTypeOf = (op: OpName, acc: ElementType): ElementType =>
  OPS[op].kind === 'requantize' ? 'f32' : acc;

export const shiftRangeOf = (op: OpName): [number, number] => [op === 'q-scale' ? -30 : 0, 31];

const lengthsOf = (operand: TensorView | PackedMatrix) =>
  isPacked(operand) ? [operand.k, operand.n] : operand.descriptor.lengths;

export const typeOf = (operand: TensorView | PackedMatrix): ElementType =>
  isPacked(operand) ? operand.type : operand.descriptor.type;

function checkScalar(where: string, op: OpName, field: string, value: unknown, acc: ElementType): void {
  if (typeof value !== 'number') throw new UsageError(`${where} must be a number`);
  if (!isInteger(vectorTypeOf(op, acc))) return;
  const [least, greatest] = field === 'shift' ? shiftRangeOf(op) : [-(2 ** 31), 2 ** 31 - 1];
  if (!Number.isInteger(value) || value < least || value > greatest) {
    throw new UsageError(`${where} must be a whole number from ${least} to ${greatest}, not ${value}`);
  }
}

/** What can be said of a tensor whatever op takes it. */
export function checkTensor(where: string, tensor: TensorView, backend: Backend): void {
  if (tensor.backend !== backend) throw new UsageError(`${where} belongs to another backend`);
  checkLive(tensor);
  const { type, lengths, strides } = tensor.descriptor;
  const block = blockLengthOf(type);
  const wholeBlocks = strides[0] === 1 && lengths[0] % block === 0 && strides[1] % block === 0;
  if (isBlock(type) && !wholeBlocks && lengths[0] > 0) {
    throw new UsageError(`${where}: ${type} must be column-major, with k and its stride multiples of ${block}`);
  }
  if (type === 'q4_k' && backend.kind === 'wgsl' && tensor.byteOffset % 4 !== 0)
    throw new UsageError(`${where}: on WGSL, q4_k must start at a multiple of 4 bytes, not at ${tensor.byteOffset}`);
}

function checkForm(op: Op, index: number): void {
  if (!Object.hasOwn(OPS, op?.op))
    throw new UsageError(`op ${index} is "${op?.op}", not one of ${OP_NAMES.join(', ')}`);
  const given = new Map(operandsOf(op).map(({ field, value }) => [field, value]));
  for (const [field, role] of Object.entries(OPS[op.op].operands)) {
    const value = given.get(field);
    const isTensor =
      value && typeof value === 'object' && ('descriptor' in value || (role === 'right' && isPacked(value)));
    if (role === 'scalar' ? value !== undefined || field === 'scale' : isTensor) continue;
    throw new UsageError(`op ${index} (${op.op}) needs ${field}, a ${role === 'scalar' ? 'number' : 'device tensor'}`);
  }
  const option = op.op === 'matmul' ? 'precision' : 'policy';
  const stray = Object.keys(op).find(
    (key) => key !== 'op' && key !== 'policy' && key !== option && !(key in OPS[op.op].operands),
  );
  if (stray) throw new UsageError(`op ${index} (${op.op}) has no operand ${stray}`);
  if (OPS[op.op].rounds && !('policy' in op && ROUNDING_POLICIES.includes(op.policy))) {
    throw new UsageError(`op ${index} (${op.op}) needs a policy: one of ${ROUNDING_POLICIES.join(', ')}`);
  }
}

/** What can be checked before a kernel is chosen. */
export function checkProgramForm({ m, n, ops }: Program): void {
  if (![m, n].every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw new UsageError(`m and n must be whole numbers, not ${m} and ${n}`);
  }
  if (!Array.isArray(ops)) throw new UsageError('ops must be a list');
  ops.forEach(checkForm);
  if (!ops.some(({ op }) => op === 'store')) throw new UsageError('the op list has no store, so it would give nothing');
}

export function checkProgram(backend: Backend, { m, n, ops }: Program, types: KernelTypes): void {
  const matrixTypes = MATRIX_TYPES[types.acc] ?? [types.acc];
  for (const [index, op] of ops.entries()) {
    if (!appliesTo(op.op, types.acc))
      throw new UsageError(`op ${index} (${op.op}) does not apply to an ${types.acc} accumulator`);
    const k = op.op === 'matmul' ? lengthsOf(op.a)[1] : 0;
    const vectorTypes = [vectorTypeOf(op.op, types.acc)];
    const wanted: Record<Exclude<OperandRole, 'scalar'>, [number[], readonly ElementType[]]> = {
      left: [[m, k], [types.a]],
      right: [[k, n], [types.b]],
      row: [[m], vectorTypes],
      col: [[n], vectorTypes],
      matrix: [[m, n], matrixTypes],
      output: [[m, n], matrixTypes],
    };
    for (const { field, role, value } of operandsOf(op)) {
      const where = `${field} of op ${index} (${op.op})`;
      if (role === 'scalar' || typeof value === 'number') {
        checkScalar(where, op.op, field, value, types.acc);
        continue;
      }
      const [lengths, allowed] = wanted[role];
      if (String(lengthsOf(value)) !== String(lengths)) {
        throw new UsageError(`${where} has lengths [${lengthsOf(value).join(', ')}], not [${lengths.join(', ')}]`);
      }
      if (!allowed.includes(typeOf(value))) {
        throw new UsageError(
          `${where} is ${typeOf(value)}; with an ${types.acc} accumulator it must be ${allowed.join(' or ')}`,
        );
      }
      if (isPacked(value)) continue;
      checkTensor(where, value, backend);
      if (role === 'output' && overlaps(value.descriptor))
        throw new UsageError(`${where} has strides that make cells overlap`);
    }
  }
}
