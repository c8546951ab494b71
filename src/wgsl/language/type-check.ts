// Gives types to expressions. It assumes a valid shader, and throws a WgslError where it cannot go on.

import { NARROW } from './arithmetic.js';
import { BUILTINS, bitcast, leastArguments } from './builtins.js';
import { intrinsicType, unknownFunction } from './intrinsics.js';
import { binary, unary } from './operators.js';
import { resolveType, shapeNamed, typeNamed } from './resolve-type.js';
import type { Scope } from './scope.js';
import { type Binary, type Call, type Expression, type Span, WgslError } from './syntax.js';
import {
  cast,
  checkValueSize,
  commonScalar,
  concrete,
  constant,
  convert,
  pure,
  type Typed,
  unify,
  writtenAs,
} from './typed.js';
import { array, opaque, pointer, scalar, scalarOf, typeName, vector, type WgslType } from './types.js';

function load(from: Typed, span: Span): Typed {
  if (!from.space) return from;
  checkValueSize(from.type, span);
  return { kind: 'load', type: from.type, from, span };
}

export function checkValue(scope: Scope, node: Expression): Typed {
  const value = load(checkExpression(scope, node), node);
  if (value.kind === 'constant' && scalarOf(value.type) === 'abstract-int' && value.values.some(Number.isNaN)) {
    throw new WgslError('an abstract integer of more than 53 significant bits', node);
  }
  return value;
}

function dereference(value: Typed): Typed {
  const { type } = value;
  if (type.kind !== 'pointer') return value;
  return { kind: 'dereference', type: type.element, space: type.space, pointer: value };
}

function element(base: Typed, index: Typed, span: Span, baseSpan: Span): Typed {
  if (!('stride' in base.type)) throw new WgslError(`an index into ${typeName(base.type)}`, span);
  const { element: type, count = 0 } = base.type;
  if (!base.space && index.kind === 'constant' && index.values[0] >= 0 && index.values[0] < count) {
    const first = index.values[0] * type.scalars;
    return pure(type, [base], (_, values) => values.slice(first, first + type.scalars));
  }
  const fixed = concrete(base);
  if (fixed !== base) return element(fixed, index, span, baseSpan);
  return { kind: 'element', type, space: base.space, base, index, span, baseSpan };
}

/** The components that a swizzle such as `zyx` picks. */
export const swizzled = (letters: string): number[] => [...letters].map((letter) => 'xyzwrgba'.indexOf(letter) % 4);

function member(base: Typed, name: string, span: Span, baseSpan: Span): Typed {
  const { type, space } = base;
  if (type.kind === 'vector' && swizzled(name).every((pick) => pick >= 0 && pick < type.count)) {
    const picks = swizzled(name);
    if (picks.length === 1) return element(base, constant(scalar('u32'), picks), span, baseSpan);
    return pure(vector(type.element, picks.length), [load(base, span)], (_, values) =>
      picks.map((pick) => values[pick]),
    );
  }
  const found = type.kind === 'struct' && type.members.find((candidate) => candidate.name === name);
  if (!found) throw new WgslError(`${typeName(type)} has no member ${name}`, span);
  if (space) return { kind: 'member', type: found.type, space, base, member: found };
  const first = found.firstScalar;
  return pure(found.type, [base], (_, values) => values.slice(first, first + found.type.scalars));
}

function construct(type: WgslType, args: Typed[], call: Call): Typed {
  checkValueSize(type, call);
  if (type.kind === 'subgroup-matrix') return { kind: 'intrinsic', type, call, args };
  if (args.length === 0) return constant(type, new Array(type.scalars).fill(0));
  const name = scalarOf(type);
  const parts = args.map((arg, position) => {
    const wanted = type.kind === 'struct' ? type.members[position]?.type : undefined;
    return wanted ? convert(arg, wanted, call) : name ? cast(arg, name) : arg;
  });
  const count = parts.reduce((sum, part) => sum + part.type.scalars, 0);
  if (count === 1 && type.kind === 'vector')
    return pure(type, parts, (_, [value]) => new Array(type.count).fill(value));
  if (count !== type.scalars) throw new WgslError(`${count} scalars for ${typeName(type)}`, call);
  return pure(type, parts, <Scalar>(_: unknown, ...values: Scalar[][]) => values.flat() as Scalar[]);
}

/** The type that a constructor such as `vec3(…)` or `array(…)` takes from its arguments. */
function inferredType({ callee }: Call, args: Typed[]): WgslType | undefined {
  if (callee.template.length > 0) return undefined;
  if (callee.name === 'array' && args.length > 0) {
    return array(scalarOf(args[0].type) ? unify(args, callee).type : args[0].type, args.length);
  }
  const shape = shapeNamed(callee.name);
  if (!shape || shape.shorthand) return undefined;
  const name = args.length > 0 ? commonScalar(args, callee) : 'abstract-int';
  return shape.of(scalar(name === 'abstract-int' && callee.name.startsWith('mat') ? 'abstract-float' : name));
}

/** Generators write a large float as `f32(36028797018963970)`, where the digits that a double loses are lost anyway. */
function rounded(node: Expression): Expression {
  if (node.kind === 'unary' && node.op === '-') return { ...node, operand: rounded(node.operand) };
  return node.kind === 'literal' && node.value < 2 ** 63 ? { ...node, exact: true } : node;
}

function checkCall(scope: Scope, call: Call): Typed {
  const { callee } = call;
  const meaning = scope.lookUp(callee.name);
  const isToFloat = !meaning && callee.name === 'f32';
  const args = call.args.map((arg) => checkValue(scope, isToFloat ? rounded(arg) : arg));
  if (meaning?.kind === 'function') {
    if (args.length !== meaning.parameters.length) throw new WgslError('a wrong number of arguments', call);
    let outermost = scope;
    while (outermost.parent) outermost = outermost.parent;
    const types = meaning.parameters.map(({ type }) => resolveType(outermost, type));
    const type = meaning.result ? resolveType(outermost, meaning.result) : opaque('nothing');
    const converted = args.map((arg, at) => convert(arg, types[at], call));
    return { kind: 'call', type, callee: meaning, args: converted, span: call };
  }
  const type = (meaning ? undefined : inferredType(call, args)) ?? typeNamed(scope, callee);
  if (type) return construct(type, args, call);
  const builtin = BUILTINS.get(callee.name);
  if (builtin && args.length < leastArguments(callee.name)) throw new WgslError('too few arguments', call);
  if (builtin) return builtin(args, call);
  const [first] = callee.template;
  const given = first?.kind === 'name' ? typeNamed(scope, first) : undefined;
  if (callee.name === 'bitcast' && given && args.length === 1) return bitcast(given, args[0], call);
  const fixed = args.map(concrete);
  const result = intrinsicType(callee.name, fixed, given);
  if (!result) throw unknownFunction(call);
  return { kind: 'intrinsic', type: result, call, args: args.map((arg, at) => (at > 0 ? arg : fixed[0])) };
}

function checkBinary(scope: Scope, node: Binary): Typed {
  const { op } = node;
  const left = checkValue(scope, node.left);
  if (op !== '&&' && op !== '||') return binary(op, left, checkValue(scope, node.right), node);
  if (left.kind === 'constant') return Boolean(left.values[0]) === (op === '||') ? left : checkValue(scope, node.right);
  return {
    kind: 'short-circuit',
    type: left.type,
    op,
    left,
    right: checkValue(scope, node.right),
    rightSpan: node.right,
  };
}

/** The result may be a reference. */
export function checkExpression(scope: Scope, node: Expression): Typed {
  switch (node.kind) {
    case 'literal':
      return constant(scalar(node.type), [node.exact ? NARROW[node.type](node.value) : Number.NaN]);
    case 'name': {
      const meaning = scope.lookUp(node.name);
      if (meaning && meaning.kind !== 'type' && meaning.kind !== 'function') return meaning;
      throw new WgslError(`${node.name} is not ${meaning ? 'a value' : 'declared'}`, node);
    }
    case 'group':
      return checkExpression(scope, node.inner);
    case 'call':
      return writtenAs(node.callee.name, node, checkCall(scope, node));
    case 'binary':
      return checkBinary(scope, node);
    case 'index':
      return element(dereference(checkExpression(scope, node.base)), checkValue(scope, node.index), node, node.base);
    case 'member':
      return member(dereference(checkExpression(scope, node.base)), node.name, node, node.base);
    case 'unary': {
      if (node.op === '*') return dereference(checkValue(scope, node.operand));
      if (node.op !== '&') return unary(node.op, checkValue(scope, node.operand), node);
      const of = checkExpression(scope, node.operand);
      if (!of.space) throw new WgslError('the address of a value', node);
      return { kind: 'address', type: pointer(of.space, of.type), of };
    }
  }
}
