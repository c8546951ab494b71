// WGSL's unary and binary operators on scalars, vectors and matrices.

import { range } from '../../integers.js';
import { COMPARISONS, NARROW, OPERATORS } from './arithmetic.js';
import { type Span, WgslError } from './syntax.js';
import {
  type Apply,
  cast,
  commonScalar,
  componentwise,
  concrete,
  pure,
  type Typed,
  unify,
  writtenAs,
} from './typed.js';
import { matrix, type ScalarName, scalar, vector, withScalar } from './types.js';

export function dotProduct<Scalar>(apply: Apply<Scalar>, name: ScalarName, left: Scalar[], right: Scalar[]): Scalar {
  const { '+': add, '*': multiply } = OPERATORS[name];
  return left.map((value, index) => apply(multiply, value, right[index])).reduce((sum, term) => apply(add, sum, term));
}

/** A vector is a row on the left and a column on the right. */
function matrixProduct(name: ScalarName, left: Typed, right: Typed): Typed {
  const rows = left.type.kind === 'matrix' ? left.type.element.count : 1;
  const cols = right.type.kind === 'matrix' ? right.type.count : 1;
  const steps = range(left.type.scalars / rows);
  const type = rows > 1 && cols > 1 ? matrix(vector(scalar(name), rows), cols) : vector(scalar(name), rows * cols);
  return pure(type, [left, right], (apply, a, b) =>
    range(rows * cols).map((cell) => {
      const row = steps.map((step) => a[step * rows + (cell % rows)]);
      return dotProduct(apply, name, row, b.slice(Math.floor(cell / rows) * steps.length));
    }),
  );
}

function combine(op: string, left: Typed, right: Typed, span: Span): Typed {
  const isShift = op === '<<' || op === '>>';
  const alike = isShift ? [right.kind === 'constant' ? left : concrete(left)] : [left, right];
  const { name, type, args } = unify(alike, span);
  if (isShift) args.push(cast(right, 'u32'));
  if (op in COMPARISONS) return componentwise(withScalar(type, 'bool'), args, COMPARISONS[op]);
  if (!(op in OPERATORS[name])) throw new WgslError(`${op} on ${name}`, span);
  const kinds = args.map((arg) => arg.type.kind);
  if (op === '*' && kinds.includes('matrix') && !kinds.includes('scalar')) return matrixProduct(name, args[0], args[1]);
  return componentwise(type, args, OPERATORS[name][op]);
}

export const binary = (op: string, left: Typed, right: Typed, span: Span): Typed =>
  writtenAs(op, span, combine(op, left, right, span));

export function unary(op: string, operand: Typed, span: Span): Typed {
  const narrow = NARROW[commonScalar([operand], span)];
  const operation = (value: number) => narrow(op === '-' ? -value : op === '~' ? -value - 1 : 1 - value);
  return writtenAs(op, span, componentwise(operand.type, [operand], operation));
}
