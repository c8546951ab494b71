// A large job with repeated lanes. Only a few lanes are drawn and go through the reference. The operands and the
// expectation then repeat them alike, so the kernel is staged and judged, in every cell, as on any other job.

import { UsageError } from '../../src/errors.js';
import type { OperandRole } from '../../src/kernel/ops/table.js';
import type { Random } from '../../src/tensor/random.js';
import { generateProblem } from '../cases/data/generate.js';
import { Repeats } from '../cases/repeats.js';
import type { Case } from '../model/case.js';
import { type Expectation, extentOf, type Formula, type Problem, rolesOf } from '../model/problem.js';
import type { Job } from '../model/subject.js';
import { type Values, valuesFor } from '../model/values.js';
import { withBlockTerms } from '../reference/block-terms.js';
import { expectByColumns, isUndecoded } from '../reference/columns.js';
import { expect } from '../reference/expect.js';
import { blocksOf } from './fused/stored-weights.js';

type DrawnSizes = Pick<Case, 'm' | 'n'>;

const ALONG_ROWS: readonly OperandRole[] = ['left', 'row', 'matrix'];
const ALONG_COLUMNS: readonly OperandRole[] = ['right', 'col', 'matrix'];

const unrepeated = (lanes: number) => new Repeats(lanes, lanes);

/** Fills `whole`, a row-major matrix, with the repeats of `drawn`. */
function widen<T extends Values>(drawn: Values, down: Repeats, across: Repeats, whole: T): T {
  for (let row = 0; row < down.drawn; row++) {
    const start = row * across.all;
    whole.set(drawn.subarray(row * across.drawn, (row + 1) * across.drawn), start);
    for (const { to, from, count } of across.runs.slice(1))
      whole.copyWithin(start + to, start + from, start + from + count);
  }
  for (const { to, from, count } of down.runs.slice(1))
    whole.copyWithin(to * across.all, from * across.all, (from + count) * across.all);
  return whole;
}

/** Exact data mostly fit, and a large matrix of bytes is the quickest to fill and to pack. */
const fitsByte = (value: number) => Object.is((value << 24) >> 24, value);

/** Blocks lie one lane after another. */
function widenBlocks(drawn: Uint8Array, lanes: Repeats): Uint8Array {
  const lane = unrepeated(drawn.length / lanes.drawn);
  return widen(drawn, lanes, lane, new Uint8Array(lanes.all * lane.all));
}

/** It is only staged, so an operand that lies in blocks has no values. */
function widenProblem(drawn: Problem, rows: Repeats, columns: Repeats): Problem {
  const { formula, k, batch, varied } = drawn;
  const whole: Problem = { m: rows.all, n: columns.all, k, batch, formula, varied, values: {}, blocks: {} };
  for (const [name, role] of rolesOf(formula)) {
    if (!Object.hasOwn(drawn.values, name)) continue;
    whole.values[name] = new Float64Array();
    if (name === 'b' && formula.storage) whole.buffers = { b: widenBlocks(blocksOf(drawn, name), columns) };
    else if (drawn.blocks[name]) whole.blocks[name] = widenBlocks(drawn.blocks[name], role === 'left' ? rows : columns);
    else {
      const [, height, width] = extentOf(role, formula.operands[name], drawn);
      const down = ALONG_ROWS.includes(role) ? rows : unrepeated(height);
      const across = ALONG_COLUMNS.includes(role) ? columns : unrepeated(width);
      const isBytes = drawn.values[name].every(fitsByte);
      const values = valuesFor(isBytes ? 'i8' : formula.operands[name].type, down.all * across.all);
      whole.values[name] = widen(drawn.values[name], down, across, values);
    }
  }
  return whole;
}

function widenExpectation({ operand, value, low, high, gap }: Expectation, rows: Repeats, columns: Repeats) {
  const cells = (drawn: Float64Array) => widen(drawn, rows, columns, new Float64Array(rows.all * columns.all));
  const values = cells(value);
  // On exact data an interval is its value alone, and needs no room of its own.
  const ends = (drawn: Float64Array) => (drawn.every((end, cell) => end === value[cell]) ? values : cells(drawn));
  const gaps = gap && { low: cells(gap.low), high: cells(gap.high) };
  return { operand, value: values, low: ends(low), high: ends(high), gap: gaps };
}

/** The sizes that the trait `period` draws, if the case is larger. With a prime, no tile sees the numbers of the next. */
export function periodOf({ m, n, traits }: Case): DrawnSizes | undefined {
  if (traits.period === undefined) return undefined;
  const period = Number(traits.period);
  if (!Number.isInteger(period) || period < 1) throw new UsageError('period is a whole number above 0');
  return Math.max(m, n) > period ? { m: Math.min(m, period), n: Math.min(n, period) } : undefined;
}

/** `random` rotates the repeats. */
export function repeatedJob(formula: Formula, testCase: Case, seed: number, sizes: DrawnSizes, random?: Random): Job {
  const drawn = generateProblem(formula, { ...testCase, ...sizes }, seed);
  const [rows, columns] = [new Repeats(drawn.m, testCase.m, random), new Repeats(drawn.n, testCase.n, random)];
  const expected = isUndecoded(drawn) ? expectByColumns(drawn) : expect(withBlockTerms(drawn));
  return {
    testCase,
    problem: widenProblem(drawn, rows, columns),
    expected: expected.map((store) => widenExpectation(store, rows, columns)),
  };
}
