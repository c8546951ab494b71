// The results that WGSL lets a driver give for a float operation, besides the usual one that the interpreter gives.
// Each is something that real drivers do, so a kernel that is wrong under one is wrong somewhere.

import { NARROW, type ScalarFunction } from '../../../src/wgsl/language/arithmetic.js';
import type { Span } from '../../../src/wgsl/language/syntax.js';
import type { ScalarName } from '../../../src/wgsl/language/types.js';

/** One operation of a shader on scalars, of which the argument or the result is a float. */
export interface FloatOperation {
  name: string;
  span: Span;
  from: ScalarName;
  to: ScalarName;
  usual: ScalarFunction;
}

/** Gives the other result, or undefined where the arguments leave no choice. */
export type Deviation = (usual: number, a: number, b: number, c: number, d: number) => number | undefined;

export interface Freedom {
  /** Undefined for an operation that it does not touch. */
  deviationOf(operation: FloatOperation): Deviation | undefined;
  /** The cause and its cure. `where` is such as "tanh on line 12". */
  explain(where: string, operation: FloatOperation): string;
  /** If present, a wrong result gives this warning and not a failure. */
  warning?: string;
  /** It changes the last bits of many right results, so it is too costly to look for the one line that matters. */
  commonplace?: boolean;
}

const unlessSame = (usual: number, other: number) => (other === usual || Object.is(other, usual) ? undefined : other);

/** Drivers build tanh, sinh and cosh from exp, which overflows a little past this. */
const hyperbolicLimit = (type: ScalarName) => (type === 'f16' ? 11 : 88);

const overflowingHyperbolics = (value: number): Freedom => ({
  deviationOf({ name, to }) {
    if (!['tanh', 'sinh', 'cosh'].includes(name)) return undefined;
    return (_, x) => (Math.abs(x) > hyperbolicLimit(to) ? value : undefined);
  },
  explain: (where, { name, to }) =>
    `${where} gets an argument past ±${hyperbolicLimit(to)}, where WGSL lets it give any value; here it gave ${value}. ` +
    `Clamp the argument, as in ${name}(clamp(x, -10.0, 10.0)).`,
});

const undefinedPowers = (value: number): Freedom => ({
  deviationOf({ name }) {
    if (name !== 'pow') return undefined;
    return (usual, x, y) => (x < 0 || (x === 0 && y <= 0) ? unlessSame(usual, value) : undefined);
  },
  explain: (where) =>
    `${where} gets a negative base, or 0 with an exponent that is not positive, where WGSL lets it give any value; ` +
    `here it gave ${value}. Multiply instead, as in x * x * x, or raise abs(x) and restore the sign.`,
});

const LEAST_NORMAL: Partial<Record<ScalarName, number>> = { f32: 2 ** -126, f16: 2 ** -14 };

const flushedSubnormals: Freedom = {
  commonplace: true,
  deviationOf({ name, from, to, usual: operate }) {
    // These only move bits.
    if (name === 'select' || name === 'bitcast') return undefined;
    const leastIn = LEAST_NORMAL[name === 'pack2x16float' ? 'f16' : from] ?? 0;
    const leastOut = LEAST_NORMAL[name === 'unpack2x16float' || name === 'quantizeToF16' ? 'f16' : to] ?? 0;
    const isTiny = (x: number, least: number) => x !== 0 && Math.abs(x) < least;
    const flush = (x: number, least: number) => (isTiny(x, least) ? 0 * x : x);
    return (usual, a, b, c, d) => {
      if (!(isTiny(a, leastIn) || isTiny(b, leastIn) || isTiny(c, leastIn) || isTiny(usual, leastOut)))
        return undefined;
      return unlessSame(usual, flush(operate(flush(a, leastIn), flush(b, leastIn), flush(c, leastIn), d), leastOut));
    };
  },
  explain: (where) =>
    `the result is right only if subnormal floats are kept, and WGSL lets a driver flush them to zero. The first was ` +
    `flushed by ${where}. Keep intermediate values normal: convert small codes as integers, and then scale them.`,
};

const unfusedFma: Freedom = {
  commonplace: true,
  deviationOf({ name, to }) {
    const round = NARROW[to];
    return name === 'fma' ? (usual, a, b, c) => unlessSame(usual, round(round(a * b) + c)) : undefined;
  },
  explain: (where) =>
    `the result is right only if fma rounds once, and WGSL lets a driver round the product too. The first to differ ` +
    `was ${where}. Subtract a large offset before multiplying, or work in a wider type.`,
};

const droppedNans: Freedom = {
  deviationOf({ name }) {
    const least = (x: number, y: number) => (x < y || Number.isNaN(y) ? x : y);
    const greatest = (x: number, y: number) => (x > y || Number.isNaN(y) ? x : y);
    const ignoringNans = new Map<string, ScalarFunction>([
      ['min', least],
      ['max', greatest],
      ['clamp', (x, low, high) => least(greatest(x, low), high)],
      ['saturate', (x) => least(greatest(x, 0), 1)],
    ]).get(name);
    return ignoringNans && ((usual, a, b, c, d) => unlessSame(usual, ignoringNans(a, b, c, d)));
  },
  explain: (where) =>
    `${where} gets a NaN, and most drivers then give the other argument. To keep the NaN, compare and select, as in ` +
    'select(x, 0.0, x < 0.0).',
};

const rewrittenNans: Freedom = {
  warning: 'nan-bits',
  deviationOf({ name, usual: operate }) {
    if (!['bitcast', 'pack2x16float', 'unpack2x16float'].includes(name)) return undefined;
    const rewrite = (x: number) => (Number.isNaN(x) ? Number.NaN : x);
    return (usual, a, b, c, d) => {
      if (!Number.isNaN(usual) && !Number.isNaN(a) && !Number.isNaN(b)) return undefined;
      const other = rewrite(operate(rewrite(a), rewrite(b), c, d));
      return other === usual ? undefined : other;
    };
  },
  explain: (where) =>
    `Integer bits pass through a float type at ${where}. Some GPUs rewrite the patterns that look like a NaN, and the ` +
    'result is then wrong. Declare the data as u32, and convert only the parts that are floats.',
};

export const FREEDOMS: readonly Freedom[] = [
  overflowingHyperbolics(Number.NaN),
  // A kernel that mends a NaN afterwards is still wrong.
  overflowingHyperbolics(0.5),
  undefinedPowers(Number.NaN),
  undefinedPowers(0.5),
  flushedSubnormals,
  unfusedFma,
  droppedNans,
  rewrittenNans,
];
