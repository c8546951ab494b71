// The built-in functions whose results depend on their arguments alone.

import { clamp, range } from '../../integers.js';
import { NARROW, OPERATORS, type ScalarFunction } from './arithmetic.js';
import { CODECS, narrowToHalf, widenHalf } from './bits.js';
import { BIT_FUNCTIONS, extractBits, FLOAT_FUNCTIONS, insertBits, NUMERIC_FUNCTIONS } from './scalar-builtins.js';
import { type Span, WgslError } from './syntax.js';
import type { Builtin, Typed } from './typed.js';
import { cast, commonScalar, componentwise, concrete, floating, pure, unify } from './typed.js';
import { type ScalarName, scalar, scalarOf, struct, vector, type WgslType, withScalar } from './types.js';
import { dot, VECTOR_BUILTINS } from './vector-builtins.js';

function mapped(operation: ScalarFunction, prepare = (arg: Typed) => arg): Builtin {
  return (given, span) => {
    const { name, type, args } = unify(given.map(prepare), span);
    const narrow = NARROW[name];
    return componentwise(type, args, (a, b, c, d) => narrow(operation(a, b, c, d)));
  };
}

/** Fields of equal width in a u32, the first lowest. */
function packer(count: number, from: ScalarName, encode: (value: number) => number): Builtin {
  const width = 32 / count;
  const field = (value: number, index: number) =>
    index < count ? (encode(value) & (2 ** width - 1)) << (index * width) : 0;
  const pack: ScalarFunction = (a, b, c, d) => (field(a, 0) | field(b, 1) | field(c, 2) | field(d, 3)) >>> 0;
  return ([arg]) => pure(scalar('u32'), [cast(arg, from)], (apply, values) => [apply(pack, ...values)]);
}

function unpacker(count: number, to: ScalarName, signed: boolean, decode = (field: number) => field): Builtin {
  const width = 32 / count;
  const fields = range(count).map((index) => (word: number) => decode(extractBits(signed, word, index * width, width)));
  return ([arg]) =>
    pure(vector(scalar(to), count), [cast(arg, 'u32')], (apply, [word]) => fields.map((field) => apply(field, word)));
}

function normalizedPacking(count: number, signed: boolean): [string, Builtin][] {
  const name = `pack${count}x${32 / count}${signed ? 's' : 'u'}norm`;
  const scale = 2 ** (32 / count - Number(signed)) - 1;
  return [
    [name, packer(count, 'f32', (value) => Math.floor(0.5 + scale * clamp(value, -Number(signed), 1)))],
    [`un${name}`, unpacker(count, 'f32', signed, (field) => Math.fround(Math.max(field / scale, -1)))],
  ];
}

function bytePacking(signed: boolean): [string, Builtin][] {
  const [letter, name, low] = signed ? (['I', 'i32', -128] as const) : (['U', 'u32', 0] as const);
  const unpack = unpacker(4, name, signed);
  return [
    [`pack4x${letter}8`, packer(4, name, (value) => value)],
    [`pack4x${letter}8Clamp`, packer(4, name, (value) => clamp(value, low, low + 255))],
    [`unpack4x${letter}8`, unpack],
    [`dot4${letter}8Packed`, ([a, b], span) => dot([unpack([a], span), unpack([b], span)], span)],
  ];
}

const select: Builtin = ([no, yes, condition], span) => {
  const { type, args } = unify([no, yes], span);
  const choices = condition.kind === 'constant' ? args : args.map(concrete);
  const result = withScalar(type, commonScalar(choices, span));
  return componentwise(result, [...choices, condition], (a, b, chosen) => (chosen ? b : a));
};

const reduction =
  (op: string): Builtin =>
  (args) =>
    pure(scalar('bool'), args, (apply, values) => [values.reduce((a, b) => apply(OPERATORS.bool[op], a, b))]);

const ldexp: Builtin = ([given, exponent], span) => {
  const value = exponent.kind === 'constant' ? floating(given) : concrete(floating(given));
  const narrow = NARROW[commonScalar([value], span)];
  return componentwise(value.type, [value, exponent], (x, power) => narrow(x * 2 ** power));
};

/** `frexp` and `modf` give a `fract` and one other member. */
function splitter(other: string, fract: ScalarFunction, rest: ScalarFunction): Builtin {
  return ([given]) => {
    const arg = concrete(floating(given));
    const members = [
      { name: 'fract', type: arg.type },
      { name: other, type: other === 'exp' ? withScalar(arg.type, 'i32') : arg.type },
    ];
    return pure(struct(`fract and ${other}`, members), [arg], (apply, values) =>
      [fract, rest].flatMap((part) => values.map((value) => apply(part, value))),
    );
  };
}

const exponentOf = (x: number) => (x === 0 || !Number.isFinite(x) ? 0 : Math.floor(Math.log2(Math.abs(x))) + 1);

function bitField(operation: (name: ScalarName) => ScalarFunction): Builtin {
  return (given, span) => {
    const { name, type, args } = unify(unify(given.slice(0, -2), span).args.map(concrete), span);
    return componentwise(type, [...args, ...given.slice(-2)], operation(name));
  };
}

const family = (functions: Map<string, ScalarFunction>, prepare?: (arg: Typed) => Typed) =>
  [...functions].map(([name, operation]): [string, Builtin] => [name, mapped(operation, prepare)]);

export const BUILTINS = new Map<string, Builtin>([
  ...family(FLOAT_FUNCTIONS, floating),
  ...family(NUMERIC_FUNCTIONS),
  ...family(BIT_FUNCTIONS, concrete),
  ...[true, false].flatMap(bytePacking),
  ...[true, false].flatMap((signed) => [4, 2].flatMap((count) => normalizedPacking(count, signed))),
  ['pack2x16float', packer(2, 'f32', narrowToHalf)],
  ['unpack2x16float', unpacker(2, 'f32', false, widenHalf)],
  ['extractBits', bitField((name) => (x, offset, count) => extractBits(name === 'i32', x, offset, count))],
  ['insertBits', bitField((name) => (x, bits, offset, count) => NARROW[name](insertBits(x, bits, offset, count)))],
  ...VECTOR_BUILTINS,
  ['all', reduction('&')],
  ['any', reduction('|')],
  ['frexp', splitter('exp', (x) => x / 2 ** exponentOf(x), exponentOf)],
  ['ldexp', ldexp],
  ['modf', splitter('whole', (x) => x - Math.trunc(x), Math.trunc)],
  ['select', select],
]);

/** Too few arguments would break a formula above. Any other wrong count is for the real compiler to report. */
export const leastArguments = (name: string): number =>
  /^(?:select|refract|faceForward)$|tBits$/.test(name) ? 3 : /^(?:ldexp|reflect|distance|dot|cross)/.test(name) ? 2 : 1;

export function bitcast(type: WgslType, given: Typed, span: Span): Typed {
  const to = scalarOf(type);
  const arg = to === 'u32' && scalarOf(given.type) === 'abstract-int' ? cast(given, to) : concrete(given);
  const from = commonScalar([arg], span);
  if (!to || type.size !== arg.type.size) throw new WgslError('a bitcast between types of different sizes', span);
  const [{ encode }, { decode }] = [CODECS[from], CODECS[to]];
  if (type.scalars === arg.type.scalars) return componentwise(type, [arg], (value) => decode(encode(value)));
  return pure(type, [arg], (apply, values) =>
    range(type.scalars).map((index) =>
      to === 'f16'
        ? apply((word) => decode(encode(word) >>> (16 * (index % 2))), values[index >> 1])
        : apply((low, high) => decode(encode(low) | (encode(high) << 16)), values[2 * index], values[2 * index + 1]),
    ),
  );
}
