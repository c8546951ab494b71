// From a type as it is written to the type.

import type { Scope } from './scope.js';
import { type Expression, type Name, type Struct, WgslError } from './syntax.js';
import { checkValue } from './type-check.js';
import type { ScalarName, ScalarType, WgslType } from './types.js';
import { array, matrix, opaque, pointer, SUFFIXES, scalar, struct, vector } from './types.js';

const MAX_BYTES = 2 ** 32;

export function wholeNumber(scope: Scope, expression: Expression, least: number): number {
  const value = checkValue(scope, expression);
  const number = value.kind === 'constant' && value.type.kind === 'scalar' ? value.values[0] : Number.NaN;
  if (Number.isInteger(number) && number >= least && number < 2 ** 32) return number;
  throw new WgslError(`this must be a constant whole number from ${least} to ${2 ** 32 - 1}`, expression);
}

/** The shape that a name such as `vec3` or `mat2x4f` gives to a scalar type. */
export function shapeNamed(name: string): { of(element: ScalarType): WgslType; shorthand?: ScalarName } | undefined {
  const match = /^(?:vec|mat([234])x)([234])([iufh]?)$/.exec(name);
  if (!match) return undefined;
  const column = (element: ScalarType) => vector(element, Number(match[2]));
  const of = match[1] ? (element: ScalarType) => matrix(column(element), Number(match[1])) : column;
  return { of, shorthand: SUFFIXES[match[3]] };
}

function predeclaredType(scope: Scope, node: Name): WgslType | undefined {
  const { name, template } = node;
  const argument = (position: number) => {
    if (!template[position]) throw new WgslError(`${name} needs more in its <…>`, node);
    return template[position];
  };
  const word = (position: number) => {
    const found = argument(position);
    return found.kind === 'name' ? found.name : '';
  };
  const element = () => {
    const type = resolveType(scope, argument(0));
    if (type.kind !== 'scalar') throw new WgslError(`${name} needs a scalar type`, node);
    return type;
  };
  if (/^(?:bool|[iuf]32|f16)$/.test(name)) return scalar(name as ScalarName);
  const shape = shapeNamed(name);
  if (shape) return shape.of(shape.shorthand ? scalar(shape.shorthand) : element());
  if (name === 'array')
    return array(resolveType(scope, argument(0)), template[1] && wholeNumber(scope, template[1], 1));
  if (name === 'atomic') return { ...element(), kind: 'atomic', element: element() };
  if (name === 'ptr') return pointer(word(0), resolveType(scope, argument(1)));
  if (/^subgroup_matrix_(?:left|right|result)$/.test(name)) {
    const [cols, rows] = [1, 2].map((position) => wholeNumber(scope, argument(position), 1));
    const component = /^[iu]8$/.test(word(0)) && !scope.lookUp(word(0)) ? word(0) : element().name;
    return { kind: 'subgroup-matrix', name, element: component, rows, cols, size: 0, align: 1, scalars: 1 };
  }
  return /^(?:texture_|texel_|sampler|binding_array$|buffer$)/.test(name) ? opaque(name) : undefined;
}

/** Undefined if the name does not name a type. */
export function typeNamed(scope: Scope, node: Name): WgslType | undefined {
  const meaning = scope.lookUp(node.name);
  const type = meaning ? (meaning.kind === 'type' ? meaning.type : undefined) : predeclaredType(scope, node);
  if (type && type.size >= MAX_BYTES) throw new WgslError('this type takes 4 GiB or more', node);
  return type;
}

export function resolveType(scope: Scope, node: Expression): WgslType {
  const type = node.kind === 'name' ? typeNamed(scope, node) : undefined;
  if (!type) throw new WgslError(node.kind === 'name' ? `${node.name} is not a type` : 'expected a type', node);
  return type;
}

export function resolveStruct(scope: Scope, { name, members }: Struct): WgslType {
  const fields = members.map(({ name, type, attributes }) => {
    const given = (key: string) => attributes.get(key)?.map((arg) => wholeNumber(scope, arg, 1))[0];
    return { name, size: given('size'), align: given('align'), type: resolveType(scope, type) };
  });
  return struct(name, fields);
}
