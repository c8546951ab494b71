// The reference for integer accumulators: 32-bit arithmetic that wraps, and BigInt where 32 bits are not enough.

import { UsageError } from '../../src/errors.js';
import { type BinaryFunction, type RoundingPolicy, type TaggedOp, tagged } from '../../src/kernel/ops/table.js';
import type { Expectation, Problem, Step } from '../model/problem.js';
import { FORMATS, roundIn, wrapIn } from './formats.js';
import { cellCount, scalarOf, sidesOf, spread } from './operands.js';

const BINARY: Readonly<Record<BinaryFunction, (acc: number, x: number) => number>> = {
  add: (acc, x) => acc + x,
  mul: Math.imul,
  min: Math.min,
  max: Math.max,
  sub: (acc, x) => acc - x,
  rsub: (acc, x) => x - acc,
};

/** Whether a value halfway between `floor` and `floor + 1` goes up. */
const TIE_GOES_UP: Readonly<Record<RoundingPolicy, (floor: bigint) => boolean>> = {
  zero: (floor) => floor < 0n,
  away: (floor) => floor >= 0n,
  'minus-inf': () => false,
  'plus-inf': () => true,
  even: (floor) => floor % 2n !== 0n,
  odd: (floor) => floor % 2n === 0n,
};

/** The low 32 bits of value / 2^shift, rounded to nearest. */
function divideRounded(value: bigint, shift: number, policy: RoundingPolicy): number {
  const floor = value >> BigInt(shift);
  const twiceRest = 2n * (value - (floor << BigInt(shift)));
  const divisor = 1n << BigInt(shift);
  const up = twiceRest > divisor || (twiceRest === divisor && TIE_GOES_UP[policy](floor));
  return Number(BigInt.asIntN(32, up ? floor + 1n : floor));
}

function requantize(acc: number, scale: number, policy: RoundingPolicy = 'even'): number {
  const scaled = Math.fround(Math.fround(acc) * Math.fround(scale));
  const floor = Math.floor(scaled);
  const rounded = scaled - floor === 0.5 ? floor + Number(TIE_GOES_UP[policy](BigInt(floor))) : Math.round(scaled);
  return Math.min(Math.max(rounded, FORMATS.i32.least), FORMATS.i32.greatest);
}

type CellwiseOp = Exclude<TaggedOp<string | number, string | number>, { kind: 'matmul' | 'store' }>;

export class IntegerReference {
  readonly value: Int32Array;
  readonly stored: Expectation[] = [];

  constructor(private readonly problem: Problem) {
    this.value = new Int32Array(cellCount(problem));
  }

  apply(step: Step): void {
    const op = tagged(step);
    if (op.kind === 'matmul') this.#multiply(op);
    else if (op.kind === 'store') this.#store(String(op.c));
    else {
      const next = this.#cellFunction(op);
      for (let cell = 0; cell < this.value.length; cell++) this.value[cell] = next(this.value[cell], cell);
    }
  }

  #cellFunction(step: CellwiseOp): (acc: number, cell: number) => number {
    const { problem } = this;
    const scalar = (operand: string | number) => scalarOf(problem, operand);
    switch (step.kind) {
      case 'clear':
        return () => 0;
      case 'load-tile': {
        const tile = spread(problem, 'matrix', step.tile);
        return (_, cell) => tile[cell];
      }
      case 'add-outer': {
        const rows = spread(problem, 'row', step.rows);
        const cols = spread(problem, 'col', step.cols);
        return (acc, cell) => acc + Math.imul(rows[cell], cols[cell]);
      }
      case 'add-unicast': {
        const d = spread(problem, 'matrix', step.d);
        return (acc, cell) => acc + Math.imul(scalar(step.scale ?? 1), d[cell]);
      }
      case 'q-scale':
        return (acc) => divideRounded(BigInt(acc) * BigInt(scalar(step.mult)), 31 + scalar(step.shift), step.policy);
      case 'shift-right':
        return (acc) => divideRounded(BigInt(acc), scalar(step.shift), step.policy);
      case 'shift-left':
        return (acc) => acc << scalar(step.shift);
      case 'leaky-relu':
        return (acc) => (acc > 0 ? acc : Math.imul(acc, scalar(step.x)));
      case 'binary':
      case 'requantize': {
        const x = spread(problem, step.per, step.x);
        if (step.kind === 'binary') return (acc, cell) => BINARY[step.fn](acc, x[cell]);
        return (acc, cell) => requantize(acc, x[cell], step.policy);
      }
      case 'activation':
        throw new UsageError(`${step.op} needs a float accumulator`);
    }
  }

  #multiply(step: Step & { op: 'matmul' }): void {
    const { batch, m, n } = this.problem;
    for (let index = 0; index < batch; index++) {
      const { k, a, b } = sidesOf(this.problem, step, index);
      const sums = this.value.subarray(index * m * n);
      for (let r = 0; r < m; r++) {
        for (let p = 0; p < k; p++) {
          const left = a[r * k + p];
          for (let c = 0; c < n; c++) sums[r * n + c] += Math.imul(left, b[p * n + c]);
        }
      }
    }
  }

  #store(operand: string): void {
    const format = FORMATS[this.problem.formula.operands[operand].type];
    const convert = format.integer ? wrapIn : roundIn;
    const value = new Float64Array(this.value).map((acc) => convert(format, acc));
    this.stored.push({ operand, value, low: value, high: value });
  }
}
