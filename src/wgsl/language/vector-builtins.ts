// The built-in functions of whole vectors and matrices.

import { range } from '../../integers.js';
import { NARROW, OPERATORS, type ScalarFunction } from './arithmetic.js';
import { binary, dotProduct } from './operators.js';
import { WgslError } from './syntax.js';
import { type Apply, type Builtin, floating, pure, unify } from './typed.js';
import { matrix, type ScalarName, scalar, vector } from './types.js';

type VectorFormula = <Scalar>(apply: Apply<Scalar>, name: ScalarName, ...args: Scalar[][]) => Scalar[];

/** Its result is a scalar, or has the type of the widest argument. */
function ofFloats(result: 'scalar' | 'vector', formula: VectorFormula): Builtin {
  return (given, span) => {
    const { name, type, args } = unify(given.map(floating), span);
    return pure(result === 'scalar' ? scalar(name) : type, args, (apply, ...values) => formula(apply, name, ...values));
  };
}

export const dot: Builtin = (given, span) => {
  const { name, args } = unify(given, span);
  return pure(scalar(name), args, (apply, a, b) => [dotProduct(apply, name, a, b)]);
};

const length: VectorFormula = (apply, name, values) => [
  apply((square) => NARROW[name](Math.sqrt(square)), dotProduct(apply, name, values, values)),
];

const normalize: VectorFormula = (apply, name, values) => {
  const [size] = length(apply, name, values);
  return values.map((value) => apply(OPERATORS[name]['/'], value, size));
};

const cross: VectorFormula = (apply, name, a, b) => {
  const minor: ScalarFunction = (p, q, r, s) => NARROW[name](p * q - r * s);
  return range(3).map((axis) =>
    apply(minor, a[(axis + 1) % 3], b[(axis + 2) % 3], a[(axis + 2) % 3], b[(axis + 1) % 3]),
  );
};

/** By cofactors of the first column. */
const determinant: VectorFormula = (apply, name, cells) => {
  const order = Math.floor(Math.sqrt(cells.length));
  if (order <= 1) return cells;
  const terms = range(order).map((row) => {
    const minor = cells.filter((_, at) => at >= order && at % order !== row);
    return apply(OPERATORS[name]['*'], cells[row], determinant(apply, name, minor)[0]);
  });
  return [terms.reduce((sum, term, row) => apply(OPERATORS[name][row % 2 ? '-' : '+'], sum, term))];
};

const faceForward: VectorFormula = (apply, name, values, a, b) => {
  const facing = dotProduct(apply, name, a, b);
  return values.map((value) => apply((x, side) => (side < 0 ? x : -x), value, facing));
};

const reflect: VectorFormula = (apply, name, incident, normal) => {
  const cosine = dotProduct(apply, name, incident, normal);
  return incident.map((value, axis) => apply((i, n, c) => NARROW[name](i - 2 * c * n), value, normal[axis], cosine));
};

const refract: VectorFormula = (apply, name, incident, normal, [ratio]) => {
  const cosine = dotProduct(apply, name, incident, normal);
  const bend: ScalarFunction = (i, n, c, eta) => {
    const square = 1 - eta * eta * (1 - c * c);
    return square < 0 ? 0 : NARROW[name](eta * i - (eta * c + Math.sqrt(square)) * n);
  };
  return incident.map((value, axis) => apply(bend, value, normal[axis], cosine, ratio));
};

const transpose: Builtin = ([arg], span) => {
  if (arg.type.kind !== 'matrix') throw new WgslError('transpose needs a matrix', span);
  const [cols, rows] = [arg.type.count, arg.type.element.count];
  const type = matrix(vector(arg.type.element.element, cols), rows);
  return pure(type, [arg], (_, values) =>
    range(rows).flatMap((row) => range(cols).map((col) => values[col * rows + row])),
  );
};

export const VECTOR_BUILTINS = new Map<string, Builtin>([
  ['cross', ofFloats('vector', cross)],
  ['determinant', ofFloats('scalar', determinant)],
  ['distance', ([a, b], span) => ofFloats('scalar', length)([binary('-', a, b, span)], span)],
  ['dot', dot],
  ['faceForward', ofFloats('vector', faceForward)],
  ['length', ofFloats('scalar', length)],
  ['normalize', ofFloats('vector', normalize)],
  ['reflect', ofFloats('vector', reflect)],
  ['refract', ofFloats('vector', refract)],
  ['transpose', transpose],
]);
