// What quantization adds to the bound of a product: the terms of decoded operands, and a kernel's own rounding of A.
// docs/bound.md says why it is sound.

import { decodedSides, fieldsOfSide } from '../../src/manifest/fields/storage.js';
import { extentOf, LANE_FACTS, type Problem, type Step, type Terms } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { emptyLanes } from './decode.js';
import { FORMATS, lowestBit } from './formats.js';
import { sidesOf } from './operands.js';
import { addQuantizingError } from './quantized.js';

type Matmul = Step & { op: 'matmul' };

/** For each cell of one matrix. */
export interface StoredProduct {
  /** By how much Σ|terms| exceeds the Σ|a·b| of the operands' values. */
  excess: Float64Array;
  /** A power of two that divides every term. */
  quantum: Float64Array;
  /** How far below and above its value the cell may lie, apart from the rounding of the sum. */
  below: Float64Array;
  above: Float64Array;
}

/** The roundings of a step of quantizing: the step itself, the quotient, and the product with the step. */
const QUANTIZING_ROUNDINGS = 3;

/** A diagnosis may have replaced an operand with one of another size, to which its terms do not belong. */
function termsOf({ terms, values }: Problem, name: string | number): Terms | undefined {
  const own = terms?.[name];
  return own && (own.magnitudes ?? values[name]).length === values[name].length ? own : undefined;
}

export const isStoredProduct = (problem: Problem, { a, b }: Matmul): boolean =>
  Boolean(termsOf(problem, a) || termsOf(problem, b) || problem.formula.operands[a].quantized);

/** The roundings that one term can pass through, to be counted in place of k. */
export function storedSteps(problem: Problem, step: Matmul, k: number): number {
  const [left, right] = [termsOf(problem, step.a), termsOf(problem, step.b)];
  const quantizing = problem.formula.operands[step.a].quantized ? QUANTIZING_ROUNDINGS : 0;
  return k * (left?.count ?? 1) * (right?.count ?? 1) + (left?.roundings ?? 0) + (right?.roundings ?? 0) + quantizing;
}

/** The factor by which roundings outside the accumulator's type can magnify a term: 1 if there are none. */
export function storedNarrowing(problem: Problem, step: Matmul): number {
  const { formula, fieldErrors = {} } = problem;
  const { storage } = formula;
  // A rounded field that an operand is decoded from is exact as it stands. Any other stands in for some of the terms.
  const decodedFrom = storage ? decodedSides(storage).flatMap((side) => fieldsOfSide(storage, side)) : [];
  let factor = 1;
  for (const [name, error] of Object.entries(fieldErrors))
    if (!decodedFrom.includes(name)) factor *= 1 + Math.min(error, 1);
  for (const name of [step.a, step.b]) {
    const [terms, { precision }] = [termsOf(problem, name), formula.operands[name]];
    if (!terms || !precision || terms.span < 2 ** FORMATS[precision].precision) continue;
    const roundoff = (formula.backend === 'wgsl' ? 2 : 1) * 2 ** -FORMATS[precision].precision;
    factor *= (1 + roundoff) ** (terms.roundings + terms.count - 1);
  }
  return factor;
}

interface Factors {
  /** In the order of the operand's values. */
  magnitudes: Values;
  fact(name: (typeof LANE_FACTS)[number], lane: number): number;
  /** The greatest magnitude in each lane. */
  largest: Float64Array;
  /** For each lane, the sum over k of how far its values may be off before they are multiplied. */
  doubt: Float64Array;
}

function factorsOf(
  problem: Problem,
  name: string | number,
  role: 'left' | 'right',
  values: Values,
  index: number,
): Factors {
  const { formula } = problem;
  const rule = formula.operands[name];
  const [copies, rows, cols] = extentOf(role, rule, problem);
  const [count, k] = role === 'left' ? [rows, cols] : [cols, rows];
  const [copy, terms] = [index % copies, termsOf(problem, name)];
  const magnitudes =
    terms?.magnitudes?.subarray(copy * values.length, (copy + 1) * values.length) ?? values.map(Math.abs);
  const lanes = terms?.lanes.subarray(copy * count * LANE_FACTS.length) ?? emptyLanes(count);
  const place = (fact: (typeof LANE_FACTS)[number], lane: number) =>
    lane * LANE_FACTS.length + LANE_FACTS.indexOf(fact);
  const largest = new Float64Array(count);
  const finest = new Float64Array(count).fill(Infinity);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let col = 0; col < cols; col++, at++) {
      const lane = role === 'left' ? row : col;
      const magnitude = Math.abs(magnitudes[at]);
      if (magnitude > largest[lane]) largest[lane] = magnitude;
      if (!terms) finest[lane] = Math.min(finest[lane], lowestBit(values[at]));
    }
  }
  for (let lane = 0; lane < count && !terms; lane++) {
    lanes[place('quantum', lane)] = finest[lane];
    lanes[place('floor', lane)] = Math.min(1, finest[lane]);
    lanes[place('ceiling', lane)] = Math.max(1, largest[lane]);
  }
  const fact = (which: (typeof LANE_FACTS)[number], lane: number) => lanes[place(which, lane)];
  const narrow = terms && rule.precision && FORMATS[rule.precision];
  // Where the flushed values are known, subnormals.ts allows for each term by itself.
  const doubt = largest.map((_, lane) => {
    const flushed = formula.backend === 'wgsl' && !terms?.flushed ? fact('subnormal', lane) : 0;
    if (!narrow || fact('floor', lane) >= narrow.smallestNormal) return flushed;
    return flushed + k * (terms.roundings + terms.count) * fact('ceiling', lane) * narrow.smallestNormal;
  });
  return { magnitudes, fact, largest, doubt };
}

/** For the matrix `index` of the batch. */
export function storedProduct(problem: Problem, step: Matmul, index: number): StoredProduct {
  const { m, n, formula } = problem;
  const { k, a, b } = sidesOf(problem, step, index);
  const [left, right] = [factorsOf(problem, step.a, 'left', a, index), factorsOf(problem, step.b, 'right', b, index)];
  const [excess, quantum, below] = [new Float64Array(m * n), new Float64Array(m * n), new Float64Array(m * n)];
  const expands = [step.a, step.b].some((name) => termsOf(problem, name)?.magnitudes);
  const ofRight = right.magnitudes;
  for (let r = 0; r < m && expands; r++) {
    for (let p = 0; p < k; p++) {
      const whole = Math.abs(left.magnitudes[r * k + p]);
      const own = Math.abs(a[r * k + p]);
      for (let c = 0; c < n; c++)
        excess[r * n + c] += whole * Math.abs(ofRight[p * n + c]) - own * Math.abs(b[p * n + c]);
    }
  }
  const acc = FORMATS[formula.acc];
  // wasm underflows gradually, and WGSL may flush.
  const lost = acc.smallestNormal * (formula.backend === 'wgsl' ? 1 : 2 ** (1 - acc.precision));
  const steps = storedSteps(problem, step, k);
  for (let r = 0; r < m; r++) {
    for (let c = 0; c < n; c++) {
      const both = (fact: (typeof LANE_FACTS)[number]) => left.fact(fact, r) * right.fact(fact, c);
      const underflow = both('floor') < acc.smallestNormal ? 2 * steps * lost * both('ceiling') : 0;
      quantum[r * n + c] = both('quantum');
      below[r * n + c] = underflow + left.doubt[r] * right.largest[c] + left.largest[r] * right.doubt[c];
    }
  }
  const product = { excess, quantum, below, above: below.slice() };
  const { quantized } = formula.operands[step.a];
  if (quantized) addQuantizingError(product, { ...problem, k }, quantized === 'row' ? k : quantized, a, b, ofRight);
  return product;
}
