// Builds a case's operands from its formula, its traits and the seed.
//
// The steps are visited in order, and each fills the operands that no earlier step has filled:
// - A matmul draws A and B from the case's family (product.ts), which also gives the size of a typical sum.
// - An added operand is drawn at that size, so that neither it nor the product hides the other.
// - Limits (clamps.ts) and integer scalings (integer-scalings.ts) are placed against the accumulators that they will
//   meet, which the reference computes from the steps so far.
//
// Invariants:
// - The numbers depend on the formula, the seed, the sizes and the data traits, and never on layout. A case id must
//   replay, so the order in which random numbers are drawn may not change.
// - Every value is exact in its operand's type, and within its declared range (domain.ts). Only the family `codes`,
//   and the scales among fields, have subnormals.
// - Terms stay within the formula's headroom (headroom.ts), so no float sum overflows.
// - While `#unit` is set the data are exact: all terms are multiples of a power of two, and small enough that a sum
//   in any order needs no rounding. The reference finds this out for itself, and does not rely on it.

import { clamp } from '../../../src/integers.js';
import { operandsOf, tagged } from '../../../src/kernel/ops/table.js';
import { createRandom, type Random } from '../../../src/tensor/random.js';
import type { Case } from '../../model/case.js';
import { clampsIn, effectOf, hasEffect } from '../../model/effects.js';
import type { Formula, Problem, Step } from '../../model/problem.js';
import { computeFields } from '../../reference/decode.js';
import { type Reference, startReference } from '../../reference/expect.js';
import { FORMATS, type Format, powerBelow } from '../../reference/formats.js';
import { largestMagnitude } from '../../reference/operands.js';
import { type Limit, planClamps } from './clamps.js';
import type { Domain } from './domain.js';
import { type Operand, ProblemDraft, type Range } from './draft.js';
import type { BasicFamily } from './families.js';
import type { Headroom } from './headroom.js';
import { planScaling } from './integer-scalings.js';
import { plantNaN, spoilLanes } from './nan.js';
import { basisOf } from './patterns.js';
import { fillProduct, headroomFor } from './product.js';
import { type DataTraits, readDataTraits, streamOf } from './traits.js';

const EXACT_SCALINGS = [-3, -2, -0.5, 0.5, 2, 3];
/** An integer scaling's greatest result, which leaves a zero point room within i32. */
const FARTHEST = 2 ** 29;
const REDUCED_REACHES = [2 ** 8, 1, 2 ** -8];
const INEXACT_FAMILIES = ['fractional', 'large', 'small', 'moderate'];

/** For an operand that must not matter: NaN, or any value of a type that has none to spare. */
const poison = (domain: Domain) => () =>
  domain.format.precision < 8 || domain.format.integer ? domain.anywhere() : Number.NaN;

class Generator {
  readonly #draft: ProblemDraft;
  readonly #traits: DataTraits;
  readonly #family: BasicFamily;
  readonly #random: Random;
  readonly #headroom: Headroom;
  readonly #acc: Format;
  /** The range of A, B and added operands, unless they declare their own. */
  readonly #termRange?: Range;
  /** A reference that has run the first `#applied` steps. */
  #reference?: Reference;
  #applied = 0;
  /** The size of a typical accumulator so far, and on exact data the power of two that divides it. */
  #typical = 8;
  #unit?: number;
  /** Integer accumulators are to be multiples of 2 to this power, which a scaling then puts on ties. */
  #tieZeros?: number;
  /** An integer scaling has brought the accumulators down to the output's size. */
  #narrowed = false;

  constructor(
    private readonly formula: Formula,
    testCase: Case,
    seed: number,
    reach?: number,
    private readonly tiles: Problem['values'] = {},
  ) {
    this.#random = createRandom(seed, streamOf(testCase));
    this.#draft = new ProblemDraft(formula, testCase, this.#random);
    Object.assign(this.#draft.problem.values, tiles);
    this.#traits = readDataTraits(formula, testCase);
    this.#headroom = headroomFor(formula, this.#traits.family);
    this.#acc = FORMATS[formula.acc];
    const family = basisOf(this.#traits.family, this.#acc.integer);
    this.#family = family;
    if (!INEXACT_FAMILIES.includes(family)) this.#unit = 1;
    this.#startSum();
    if (family === 'positive' || reach)
      this.#termRange = [family === 'positive' ? 0 : -(reach ?? 0), reach ?? Infinity];
    if (family === 'ties') this.#tieZeros = 0;
    // Often past f32's 24 bits, where converting the accumulator rounds too.
    if (family === 'near-ties') this.#tieZeros = this.#random.integer(this.#random.pick([1, 1, 23]), 26);
  }

  run(): Problem {
    for (const [name, value] of this.#traits.fixed) this.#draft.fill(name, (domain) => () => domain.fit(value));
    for (const [index, step] of this.formula.steps.entries()) this.#operandsFor(step, index);
    const { problem } = this.#draft;
    const { nanIn, spoiling, spoiler } = this.#traits;
    if (nanIn) plantNaN(problem, nanIn, spoiler, this.#random);
    if (spoiling) spoilLanes(problem, spoiling, spoiler, this.#random);
    const { storage } = this.formula;
    if (storage) computeFields(problem, storage, Object.keys(storage.fields));
    return problem;
  }

  #operandsFor(step: Step, index: number): void {
    const effect = effectOf(step);
    if (effect === 'restart') this.#startSum();
    if (step.op === 'load-tile' && step.tile in this.tiles) this.#typical = largestMagnitude(this.tiles[step.tile]) / 4;
    if (step.op === 'matmul') this.#product(step);
    else if (this.#traits.family === 'ramp') this.#ramps(step);
    else if (effect === 'clamp') this.#limits(index);
    else if (effect === 'integer-scaling' || effect === 'shift-left') this.#integerScaling(step, index);
    else if (effect === 'term' || effect === 'scaling' || effect === 'restart') this.#linear(step);
    else effect satisfies 'matmul' | 'activation' | 'store';
  }

  #startSum(): void {
    const usesWholeRange = this.#family === 'large' || (this.#acc.integer && this.#unit === undefined);
    this.#typical = usesWholeRange ? Math.min(this.#headroom.finite, this.#acc.greatest) : 8;
    this.#narrowed = false;
  }

  /** The accumulators just before a step. Only clamps and integer scalings need them, so they are worked out late. */
  #accumulators(index: number): Float64Array {
    this.#reference ??= startReference(this.#draft.problem);
    while (this.#applied < index) this.#reference.apply(this.formula.steps[this.#applied++]);
    return new Float64Array(this.#reference.value);
  }

  #nextStore(index: number): Format {
    const store = this.formula.steps.slice(index).find((step) => step.op === 'store');
    return store ? FORMATS[this.formula.operands[store.c].type] : this.#acc;
  }

  #product(step: Step & { op: 'matmul' }): void {
    const plan = fillProduct(this.#draft, step, this.#traits, this.#termRange, this.#headroom, this.#random);
    this.#typical = plan.typical;
    this.#unit = plan.unit;
  }

  #ramps(step: Step): void {
    for (const { value } of operandsOf(step)) this.#draft.fill(value, (domain) => (index) => domain.fit(index));
  }

  #linear(step: Step): void {
    const fill = (operand: Operand, plan: (domain: Domain) => () => number) =>
      this.#draft.fill(operand, plan, this.#termRange);
    if (step.op === 'add-outer') {
      const [size, ceiling] = [this.#termSize(), this.#headroom.finite].map(Math.sqrt);
      fill(step.rows, (domain) => this.#terms(domain, size, this.#unit, ceiling));
      fill(step.cols, (domain) => this.#terms(domain, size, this.#unit && 1, ceiling));
      return;
    }
    if (step.op === 'add-unicast' && step.scale !== undefined) {
      fill(step.scale, (domain) => this.#scalings(domain));
      const scale = typeof step.scale === 'number' ? step.scale : this.#draft.problem.values[step.scale][0];
      const uses = this.formula.steps.filter((other) => other.op === 'add-unicast' && other.d === step.d).length;
      if (scale === 0 && uses === 1 && !this.#traits.finiteOld) this.#draft.fill(step.d, poison);
    }
    for (const { value } of operandsOf(step)) {
      fill(value, (domain) =>
        effectOf(step) === 'scaling' ? this.#scalings(domain) : this.#terms(domain, this.#termSize(), this.#unit),
      );
    }
  }

  #termSize(): number {
    const exactRoom = this.#unit === undefined ? Infinity : this.#headroom.exact * this.#unit;
    return Math.min(this.#typical, this.#headroom.finite, exactRoom);
  }

  #terms(domain: Domain, size: number, unit?: number, ceiling = this.#headroom.finite): () => number {
    if (size === 0) return () => domain.fit(0);
    if (this.#tieZeros && !this.#narrowed) {
      const tieUnit = 2 ** this.#tieZeros;
      return () => domain.fit(this.#random.integer(-15, 15) * tieUnit);
    }
    if (unit !== undefined) return domain.multiples(Math.max(size / unit, 7), unit);
    if (this.#family !== 'large' || this.#narrowed) return () => domain.real(size);
    if (this.#acc.integer) {
      const most = this.#requantizable();
      return () => domain.fit(clamp(this.#random.uniform() < 0.5 ? domain.extreme() : domain.anywhere(), -most, most));
    }
    const orders = Math.max(0, Math.log2(Math.min(ceiling, domain.reach)));
    return () => domain.real(2 ** (orders * this.#random.uniform() ** 2));
  }

  /** The largest term that a requantize with a given scale keeps within i32. Past that, kernels rightly differ. */
  #requantizable(): number {
    const scales = this.formula.steps.map(tagged).map((step) => {
      if (step.kind !== 'requantize') return 0;
      if (typeof step.x === 'number') return step.x;
      return this.#traits.fixed.get(step.x) ?? Math.max(0, this.formula.operands[step.x].range?.[0] ?? 0);
    });
    const scale = Math.max(...scales.map(Math.abs));
    return scale < 1 ? Infinity : 2 ** 29 / scale;
  }

  #scalings(domain: Domain): () => number {
    if (this.#traits.codes) return () => domain.sized(1);
    if (this.#typical === 0) return () => domain.near(-1);
    if (domain.format.integer) {
      const wraps = this.#acc.integer && this.#unit === undefined && !this.#narrowed;
      return () => (wraps ? domain.anywhere() : domain.near(this.#random.pick([-3, -2, 2, 3])));
    }
    if (this.#unit === undefined) return () => domain.real(2);
    const allowed = EXACT_SCALINGS.filter((value) => domain.has(value));
    return allowed.length > 1
      ? () => this.#random.pick(allowed)
      : domain.multiples(3, powerBelow(Math.min(1, domain.reach / 2)));
  }

  /** Neighbouring clamps are drawn together, so that lower ≤ upper. */
  #limits(index: number): void {
    const { steps } = this.formula;
    if (index > 0 && effectOf(steps[index - 1]) === 'clamp') return;
    const length = steps.slice(index).findIndex((step) => effectOf(step) !== 'clamp');
    const run = clampsIn(steps.slice(index, index + length));
    const limits = run.map(({ limit: operand, side }): Limit => {
      if (this.#draft.isNew(operand))
        return { side, least: this.#draft.domain(operand).least, greatest: this.#draft.domain(operand).greatest };
      const values = typeof operand === 'number' ? [operand] : [...this.#draft.problem.values[operand]];
      return {
        side,
        least: values.reduce((a, b) => Math.max(a, b)),
        greatest: values.reduce((a, b) => Math.min(a, b)),
      };
    });
    const draw = planClamps({
      mode: this.#traits.clamp,
      limits,
      accumulators: () => this.#accumulators(index),
      within: steps[index + length].op === 'store' ? this.#nextStore(index) : this.#acc,
      unit: this.#acc.integer ? 1 : this.#unit,
      random: this.#random,
    });
    for (const { limit, side } of run) this.#draft.fill(limit, (domain) => () => draw(side, domain));
  }

  #integerScaling(step: Step, index: number): void {
    const largest = Math.max(1, largestMagnitude(this.#accumulators(index)));
    const { least, greatest } = this.#nextStore(index);
    const room = this.#headroom.focus ?? (greatest - least) / 2;
    const factor = clamp(room / largest, 2 ** -31, 1);
    const anything = this.#family === 'large';
    const draw = planScaling(step, {
      factor,
      tieZeros: this.#narrowed ? undefined : this.#tieZeros,
      anything,
      farFactor: this.#traits.family === 'saturating' ? Math.min(1, FARTHEST / largest) : undefined,
      leavesRoom: hasEffect(this.formula.steps.slice(index + 1), 'term'),
      random: this.#random,
    });
    for (const { field, value } of operandsOf(step)) {
      const range = ({ shift: [0, 31], mult: [0, FORMATS.i32.greatest] } as Record<string, Range>)[field];
      this.#draft.fill(value, (domain) => () => draw(field, domain), range);
    }
    if (step.op === 'shift-left') return;
    this.#narrowed = true;
    this.#typical = Math.max(2, (largest * factor) / 4);
  }
}

/** `tiles` are given values for `load-tile` steps, against which the rest is drawn. */
export function generateProblem(formula: Formula, testCase: Case, seed: number, tiles?: Problem['values']): Problem {
  let problem = new Generator(formula, testCase, seed, undefined, tiles).run();
  // A field that is computed from operands, such as a row's sum in f16, must stay finite too.
  for (const reach of REDUCED_REACHES) {
    if (Object.values(problem.fieldErrors ?? {}).includes(Infinity))
      problem = new Generator(formula, testCase, seed, reach, tiles).run();
  }
  return problem;
}
