// A workgroup runs in lock step: each closure of a shader acts on all the invocations that reach it, its lanes.

import type { ScalarFunction } from '../../../src/wgsl/language/arithmetic.js';

/** Local invocation indices, ascending. */
export type Lanes = Int32Array;

/** One scalar for each invocation of the workgroup. */
export type Register = Float64Array;

/** One operation of a shader. If it can stop lanes, it returns the lanes that go on. */
export type Closure = ((lanes: Lanes) => Lanes) | ((lanes: Lanes) => void);

export const NO_LANES: Lanes = new Int32Array(0);

export function runClosures(closures: readonly Closure[], entering: Lanes): Lanes {
  let lanes = entering;
  for (let index = 0; index < closures.length && lanes.length > 0; index++) lanes = closures[index](lanes) ?? lanes;
  return lanes;
}

/** The lanes where the condition is true, and the others. */
export function split(lanes: Lanes, condition: Register): [Lanes, Lanes] {
  let count = 0;
  for (let index = 0; index < lanes.length; index++) count += condition[lanes[index]];
  if (count === lanes.length) return [lanes, NO_LANES];
  if (count === 0) return [NO_LANES, lanes];
  const sorted = new Int32Array(lanes.length);
  for (let index = 0, yes = 0, no = count; index < lanes.length; index++) {
    sorted[condition[lanes[index]] ? yes++ : no++] = lanes[index];
  }
  return [sorted.subarray(0, count), sorted.subarray(count)];
}

/** Merges the parts, which hold the lanes of `whole` that are still running. */
export function rejoin(whole: Lanes, parts: readonly Lanes[]): Lanes {
  const count = parts.reduce((sum, part) => sum + part.length, 0);
  if (count === whole.length) return whole;
  const joined = new Int32Array(count);
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined.sort();
}

export function copyClosure(from: readonly Register[], to: readonly Register[]): Closure {
  return (lanes) => {
    for (let index = 0; index < to.length; index++) {
      const source = from[index];
      const target = to[index];
      if (lanes.length === target.length) target.set(source);
      else for (let at = 0; at < lanes.length; at++) target[lanes[at]] = source[lanes[at]];
    }
  };
}

export function applyClosure(operation: ScalarFunction, out: Register, [a, b = a, c = a, d = a]: Register[]): Closure {
  return (lanes) => {
    for (let index = 0; index < lanes.length; index++) {
      const lane = lanes[index];
      out[lane] = operation(a[lane], b[lane], c[lane], d[lane]);
    }
  };
}
