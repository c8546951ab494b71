// The family `codes`: one operand, scale or field holds the codes of one band (code-holders.ts), and all else serves to
// show them. Each lane of the other side picks one step, with a power of two that brings the band to an everyday size.
// Added operands are zero and scalings ±1. So a cell is one code, exactly, and a code that is misread cannot hide.
//
// A code is left out only if no allowed partner keeps every intermediate finite.

import { clamp } from '../../../src/integers.js';
import { operandsOf } from '../../../src/kernel/ops/table.js';
import { decodedSides, type Side } from '../../../src/manifest/fields/storage.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import { effectOf } from '../../model/effects.js';
import { type Formula, storageScope } from '../../model/problem.js';
import { decodeSide } from '../../reference/decode.js';
import { FORMATS, powerBelow } from '../../reference/formats.js';
import { GREATEST_CODE } from '../../reference/quantized.js';
import { scaleDomain } from './blocks.js';
import { bandsOfCodes, type CodeHolder, codeHolders, drawCodes } from './code-holders.js';
import type { ProblemDraft } from './draft.js';
import type { Lane, ProductPlan, ProductRequest } from './families.js';
import { FieldPlan } from './fields/plan.js';
import { drawFields, overflowsField } from './fields/product.js';

export interface CodeChoice {
  name: string;
  band: number;
  from?: number;
}

/** The greatest code of a band is brought to about this size, which an f16 store holds with room below. */
const SHOWN = 2 ** 10;

/** A value of q4_0 is up to this many times its scale, counting the offset as a term, even where its code is ±1. */
const OFFSET_TERMS = 17;

const MOST_TRIES = 5;

/** What one side does to the size of a cell, and of any partial product. */
interface Weight {
  largest: number;
  ceiling: number;
}

/** A side of the product, at a size that is yet to be chosen. */
interface Sized extends Weight {
  lanes: Lane;
  scale?: () => number;
}

/** How far scalings that cannot be ±1 may shrink and grow a factor that a kernel applies them to. */
function gainsOf(draft: ProblemDraft, { steps }: Formula, holder: string): [number, number] {
  const factors = steps
    .flatMap((step) => (effectOf(step) === 'scaling' ? operandsOf(step) : []))
    .filter(({ value }) => value !== holder)
    .map(({ value }) => Math.abs(typeof value === 'number' ? value : draft.domain(value).sized(1)) || 1);
  const productOf = (limit: typeof Math.min) => factors.reduce((product, factor) => product * limit(1, factor), 1);
  return [productOf(Math.min), productOf(Math.max)];
}

class CodesPlan {
  readonly #formula: Formula;
  readonly #fields?: FieldPlan;
  readonly #holder: CodeHolder;
  /** The magnitudes that one factor may have. */
  readonly #least: number;
  readonly #greatest: number;

  constructor(
    private readonly draft: ProblemDraft,
    private readonly request: ProductRequest,
    private readonly choice: CodeChoice,
  ) {
    const { formula } = draft.problem;
    const scope = formula.storage && storageScope(draft.problem, formula.storage);
    this.#formula = formula;
    this.#fields = formula.storage && scope && new FieldPlan(formula, formula.storage, scope, request.random);
    [this.#holder] = codeHolders(formula, scope).filter(({ name }) => name === choice.name);
    const [shrink, grow] = gainsOf(draft, formula, choice.name);
    this.#least = shrink < 1 ? FORMATS[formula.acc].smallestNormal / shrink : 0;
    this.#greatest = request.integerAcc ? Infinity : FORMATS[formula.acc].greatest / grow;
  }

  #domainOf(side: Side) {
    return this.request[side === 'a' ? 'left' : 'right'];
  }

  /** The side that shows the other's codes, with values as near to `wanted` as it allows. */
  #picker(side: Side, wanted: number): Sized {
    const { k, random } = this.request;
    if (this.#fields?.sides.includes(side)) {
      const { largest, ceiling } = this.#fields.sized(side, wanted / k);
      return { lanes: () => () => 0, largest: k * largest, ceiling: k * ceiling };
    }
    const [rule, domain] = [this.#formula.operands[side], this.#domainOf(side)];
    const steps = isBlock(rule.type) ? OFFSET_TERMS * k : domain.has(0) ? 1 : k;
    // A quantized value becomes 127 steps, and its step should be a normal f16.
    const least = Math.max(this.#least, rule.quantized ? 128 * FORMATS.f16.smallestNormal : 0);
    const size = powerBelow(Math.max(wanted / steps, 2 * least));
    const scale = isBlock(rule.type) ? scaleDomain(rule, random).sized(size) : 1;
    const value = domain.sized(isBlock(rule.type) ? 1 : size);
    const count = clamp(side === 'a' ? this.draft.problem.m : this.draft.problem.n, 1, k || 1);
    const flip = random.integer(0, 1);
    const lanes: Lane = (lane) => {
      const [first, next] = [0, 1].map((more) => Math.floor((((lane % count) + more) * k) / count));
      const picked = random.integer(first, next - 1);
      // A step that is picked twice is picked with both signs, so that no ReLU hides it.
      const negative = ((lane % count) + Math.floor(lane / count) + flip) % 2 === 1 && domain.has(-value);
      return (step) => (step !== picked ? domain.fit(0) : negative ? -value : value);
    };
    const codes = rule.quantized ? GREATEST_CODE : Math.max(1, steps);
    const ceiling = codes * Math.max(1, Math.abs(value)) * Math.max(1, Math.abs(scale));
    return { lanes, scale: () => scale, largest: steps * Math.abs(value * scale), ceiling };
  }

  /** The band's codes up to `most`, or if there are none the nearest that are. */
  #codesUpTo(most: number): { draw: () => number; top: number } {
    const bands = bandsOfCodes(this.#formula, this.#holder);
    const fits = (code: number) => code === 0 || (Math.abs(code) <= most && Math.abs(code) >= this.#least);
    let codes: Float32Array = new Float32Array();
    for (let band = Math.min(this.choice.band, bands.length - 1); band >= 0 && codes.length === 0; band--)
      codes = bands[band].filter(fits);
    if (codes.length === 0) codes = Float32Array.of(bands[0]?.[0] ?? this.#holder.range?.[0] ?? 0);
    const draw = drawCodes(codes, this.#holder.type, this.request.random, this.choice.from);
    return { draw, top: Math.abs(codes[codes.length - 1]) || 1 };
  }

  /** The holder's side with its other factors whole, or at their least. Its weight is that beside a code of 1. */
  #carrier(whole: boolean): Weight & { with(draw: () => number): Pick<Sized, 'lanes' | 'scale'> } {
    const { name, kind, side } = this.#holder;
    const fields = this.#fields;
    if (kind === 'field' && fields) {
      const hold = (draw: () => number) => {
        fields.hold(name, draw);
        return { lanes: () => () => 0 };
      };
      return { ...fields.around(side, name, whole), with: hold };
    }
    const [rule, domain] = [this.#formula.operands[side], this.#domainOf(side)];
    const offset = rule.type === 'q4_0' ? OFFSET_TERMS : 1;
    if (kind === 'scales') {
      const codes = domain.multiples(whole ? domain.reach : 1);
      const largest = Math.max(offset, whole ? domain.reach : Math.abs(domain.sized(1)));
      return { largest, ceiling: largest, with: (draw) => ({ lanes: () => codes, scale: draw }) };
    }
    const scale = isBlock(rule.type) ? scaleDomain(rule, this.request.random).sized(1) : 1;
    const largest = (offset > 1 ? 3 : 1) * Math.abs(scale);
    return { largest, ceiling: Math.max(1, largest), with: (draw) => ({ lanes: () => draw, scale: () => scale }) };
  }

  #inProduct(limit: number): ProductPlan & { top: number } {
    const { headroom, integerAcc } = this.request;
    const { side } = this.#holder;
    const other = side === 'a' ? 'b' : 'a';
    const held = integerAcc ? Infinity : FORMATS[this.#formula.operands[side].precision ?? this.#formula.acc].greatest;
    const lightest = this.#picker(other, 0);
    const mostBeside = ({ largest, ceiling }: Weight) =>
      Math.min(
        limit,
        held / ceiling,
        this.#greatest / ceiling / lightest.ceiling,
        headroom.finite / largest / lightest.largest,
      );
    const carrier = this.#carrier(this.#codesUpTo(limit).top <= mostBeside(this.#carrier(true)));
    const { draw, top } = this.#codesUpTo(mostBeside(carrier));
    const shown = Math.min(SHOWN, headroom.finite, headroom.focus ?? Infinity) / top / carrier.largest;
    const room = this.#greatest / 8 / lightest.ceiling / carrier.ceiling / Math.max(1, top);
    const [own, picker] = [carrier.with(draw), this.#picker(other, integerAcc ? 1 : Math.min(shown, room))];
    const [left, right] = side === 'a' ? [own, picker] : [picker, own];
    return { left: left.lanes, right: right.lanes, scales: [left.scale, right.scale], typical: 0, top };
  }

  /** The product is 0 beside an added operand, and ±1 before a scaling. */
  #inEpilogue(): ProductPlan {
    const { name, kind } = this.#holder;
    const { right, headroom } = this.request;
    const picker = this.#picker('a', 1);
    const others = Object.keys(this.#formula.operands).filter((operand) => operand !== name);
    const weight = others.reduce(
      (product, other) => product * Math.max(1, Math.abs(this.draft.domain(other).fit(0))),
      1,
    );
    const { draw } = this.#codesUpTo(
      Math.min(this.draft.domain(name).reach, headroom.finite / picker.ceiling / weight),
    );
    this.draft.fill(name, () => draw);
    return { left: picker.lanes, right: () => () => (kind === 'term' ? right.fit(0) : right.sized(1)), typical: 0 };
  }

  plan(): ProductPlan {
    if (this.#holder.kind === 'term' || this.#holder.kind === 'scaling') return this.#inEpilogue();
    const [{ problem }, { storage }] = [this.draft, this.#formula];
    let plan = this.#inProduct(Infinity);
    if (!storage || !this.#fields) return plan;
    drawFields(problem, storage, this.#fields);
    for (let tries = 1; tries < MOST_TRIES && overflowsField(problem, storage); tries++) {
      plan = this.#inProduct(plan.top / 2 ** (4 * tries));
      drawFields(problem, storage, this.#fields);
    }
    for (const side of decodedSides(storage)) decodeSide(problem, storage, side);
    return plan;
  }
}

export const codesPlan = (draft: ProblemDraft, request: ProductRequest, choice: CodeChoice): ProductPlan =>
  new CodesPlan(draft, request, choice).plan();
