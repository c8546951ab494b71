// A tensor's values on the host, in logical row-major order.

import { UsageError } from '../errors.js';
import { Descriptor } from './descriptor.js';
import { type ElementType, type IntegerType, isInteger } from './element-type.js';
import { countOf, listed, type Nested, type NestedNumbers, sameLengths } from './lengths.js';

/** The array that holds every value of a type exactly. */
export type ValuesOf<T extends ElementType> = T extends 'f64'
  ? Float64Array
  : T extends IntegerType
    ? Int32Array
    : Float32Array;

type NestedData = number | readonly NestedData[];

/** Values in logical row-major order: flat, or nested by rank. */
export type TensorData = ArrayLike<number> | NestedData | HostTensor;

export class HostTensor<T extends ElementType = ElementType, R extends number = number> {
  /** Flat, in logical row-major order. */
  readonly values: ValuesOf<T>;
  #order?: Descriptor;

  /** `values` have been rounded to `type`. */
  constructor(
    readonly type: T,
    readonly lengths: readonly number[] & { readonly length: R },
    values: ArrayLike<number>,
  ) {
    const Values = type === 'f64' ? Float64Array : isInteger(type) ? Int32Array : Float32Array;
    this.values = new Values(values) as ValuesOf<T>;
  }

  at(...index: number[]): number {
    this.#order ??= Descriptor.packedRight('f64', this.lengths);
    return this.values[this.#order.offsetOf(index)];
  }

  // Naming the rank through `this` keeps a tensor of known rank assignable to one of any rank.
  nested<Rank extends number>(this: HostTensor<ElementType, Rank>): Nested<Rank> {
    let position = 0;
    const nest = (axis: number): NestedNumbers =>
      axis === this.lengths.length
        ? this.values[position++]
        : Array.from({ length: this.lengths[axis] }, () => nest(axis + 1));
    return nest(0) as Nested<Rank>;
  }

  toF32(): Float32Array {
    return new Float32Array(this.values);
  }

  /** True where the value is not zero. */
  toBooleans(): boolean[] {
    return Array.from(this.values, (value) => value !== 0);
  }
}

function flatten(data: unknown, lengths: readonly number[], what: string): number[] {
  const flat: number[] = [];
  const visit = (part: unknown, index: number[]) => {
    const length = lengths[index.length];
    if (length === undefined) {
      flat.push(part as number);
    } else if ((part as ArrayLike<unknown> | undefined)?.length === length) {
      for (let at = 0; at < length; at++) visit((part as ArrayLike<unknown>)[at], [...index, at]);
    } else {
      const where = index.length > 0 ? `its part at ${listed(index)}` : 'it';
      throw new UsageError(`${what} does not have the lengths ${listed(lengths)}: ${where} is no array of ${length}.`);
    }
  };
  visit(data, []);
  return flat;
}

/** `data` as one number for each element of `lengths`. Messages call it `what`. */
export function flatValues(data: TensorData, lengths: readonly number[], what = 'The data'): ArrayLike<number> {
  if (data instanceof HostTensor) {
    if (sameLengths(data.lengths, lengths)) return data.values;
    throw new UsageError(`${what} has the lengths ${listed(data.lengths)}, but ${listed(lengths)} are needed.`);
  }
  const given = (typeof data === 'number' ? [data] : data) as ArrayLike<unknown>;
  if (typeof given?.length !== 'number') throw new UsageError(`${what} must be an array of numbers, but got ${data}.`);
  const flat = typeof given[0] === 'object' && lengths.length > 1 ? flatten(given, lengths, what) : given;
  if (flat.length !== countOf(lengths)) {
    const message = `${what} has ${flat.length} values, but the lengths ${listed(lengths)} need ${countOf(lengths)}.`;
    throw new UsageError(message);
  }
  for (let position = 0; position < flat.length; position++) {
    if (typeof flat[position] !== 'number') {
      throw new UsageError(`${what} must hold numbers, but value ${position} is of type ${typeof flat[position]}.`);
    }
  }
  return flat as ArrayLike<number>;
}
