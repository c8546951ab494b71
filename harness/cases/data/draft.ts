// A problem whose operands are still being filled in. Each is filled once, by the first step that reads it.

import { UsageError } from '../../../src/errors.js';
import { range } from '../../../src/integers.js';
import type { OperandRole } from '../../../src/kernel/ops/table.js';
import type { Random } from '../../../src/tensor/random.js';
import { batchOf, type Case, variedOf } from '../../model/case.js';
import { type Extent, extentOf, type Formula, type Problem, rolesOf } from '../../model/problem.js';
import { FORMATS } from '../../reference/formats.js';
import { scaleBlocks } from './blocks.js';
import { Domain } from './domain.js';
import type { Lane } from './families.js';

/** Elements in one operand. The harness holds each as a double. */
const MAX_ELEMENTS = 2 ** 28;
/** Cells in a result. The reference holds about ten doubles for each. */
const MAX_CELLS = 2 ** 26;

export type Operand = string | number;
export type Range = readonly [least: number, greatest: number];

export class ProblemDraft {
  readonly problem: Problem;
  readonly #roles: Map<string, OperandRole>;

  constructor(
    formula: Formula,
    testCase: Case,
    private readonly random: Random,
  ) {
    const { m, n, k } = testCase;
    this.problem = { formula, m, n, k, batch: batchOf(testCase), values: {}, blocks: {} };
    if (formula.storage) this.problem.varied = variedOf(formula.storage.vary, testCase.traits);
    const cells = this.problem.batch * m * n;
    if (cells > MAX_CELLS) throw new UsageError(`${m}×${n}×${k} has ${cells} cells; the limit is ${MAX_CELLS}`);
    this.#roles = rolesOf(formula);
  }

  /** With `everyCode`, q8_0 has the code −128 too, which GGUF's own quantizer never writes. */
  domain(name: Operand, fallback?: Range, everyCode = false): Domain {
    const rule = this.problem.formula.operands[name];
    const type = everyCode && rule.type === 'q8_0' ? 'i8' : rule.type;
    const { range = fallback, precision } = rule;
    return new Domain({ type, range, precision }, FORMATS[this.problem.formula.acc], this.random);
  }

  isNew(operand: Operand): operand is string {
    return typeof operand === 'string' && !(operand in this.problem.values) && this.#roles.get(operand) !== 'output';
  }

  #allocate(name: string) {
    const extent = extentOf(this.#roles.get(name) ?? 'scalar', this.problem.formula.operands[name], this.problem);
    const count = extent[0] * extent[1] * extent[2];
    if (count > MAX_ELEMENTS)
      throw new UsageError(`${name} would have ${count} elements; the limit is ${MAX_ELEMENTS}`);
    this.problem.values[name] = new Float64Array(count);
    return { extent, values: this.problem.values[name] };
  }

  fill(operand: Operand, plan: (domain: Domain) => (index: number) => number, range?: Range): void {
    if (!this.isNew(operand)) return;
    const { extent, values } = this.#allocate(operand);
    const draw = plan(this.domain(operand, range));
    for (let index = 0; index < values.length; index++) values[index] = draw(index);
    this.#repeat(operand, extent, values);
  }

  #repeat(name: string, [, , cols]: Extent, values: Float64Array): void {
    const { repeats } = this.problem.formula.operands[name];
    if (repeats) values.set(values.map((_, cell) => values[repeats === 'rows' ? cell % cols : cell - (cell % cols)]));
  }

  /** Fills A or B, a lane at a time. */
  fillSide(name: Operand, kAxis: 'rows' | 'cols', lanes: Lane, drawScale: () => number): void {
    if (!this.isNew(name)) return;
    const { extent, values } = this.#allocate(name);
    const [batch, rows, cols] = extent;
    let at = 0;
    for (let matrix = 0; matrix < batch; matrix++) {
      const draws = range(kAxis === 'cols' ? rows : cols).map((lane) => lanes(lane));
      for (let r = 0; r < rows; r++) {
        for (let c = 0; c < cols; c++) values[at++] = kAxis === 'cols' ? draws[r](c) : draws[c](r);
      }
    }
    this.#repeat(name, extent, values);
    scaleBlocks(this.problem, name, drawScale);
  }
}
