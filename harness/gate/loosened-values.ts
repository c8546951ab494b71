// The loosenings of values that depend on the case: a heap, the numbers that vary, and stored fields.

import { AXES, nearestSize } from '../../src/kernel/sizes.js';
import { callOf, probeCalls, scopeOf } from '../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../src/manifest/direct/kernel.js';
import type { Value } from '../../src/manifest/expression.js';
import { integerRangeOf, isFloatField } from '../../src/manifest/fields/field-type.js';
import type { StoredField } from '../../src/manifest/fields/storage.js';
import { orElse } from '../or-else.js';

export type Change = [key: string, before: unknown, after: unknown, looser: boolean];

const LONG = 4096;

/** Two expressions are compared by their values: on small calls, and with each axis long and then all. */
function exceeds(left: [DirectSpec, Value], right: [DirectSpec, Value]): boolean {
  const [spec] = left;
  const [smallest, ...small] = probeCalls(spec);
  const large = [...AXES.map((axis) => [axis]), AXES].map((axes) => {
    const long = axes.map((axis) => [axis, nearestSize(spec.shape[axis], LONG)]);
    return callOf(spec, { ...smallest.sizes, ...Object.fromEntries(long) }, (name) => smallest.scalars[name]);
  });
  return [smallest, ...small, ...large].some((call) => {
    const evaluated = ([owner, value]: [DirectSpec, Value]) => scopeOf(owner, call).evaluate(value);
    // One that uses a name which the other manifest lacks cannot be compared, and is then worth a look.
    return orElse(() => evaluated(left) > evaluated(right), left[1] !== right[1]);
  });
}

export function heapChange(before: DirectSpec, after: DirectSpec): Change {
  const [was, is] = [before.contract.heap, after.contract.heap];
  return ['contract.heap', was, is, is !== undefined && (was === undefined || exceeds([after, is], [before, was]))];
}

export function varyChanges({ vary: before }: DirectSpec, { vary: after }: DirectSpec): Change[] {
  return Object.keys({ ...before, ...after }).map((name) => {
    const [was, is] = [before, after].map((vary) => (Object.hasOwn(vary, name) ? vary[name] : undefined));
    return [`vary.${name}`, was, is, !was || was.some((value) => !is?.includes(value))];
  });
}

const rangeOf = ({ range, type }: StoredField): readonly [Value, Value] =>
  range ?? (isFloatField(type) ? [-Infinity, Infinity] : integerRangeOf(type));

export function storageChanges(before: DirectSpec, after: DirectSpec): Change[] {
  const fields = Object.entries(after.storage?.fields ?? {}).flatMap(([name, is]): Change[] => {
    const was = before.storage?.fields[name];
    if (!was) return [[`the range of ${name}`, undefined, is.range, is.range !== undefined]];
    const [[wasLeast, wasGreatest], [least, greatest]] = [rangeOf(was), rangeOf(is)];
    const shrunk = exceeds([after, least], [before, wasLeast]) || exceeds([before, wasGreatest], [after, greatest]);
    const fixed = is.values ?? is.is;
    return [
      [`the range of ${name}`, was.range, is.range, shrunk && is.range !== undefined],
      [`the type of ${name}`, was.type, is.type, shrunk && is.range === undefined],
      [`the value of ${name}`, 'drawn', fixed, fixed !== undefined && !was.values && !was.is],
    ];
  });
  const buffers = Object.entries(after.storage?.buffers ?? {}).flatMap(([name, is]): Change[] => {
    const was = before.storage?.buffers[name];
    // An operand that lies in blocks has its own entry for its alignment.
    const stricter = !!was && is.align > was.align && !after.operands[name]?.block;
    return [
      [`contract.align of ${name}`, was?.align, is.align, stricter],
      [`buffers.${name}.fill`, was?.fill, is.fill, is.fill !== undefined && was?.fill === undefined],
    ];
  });
  return [...fields, ...buffers];
}
