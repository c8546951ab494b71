// Expressions once their types are known. Whatever can be worked out before a run is folded to a constant.

import { conversion, type ScalarFunction } from './arithmetic.js';
import { type Call, type FunctionDeclaration, type Span, WgslError } from './syntax.js';
import { isAbstract, type Member, type ScalarName, scalarOf, typeName, type WgslType, withScalar } from './types.js';

/** Applies a function to scalars: numbers when folding, and registers in a run. */
export type Apply<Scalar> = (operation: ScalarFunction, ...args: Scalar[]) => Scalar;

/** Computes the scalars of a result from those of each argument. */
export type Evaluator = <Scalar>(apply: Apply<Scalar>, ...args: Scalar[][]) => Scalar[];

export type Constant = { kind: 'constant'; type: WgslType; values: number[] };

/** A variable, a `let` or a parameter. Its identity tells it from others of the same name. */
export type Named = { kind: 'named'; type: WgslType; space?: string; name: string };

/** A call of a built-in function that needs memory or other invocations. */
export type Intrinsic = { kind: 'intrinsic'; type: WgslType; call: Call; args: Typed[] };

/** An operator or a function as the source spells it. */
export type Written = { name: string; span: Span };

/** A result that depends on its arguments alone. Only a conversion that is part of another operation is not `written`. */
export type Pure = { kind: 'pure'; type: WgslType; args: Typed[]; formula: Evaluator; written?: Written };

/** With a `space` it is a reference to a `type` in that address space, else a value. */
export type Typed = { space?: string } & (
  | Constant
  | Named
  | Pure
  | { kind: 'element'; type: WgslType; base: Typed; index: Typed; span: Span; baseSpan: Span }
  | { kind: 'member'; type: WgslType; base: Typed; member: Member }
  | { kind: 'load'; type: WgslType; from: Typed; span: Span }
  | { kind: 'address'; type: WgslType; of: Typed }
  | { kind: 'dereference'; type: WgslType; pointer: Typed }
  | { kind: 'short-circuit'; type: WgslType; op: string; left: Typed; right: Typed; rightSpan: Span }
  | { kind: 'call'; type: WgslType; callee: FunctionDeclaration; args: Typed[]; span: Span }
  | Intrinsic
);

export type Builtin = (args: Typed[], span: Span) => Typed;

const MAX_SCALARS = 2 ** 16;

export function checkValueSize(type: WgslType, span: Span): void {
  if (type.scalars > MAX_SCALARS) throw new WgslError(`a value of more than ${MAX_SCALARS} scalars`, span);
}

export const constant = (type: WgslType, values: number[]): Constant => ({ kind: 'constant', type, values });

const applyNow: Apply<number> = (operation, ...[a, b, c, d]) => operation(a, b, c, d);

const allConstant = (args: Typed[]): args is Constant[] => args.every((arg) => arg.kind === 'constant');

export function pure(type: WgslType, args: Typed[], formula: Evaluator): Typed {
  if (!allConstant(args)) return { kind: 'pure', type, args, formula };
  return constant(type, formula(applyNow, ...args.map((arg) => arg.values)));
}

export const writtenAs = (name: string, span: Span, value: Typed): Typed =>
  value.kind === 'pure' ? { ...value, written: { name, span } } : value;

/** A scalar argument goes with every component of the others. */
export function componentwise(type: WgslType, args: Typed[], operation: ScalarFunction): Typed {
  return pure(type, args, (apply, ...values) =>
    Array.from({ length: type.scalars }, (_, index) =>
      apply(operation, ...values.map((value) => value[index % value.length])),
    ),
  );
}

/** Converts every scalar, as a constructor does. */
export function cast(value: Typed, to: ScalarName): Typed {
  const from = scalarOf(value.type);
  return !from || from === to ? value : componentwise(withScalar(value.type, to), [value], conversion(from, to));
}

const concreteScalar = (name: ScalarName): ScalarName =>
  name === 'abstract-int' ? 'i32' : name === 'abstract-float' ? 'f32' : name;

export function concrete(value: Typed): Typed {
  const name = scalarOf(value.type);
  return name ? cast(value, concreteScalar(name)) : value;
}

/** For a function that takes only floats. */
export const floating = (value: Typed): Typed =>
  scalarOf(value.type) === 'abstract-int' ? cast(value, 'abstract-float') : value;

/** The conversion that WGSL makes unasked, from abstract numbers. */
export function convert(value: Typed, to: WgslType, span: Span): Typed {
  const name = scalarOf(to);
  const result = name && isAbstract(scalarOf(value.type)) ? cast(value, name) : value;
  if (typeName(result.type) === typeName(to)) return result;
  throw new WgslError(`${typeName(value.type)} where ${typeName(to)} is needed`, span);
}

/** The scalar type to which all of these convert. */
export function commonScalar(args: Typed[], span: Span): ScalarName {
  const names = args.map((arg) => scalarOf(arg.type));
  const fixed = new Set(names.filter((name) => !isAbstract(name)));
  const [name] = fixed.size > 0 ? fixed : [names.includes('abstract-float') ? ('abstract-float' as const) : names[0]];
  if (name && fixed.size <= 1) return name;
  throw new WgslError(`these types do not go together: ${args.map((arg) => typeName(arg.type)).join(', ')}`, span);
}

/** The arguments in their common scalar type, and the widest of their types. */
export function unify(args: Typed[], span: Span): { name: ScalarName; type: WgslType; args: Typed[] } {
  const name = commonScalar(args, span);
  const converted = args.map((arg) => cast(arg, name));
  const type = converted.map((arg) => arg.type).reduce((a, b) => (b.scalars > a.scalars ? b : a));
  return { name, type, args: converted };
}
