// The reference for float accumulators: a naive loop in double precision, and each cell's interval of right answers.
//
// Between two non-linear ops a cell is one sum, which a kernel may take in any order, fused or not, with its scalings
// distributed or not. So rounding is charged once for the whole sum, when a non-linear op or a store needs it:
// 1. Linear ops update each cell's ideal value, its Σ|terms|, and a power of two that divides all its terms. `Rounding`
//    (rounding.ts) counts the r roundings that any one term can pass through.
// 2. Settling the sum gives an error of ((1 + u)^r − 1)·Σ|terms|, for the unit roundoff u, plus a little for underflow.
//    The error is 0 where Σ|terms| over that power of two fits the significand, since then no order of adding rounds.
// 3. A non-linear op maps the interval through its function, adds its own error, and starts the next sum.
// 4. A store rounds both ends of the interval to the output's type.
//
// Invariants:
// - Each interval holds the ideal value, and the result of every right kernel.
// - A cell's bound comes from its own terms, so a large cell never excuses an error in a small one.
// - Once a sum may have overflowed, the cell accepts anything until it is cleared or loaded.
// - No arithmetic here is shared with a kernel.

import { UsageError } from '../../src/errors.js';
import { type Activation, type BinaryFunction, type OperandRole, tagged } from '../../src/kernel/ops/table.js';
import type { Expectation, Problem, Step } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { ACTIVATION_ERROR, activationRange, CURVES } from './activations.js';
import { FORMATS, finestBit, lowestBit, roundIn } from './formats.js';
import { cellCount, columnsOf, largestMagnitude, scalarOf, sidesOf, spread } from './operands.js';
import { narrowingOf, overflowed, Rounding, storedRange } from './rounding.js';
import { isStoredProduct, type StoredProduct, storedNarrowing, storedProduct, storedSteps } from './stored-product.js';
import { Doubts } from './subnormals.js';

type Operand = string | number;

/** B is read through a copy of its columns, this many elements at a time. */
const MOST_COPIED = 2 ** 16;

function clampCells(cells: Float64Array, fn: 'min' | 'max', limits: Float64Array): void {
  for (let cell = 0; cell < cells.length; cell++)
    cells[cell] = fn === 'min' ? Math.min(cells[cell], limits[cell]) : Math.max(cells[cell], limits[cell]);
}

export class FloatReference {
  readonly value: Float64Array;
  readonly stored: Expectation[] = [];
  readonly doubts?: Doubts;
  /** How far below and above `value` the roundings before the current sum may have left the cell. */
  readonly #below: Float64Array;
  readonly #above: Float64Array;
  /** Σ|terms| of the current sum. */
  readonly #magnitude: Float64Array;
  /** A power of two that divides every term of the current sum. */
  readonly #quantum: Float64Array;
  #rounding: Rounding;

  /** Without `doubting`, a subnormal is read as itself. */
  constructor(
    private readonly problem: Problem,
    doubting = true,
  ) {
    const cells = () => new Float64Array(cellCount(problem));
    this.value = cells();
    this.#below = cells();
    this.#above = cells();
    if (doubting) this.doubts = new Doubts(problem, this.#below, this.#above);
    this.#magnitude = cells();
    this.#quantum = cells().fill(Infinity);
    this.#rounding = new Rounding(problem.formula, 0);
  }

  apply(step: Step): void {
    const op = tagged(step);
    switch (op.kind) {
      case 'matmul':
        this.#multiply(op);
        break;
      case 'store':
        this.#store(String(op.c));
        break;
      case 'clear':
        this.#clear();
        break;
      case 'load-tile':
        this.#clear();
        this.#add(this.#read('matrix', op.tile));
        break;
      case 'add-outer': {
        const [rows, cols] = [this.#read('row', op.rows), this.#read('col', op.cols)];
        this.#add(rows, cols);
        this.doubts?.inOperand('row', op.rows, cols);
        this.doubts?.inOperand('col', op.cols, rows);
        break;
      }
      case 'add-unicast': {
        const scale = this.#read('scalar', op.scale ?? 1);
        if (scale[0] === 0) break;
        this.#add(this.#read('matrix', op.d), scale);
        this.doubts?.inOperand('matrix', op.d, scale);
        break;
      }
      case 'leaky-relu':
        this.#leak(op.x);
        break;
      case 'activation':
        this.#activate(op.fn);
        break;
      case 'binary':
        this.#combine(op.fn, op.per, op.x);
        break;
      default:
        op.kind satisfies 'requantize' | 'q-scale' | 'shift-right' | 'shift-left';
        throw new UsageError(`${op.op} needs an integer accumulator`);
    }
  }

  #combine(fn: BinaryFunction, role: OperandRole, x: Operand): void {
    const actions: Record<BinaryFunction, () => void> = {
      add: () => this.#add(this.#read(role, x)),
      sub: () => this.#add(this.#read(role, x).map((term) => -term)),
      rsub: () => {
        this.#scale(this.#read('scalar', -1));
        actions.add();
      },
      mul: () => this.#scale(this.#read(role, x)),
      min: () => this.#clamp('min', role, x),
      max: () => this.#clamp('max', role, x),
    };
    const before = fn === 'mul' && this.doubts?.readingsOf(x) ? this.value.slice() : undefined;
    actions[fn]();
    if (fn !== 'min' && fn !== 'max') this.doubts?.inOperand(role, x, before ?? (fn === 'sub' ? -1 : 1));
  }

  #read(role: OperandRole, operand: Operand): Float64Array {
    this.#rounding.narrow(narrowingOf(this.problem, operand));
    return spread(this.problem, role, operand);
  }

  #multiply(step: Step & { op: 'matmul' }): void {
    const { batch, m, n, formula } = this.problem;
    const isStored = isStoredProduct(this.problem, step);
    for (let index = 0; index < batch; index++) {
      const { k, a, b } = sidesOf(this.problem, step, index);
      const first = index * m * n;
      const width = Math.max(1, Math.floor(MOST_COPIED / Math.max(1, k)));
      for (let from = 0; from < n; from += width) {
        const count = Math.min(width, n - from);
        this.#addProducts(first + from, a, columnsOf(b, k, n, from, count), k, count);
      }
      if (isStored) this.#widen(first, storedProduct(this.problem, step, index));
    }
    const k = formula.operands[step.a].depth ?? this.problem.k;
    this.#rounding.multiply(isStored ? storedSteps(this.problem, step, k) : k);
    this.#rounding.magnify(storedNarrowing(this.problem, step));
    this.#rounding.narrow(narrowingOf(this.problem, step.a));
    this.#rounding.narrow(narrowingOf(this.problem, step.b));
    this.doubts?.inProduct(step);
  }

  /** Adds every row of A times `count` columns of B to the cells from `first` on. */
  #addProducts(first: number, a: Values, columns: Float64Array, k: number, count: number): void {
    const { m, n } = this.problem;
    const [sums, magnitudes] = [this.value, this.#magnitude];
    const ofColumn = new Float64Array(count);
    for (let c = 0; c < count; c++) ofColumn[c] = finestBit(columns, c * k, (c + 1) * k);
    for (let r = 0; r < m; r++) {
      const ofRow = finestBit(a, r * k, (r + 1) * k);
      for (let c = 0, cell = first + r * n; c < count; c++, cell++) {
        let sum = sums[cell];
        let magnitude = magnitudes[cell];
        for (let p = 0; p < k; p++) {
          const product = a[r * k + p] * columns[c * k + p];
          sum += product;
          magnitude += Math.abs(product);
        }
        sums[cell] = sum;
        magnitudes[cell] = magnitude;
        this.#divideBy(cell, ofRow * ofColumn[c]);
      }
    }
  }

  #widen(first: number, { excess, quantum, below, above }: StoredProduct): void {
    for (let cell = 0; cell < excess.length; cell++) {
      this.#magnitude[first + cell] += excess[cell];
      this.#below[first + cell] += below[cell];
      this.#above[first + cell] += above[cell];
      this.#divideBy(first + cell, quantum[cell]);
    }
  }

  #divideBy(cell: number, quantum: number): void {
    if (quantum < this.#quantum[cell]) this.#quantum[cell] = quantum;
  }

  #add(terms: Float64Array, factors?: Float64Array): void {
    for (let cell = 0; cell < terms.length; cell++) {
      const factor = factors ? factors[cell] : 1;
      this.value[cell] += terms[cell] * factor;
      this.#magnitude[cell] += Math.abs(terms[cell] * factor);
      this.#divideBy(cell, lowestBit(terms[cell]) * lowestBit(factor));
    }
    this.#rounding.add();
  }

  #scale(factors: Float64Array): void {
    for (let cell = 0; cell < factors.length; cell++) {
      const factor = factors[cell];
      const size = Math.abs(factor);
      const below = this.#below[cell] * size;
      const above = this.#above[cell] * size;
      this.value[cell] *= factor;
      this.#below[cell] = factor < 0 ? above : below;
      this.#above[cell] = factor < 0 ? below : above;
      this.#magnitude[cell] *= size;
      this.#quantum[cell] *= lowestBit(factor);
    }
    this.#rounding.scale(largestMagnitude(factors));
  }

  /** Each cell's interval, with the current sum's rounding charged. A sum that may overflow can give anything. */
  #settle(): [low: Float64Array, high: Float64Array] {
    const errorOf = this.#rounding.bound();
    const low = new Float64Array(this.value.length);
    const high = new Float64Array(this.value.length);
    for (let cell = 0; cell < low.length; cell++) {
      const certain = this.#below[cell] === 0 && this.#above[cell] === 0;
      const error = errorOf(this.#magnitude[cell], certain ? this.#quantum[cell] : 0);
      low[cell] = this.value[cell] - this.#below[cell] - error;
      high[cell] = this.value[cell] + this.#above[cell] + error;
    }
    return [low, high];
  }

  /** Ends the current sum with a non-linear op, which works in place. Its result is the first term of the next. */
  #bend(map: (values: Float64Array, lows: Float64Array, highs: Float64Array) => void): void {
    const [lows, highs] = this.#settle();
    // After an overflow the cell may be NaN, which no op brings back within bounds.
    const lost = new Uint8Array(lows.length);
    for (let cell = 0; cell < lows.length; cell++) if (!Number.isFinite(highs[cell] - lows[cell])) lost[cell] = 1;
    map(this.value, lows, highs);
    for (let cell = 0; cell < lows.length; cell++) {
      const low = lost[cell] ? -Infinity : lows[cell];
      const high = lost[cell] ? Infinity : highs[cell];
      const value = this.value[cell];
      this.#below[cell] = Math.max(0, value - low);
      this.#above[cell] = Math.max(0, high - value);
      this.#magnitude[cell] = Math.max(-low, high);
      this.#quantum[cell] = lowestBit(value);
    }
    this.#rounding = new Rounding(this.problem.formula, 1);
  }

  #curve(ideal: (acc: number) => number, range: (low: number, high: number) => [number, number]): void {
    this.#bend((values, lows, highs) => {
      for (let cell = 0; cell < values.length; cell++) {
        values[cell] = ideal(values[cell]);
        [lows[cell], highs[cell]] = range(lows[cell], highs[cell]);
      }
    });
  }

  #clamp(fn: 'min' | 'max', role: OperandRole, operand: Operand): void {
    const limits = spread(this.problem, role, operand);
    const format = narrowingOf(this.problem, operand);
    const rounded = (round: typeof Math.floor) => (format ? limits.map((x) => roundIn(format, x, round)) : limits);
    this.#bend((values, lows, highs) => {
      clampCells(values, fn, limits);
      clampCells(lows, fn, rounded(Math.floor));
      clampCells(highs, fn, rounded(Math.ceil));
    });
  }

  #leak(operand: Operand): void {
    const slope = scalarOf(this.problem, operand);
    const product = new Rounding(this.problem.formula, 1);
    product.scale(Math.abs(slope));
    product.narrow(narrowingOf(this.problem, operand));
    const errorOf = product.bound();
    const leak = (acc: number) => (acc > 0 ? acc : slope * acc);
    this.#curve(leak, (low, high) => {
      const ends = low < 0 && high > 0 ? [leak(low), 0, high] : [leak(low), leak(high)];
      const error = low >= 0 ? 0 : errorOf(Math.abs(slope * low), low === high ? lowestBit(slope) * lowestBit(low) : 0);
      return [Math.min(...ends) - error, Math.max(...ends) + error];
    });
  }

  #activate(name: Activation): void {
    const { acc, activationError = ACTIVATION_ERROR } = this.problem.formula;
    const error = Math.max(activationError, 8 * 2 ** -FORMATS[acc].precision);
    this.#curve(CURVES[name].at, (low, high) => activationRange(name, low, high, error));
  }

  #clear(): void {
    for (const cells of [this.value, this.#below, this.#above, this.#magnitude]) cells.fill(0);
    this.#quantum.fill(Infinity);
    this.#rounding = new Rounding(this.problem.formula, 0);
  }

  #store(operand: string): void {
    const { formula } = this.problem;
    const { type } = formula.operands[operand];
    const format = FORMATS[type];
    if (format.integer) throw new UsageError(`a float accumulator cannot be stored as ${type}`);
    const [low, high] = this.#settle();
    storedRange(formula, type, low, high);
    const value = new Float64Array(low.length);
    for (let cell = 0; cell < value.length; cell++) value[cell] = overflowed(format, roundIn(format, this.value[cell]));
    this.stored.push({ operand, value, low, high });
  }
}
