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
import { generateProblem } from '../cases/data/generate.js';
import { allSettings, directSpecOf, sizeTraits, takesSizes } from '../cases/settings.js';
import { judgeObservation } from '../judge/judge.js';
import type { Case } from '../model/case.js';
import type { Formula, Problem, Step } from '../model/problem.js';
import { clearsAll } from '../reference/checksums.js';
import { bufferSizes, callFor } from '../subjects/direct/traits.js';
import { blocksOf, withStoredWeights } from '../subjects/fused/stored-weights.js';
import { Columns, drawnColumnsOf } from './columns.js';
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

function formulaOf({ backend, types: { a, b, acc }, part, candidate }: Entry): Formula {
  const epilogue = part === 'bias-clamp' ? BIAS_AND_CLAMP : [];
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

export class Workload {
  /** Of the drawn columns alone. */
  readonly problems: readonly Problem[];
  readonly columns: Columns;
  readonly weightType: ElementType;
  readonly #testCase: Case;
  /** For each set of inputs, an output of the drawn columns that has been found right. */
  readonly #rightOutputs: Float64Array[] = [];

  static keyOf = (entry: Entry): string => JSON.stringify([formulaOf(entry), benchCase(entry)]);

  constructor(
    entry: Entry,
    private readonly seed: number,
  ) {
    const [formula, { n }] = [formulaOf(entry), entry.shape];
    this.weightType = entry.types.b;
    const canRepeat = entry.part === 'product' && (isBlock(entry.types.b) || ELEMENT_TYPES[entry.types.b].bits >= 8);
    this.columns = new Columns(canRepeat ? drawnColumnsOf(entry.shape) : n, n, seed);
    this.#testCase = { ...benchCase(entry), n: this.columns.drawn };
    const first = generateProblem(formula, this.#testCase, seed);
    // Mirroring changes every value of A, and keeps the sums as exact as they were.
    const pivot = entry.types.a === 'u8' ? 255 : isInteger(entry.types.a) ? -1 : 0;
    this.problems = [first, { ...first, values: { ...first.values, a: first.values.a.map((value) => pivot - value) } }];
  }

  /** Writes the whole of B: blocks column by column, and other types row by row. */
  writeWeights(write: (byteOffset: number, bytes: Uint8Array) => void, as?: ElementType): void {
    const [[first], type] = [this.problems, as ?? this.weightType];
    if (isBlock(type)) this.columns.spread(blocksOf(first, 'b'), bytesFor(type, first.k), write);
    else this.columns.spread(encode(type, first.values.b), bytesFor(type, 1), write);
  }

  /** The whole of B, row-major. */
  weightValues(): Float64Array {
    const bytes = new Uint8Array(bytesFor('f64', this.#testCase.k * this.columns.all));
    this.writeWeights((at, band) => bytes.set(band, at), 'f64');
    return new Float64Array(bytes.buffer);
  }

  /** The fault in the outputs, if there is one. A run of columns is right if it equals a right one, or is judged so. */
  async check(read: (inputs: InputSet) => Promise<ArrayLike<number>>): Promise<string | undefined> {
    const { m, n } = this.#testCase;
    for (const inputs of INPUT_SETS) {
      const whole = await read(inputs);
      if (whole.length !== m * this.columns.all) return `${whole.length} cells in place of ${m * this.columns.all}`;
      const job = { testCase: this.#testCase, problem: this.problems[inputs], expected: [] };
      const values = this.#rightOutputs[inputs]?.slice() ?? new Float64Array(m * n).fill(Number.NaN);
      for (const run of this.columns.runs) {
        if (!this.columns.overlay(run, whole, values) || clearsAll(job.problem, values, this.seed)) continue;
        const { fault } = judgeObservation(job, { outputs: { c: { values } }, faults: [] }, this.seed).verdict;
        if (fault)
          return fault.message + (n < this.columns.all ? ` in columns ${run.to} to ${run.to + run.count - 1}` : '');
      }
      this.#rightOutputs[inputs] = values;
    }
    return undefined;
  }
}
