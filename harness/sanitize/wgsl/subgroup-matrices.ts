// Closures for Dawn's experimental subgroup matrices. A subgroup's first lane makes its accesses and holds its sums.

import { roundDown } from '../../../src/integers.js';
import { NARROW, OPERATORS } from '../../../src/wgsl/language/arithmetic.js';
import { unknownFunction } from '../../../src/wgsl/language/intrinsics.js';
import { extractBits, insertBits } from '../../../src/wgsl/language/scalar-builtins.js';
import type { Intrinsic } from '../../../src/wgsl/language/typed.js';
import { type ScalarName, type SubgroupMatrixType, scalar } from '../../../src/wgsl/language/types.js';
import type { Emitter } from './emitter.js';
import type { Lanes, Register } from './lanes.js';
import { accessTo, lengthAt, referenceFrom, variableAt } from './references.js';
import type { SharedVariable } from './shared-variable.js';

/** Gives a subgroup's result in row-major order, if it has one. */
type Operation = (first: Lanes) => Float64Array | undefined;

const isByte = (type: SubgroupMatrixType) => type.element.endsWith('8');
const scalarOfMatrix = ({ element }: SubgroupMatrixType) => element.replace('8', '32') as ScalarName;

const matrixIn = ({ shader }: Emitter, type: SubgroupMatrixType, [register]: Register[], lane: number) =>
  shader.state.matrices[register[lane] - 1] ?? new Float64Array(type.rows * type.cols);

/**
 * The current form has `row_major` or `col_major` in its template list and counts in elements of the array. The older
 * has a `col_major` argument before the stride and counts in components of the matrix.
 */
function transfer(emitter: Emitter, { call, args: typed, type: result }: Intrinsic, args: Register[][]): Operation {
  const { state } = emitter.shader;
  const storing = result.kind !== 'subgroup-matrix';
  const [pointer, type] = [typed[0]?.type, storing ? typed[2]?.type : result];
  const array = pointer?.kind === 'pointer' ? pointer.element : undefined;
  const order = call.callee.template[storing ? 0 : 1];
  const arity = 3 + Number(storing) + Number(!order);
  if (type?.kind !== 'subgroup-matrix' || array?.kind !== 'array' || args.length !== arity) throw unknownFunction(call);
  const word = scalar(scalarOfMatrix(type));
  const cellBytes = isByte(type) ? 1 : word.size;
  const unit = order ? array.stride : cellBytes;
  const target = referenceFrom(args[0], word, 'storage');
  const [offsets, value] = emitter.allocate(2);
  const access = { ...accessTo({ ...target, offsets }, [value], call), matrixCellBytes: cellBytes };
  const [[offset], [olderOrder], [stride]] = [args[1], args[arity - 2], args[arity - 1]];
  return (first) => {
    const [lane] = first;
    const variable = variableAt<SharedVariable>(state, target.variable, first);
    const start = target.offsets[lane];
    const length = array.count ?? lengthAt(variable, start, array.stride);
    const byColumns = order ? order.kind === 'name' && order.name === 'col_major' : olderOrder[lane];
    const cells = storing ? matrixIn(emitter, type, args[2], lane) : new Float64Array(type.rows * type.cols);
    for (let cell = 0; cell < cells.length; cell++) {
      const row = Math.floor(cell / type.cols);
      const col = cell % type.cols;
      const byte = (offset[lane] + (byColumns ? col : row) * stride[lane]) * unit + (byColumns ? row : col) * cellBytes;
      const index = Math.floor(byte / array.stride);
      if (start < 0) offsets[lane] = start;
      else if (index >= 0 && index < length) offsets[lane] = start + roundDown(byte, word.size);
      else offsets[lane] = -state.strays.push({ index, length, base: variable.name });
      const shift = 8 * (byte % word.size);
      if (storing) variable.checkStore(lane, access);
      if (!storing || cellBytes === 1) variable.load(first, access);
      if (storing) {
        value[lane] = cellBytes === 1 ? insertBits(value[lane], cells[cell], shift, 8) : cells[cell];
        variable.store(first, access);
      } else cells[cell] = cellBytes === 1 ? extractBits(type.element === 'i8', value[lane], shift, 8) : value[lane];
    }
    return storing ? undefined : cells;
  };
}

function product(emitter: Emitter, node: Intrinsic, type: SubgroupMatrixType, args: Register[][]): Operation {
  const [left, right] = node.args.map((arg) => arg.type);
  if (left?.kind !== 'subgroup-matrix' || right?.kind !== 'subgroup-matrix') throw unknownFunction(node.call);
  const { '+': add, '*': multiply } = OPERATORS[scalarOfMatrix(type)];
  const accumulator = args[2] ?? [emitter.shader.constant(0)];
  return ([lane]) => {
    const [a, b] = [matrixIn(emitter, left, args[0], lane), matrixIn(emitter, right, args[1], lane)];
    return matrixIn(emitter, type, accumulator, lane).map((start, cell) => {
      const row = Math.floor(cell / type.cols);
      const col = cell % type.cols;
      let sum = start;
      for (let step = 0; step < left.cols; step++) {
        sum = add(sum, multiply(a[row * left.cols + step], b[step * type.cols + col], 0, 0), 0, 0);
      }
      return sum;
    });
  };
}

const SCALAR_OPERATORS = new Map([
  ['subgroupMatrixScalarAdd', '+'],
  ['subgroupMatrixScalarSubtract', '-'],
  ['subgroupMatrixScalarMultiply', '*'],
]);

function operationFor(emitter: Emitter, node: Intrinsic, args: Register[][]): Operation {
  const { type, call } = node;
  const { name } = call.callee;
  if (type.kind !== 'subgroup-matrix' || name === 'subgroupMatrixLoad') return transfer(emitter, node, args);
  if (name.startsWith('subgroupMatrixMultiply')) return product(emitter, node, type, args);
  const element = scalarOfMatrix(type);
  const op = SCALAR_OPERATORS.get(name);
  if (op && args.length === 2) {
    const operator = OPERATORS[element][op];
    return ([lane]) =>
      matrixIn(emitter, type, args[0], lane).map((cell) => operator(cell, NARROW[element](args[1][0][lane]), 0, 0));
  }
  if (name.startsWith('subgroupMatrix')) throw unknownFunction(call);
  return ([lane]) => new Float64Array(type.rows * type.cols).fill(NARROW[element](args[0]?.[0][lane] ?? 0));
}

export function emitSubgroupMatrix(emitter: Emitter, node: Intrinsic, args: Register[][]): Register[] {
  const { state } = emitter.shader;
  const operation = operationFor(emitter, node, args);
  const result = emitter.allocate(node.type.scalars);
  emitter.add((lanes) => {
    for (const subgroup of state.subgroups.split(lanes)) {
      const matrix = operation(subgroup.subarray(0, 1));
      if (!matrix) continue;
      const position = state.matrices.push(matrix);
      for (const lane of subgroup) result[0][lane] = position;
    }
  });
  return result;
}
