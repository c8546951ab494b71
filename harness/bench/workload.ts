// The operands of a timed product, in two sets that share the weights, and the check of what comes out.

import { encode } from '../../src/tensor/codec.js';
import {
  blockLengthOf,
  bytesFor,
  ELEMENT_TYPES,
  type ElementType,
  isBlock,
  isInteger,
} from '../../src/tensor/element-type.js';
import { createRandom } from '../../src/tensor/random.js';
import { generateProblem } from '../cases/data/generate.js';
import { lanesToDraw, Repeats, type Run } from '../cases/repeats.js';
import { allSettings, directSpecOf, sizeTraits, takesSizes } from '../cases/settings.js';
import { judgeObservation } from '../judge/judge.js';
import type { Case } from '../model/case.js';
import type { Formula, Problem, Step } from '../model/problem.js';
import { clearsAll } from '../reference/checksums.js';
import { bufferSizes, callFor } from '../subjects/direct/traits.js';
import { blocksOf, withStoredWeights } from '../subjects/fused/stored-weights.js';
import type { Entry } from './comparison.js';
import { INPUT_SETS, type InputSet } from './measure.js';

export const BIAS_AND_CLAMP = [
  { op: 'col-add', x: 'bias' },
  { op: 'scalar-max', x: 0 },
  { op: 'scalar-min', x: 1024 },
] as const satisfies Step[];

/** A kernel with `vary` runs under the first setting that takes the shape. */
export function benchCase({ shape: { m, n, k }, candidate }: Entry): Case {
  const settings = candidate.kind === 'kernel' ? allSettings(candidate.kernel) : [];
  const setting = settings.find((one) => takesSizes(one, { m, n, k, batch: 1 }));
  return { suite: 'matmul', m, n, k, traits: sizeTraits(1, setting?.varied) };
}

/** The bytes that one call must read and write. Fields count as they are stored. */
export function bytesMoved(entry: Entry): number {
  const { shape, types, candidate } = entry;
  const spec = candidate.kind === 'kernel' ? directSpecOf(candidate.kernel) : undefined;
  if (spec?.storage)
    return [...bufferSizes(spec, callFor(spec, benchCase(entry))).values()].reduce((sum, bytes) => sum + bytes);
  return (
    bytesFor(types.a, shape.m * shape.k) + bytesFor(types.b, shape.k * shape.n) + bytesFor(types.acc, shape.m * shape.n)
  );
}

function formulaOf({ backend, types: { a, b, acc }, part, biasClamp, candidate }: Entry): Formula {
  const epilogue = biasClamp || part === 'bias-clamp' ? BIAS_AND_CLAMP : [];
  const { precision } = candidate.kind === 'kernel' ? candidate.kernel : candidate.kind === 'auto' ? candidate : {};
  const left = { type: a, quantized: precision?.a === 'q8_0' && isBlock(b) ? blockLengthOf('q8_0') : undefined };
  const formula: Formula = {
    backend,
    acc,
    steps: [{ op: 'matmul', a: 'a', b: 'b' }, ...epilogue, { op: 'store', c: 'c' }],
    operands: { a: left, b: { type: b }, c: { type: acc }, ...(epilogue.length > 0 && { bias: { type: acc } }) },
  };
  return withStoredWeights(formula, b);
}

export type Write = (byteOffset: number, bytes: Uint8Array) => void;

const spanOf = ({ to, count }: Run) => `${to} to ${to + count - 1}`;

export class Workload {
  /** Of the drawn rows and columns alone. */
  readonly problems: readonly Problem[];
  readonly rows: Repeats;
  readonly columns: Repeats;
  readonly weightType: ElementType;
  readonly #testCase: Case;
  /** For each set of inputs, an output of the drawn lanes that has been found right. */
  readonly #rightOutputs: Float64Array[] = [];

  static keyOf = (entry: Entry): string => JSON.stringify([formulaOf(entry), benchCase(entry)]);

  constructor(
    entry: Entry,
    private readonly seed: number,
  ) {
    const [formula, { m, n, k }, { a, b }] = [formulaOf(entry), entry.shape, entry.types];
    this.weightType = b;
    const random = createRandom(seed, 'repeats');
    const repeats = (lanes: number, across: number, canRepeat: boolean) =>
      new Repeats(canRepeat && entry.part === 'product' ? lanesToDraw(lanes, across + k) : lanes, lanes, random);
    const hasWholeBytes = (type: ElementType) => !isBlock(type) && ELEMENT_TYPES[type].bits >= 8;
    this.rows = repeats(m, n, hasWholeBytes(a));
    this.columns = repeats(n, m, isBlock(b) || hasWholeBytes(b));
    this.#testCase = { ...benchCase(entry), m: this.rows.drawn, n: this.columns.drawn };
    const first = generateProblem(formula, this.#testCase, seed);
    // Mirroring changes every value of A, and keeps the sums as exact as they were.
    const pivot = entry.types.a === 'u8' ? 255 : isInteger(entry.types.a) ? -1 : 0;
    this.problems = [first, { ...first, values: { ...first.values, a: first.values.a.map((value) => pivot - value) } }];
  }

  /** Writes the whole of B: blocks column by column, and other types row by row. */
  writeWeights(write: Write, as?: ElementType): void {
    const [[first], type] = [this.problems, as ?? this.weightType];
    if (isBlock(type)) this.columns.spread(blocksOf(first, 'b'), bytesFor(type, first.k), write);
    else this.columns.spread(encode(type, first.values.b), bytesFor(type, 1), write);
  }

  /** Writes the whole of one set's A. */
  writeInputs(inputs: InputSet, write: Write, as?: ElementType): void {
    const { formula, values, blocks, k } = this.problems[inputs];
    const type = as ?? formula.operands.a.type;
    this.rows.spread(isBlock(type) ? blocks.a : encode(type, values.a), bytesFor(type, k), write);
  }

  /** Writes the whole bias, whose values repeat as the columns do. */
  writeBias(write: Write): void {
    const { formula, values } = this.problems[0];
    this.columns.spread(encode(formula.acc, values.bias), bytesFor(formula.acc, 1), write);
  }

  /** The whole of each A and of B, row-major. */
  wholeOperands(): { a: Float64Array[]; b: Float64Array } {
    const gathered = (lanes: Repeats, writeAll: (write: Write) => void) => {
      const values = new Float64Array(lanes.all * this.#testCase.k);
      writeAll((at, band) => new Uint8Array(values.buffer).set(band, at));
      return values;
    };
    return {
      a: INPUT_SETS.map((inputs) => gathered(this.rows, (write) => this.writeInputs(inputs, write, 'f64'))),
      b: gathered(this.columns, (write) => this.writeWeights(write, 'f64')),
    };
  }

  /** The fault in the outputs, if there is one. A block of cells is right if it equals a right one, or is judged so. */
  async check(read: (inputs: InputSet) => Promise<ArrayLike<number>>): Promise<string | undefined> {
    const { rows, columns } = this;
    const blocks = rows.runs.flatMap((down) => columns.runs.map((across) => [down, across]));
    for (const inputs of INPUT_SETS) {
      const whole = await read(inputs);
      if (whole.length !== rows.all * columns.all) return `${whole.length} cells in place of ${rows.all * columns.all}`;
      const job = { testCase: this.#testCase, problem: this.problems[inputs], expected: [] };
      const values =
        this.#rightOutputs[inputs]?.slice() ?? new Float64Array(rows.drawn * columns.drawn).fill(Number.NaN);
      for (const [down, across] of blocks) {
        if (!this.#overlay(down, across, whole, values) || clearsAll(job.problem, values, this.seed)) continue;
        const { fault } = judgeObservation(job, { outputs: { c: { values } }, faults: [] }, this.seed).verdict;
        const where = blocks.length > 1 ? ` in rows ${spanOf(down)} and columns ${spanOf(across)}` : '';
        if (fault) return fault.message + where;
      }
      this.#rightOutputs[inputs] = values;
    }
    return undefined;
  }

  /** Copies a block of a whole output onto the drawn cells that it should equal. Says whether that changed any. */
  #overlay(down: Run, across: Run, whole: ArrayLike<number>, drawn: Float64Array): boolean {
    let isChanged = false;
    for (let row = 0; row < down.count; row++) {
      const source = (down.to + row) * this.columns.all + across.to;
      const target = (down.from + row) * this.columns.drawn + across.from;
      for (let column = 0; column < across.count; column++) {
        isChanged ||= drawn[target + column] !== whole[source + column];
        drawn[target + column] = whole[source + column];
      }
    }
    return isChanged;
  }
}
