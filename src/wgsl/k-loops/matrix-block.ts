// One side's block in the subgroup-matrix loop's stage.

import { ceilDiv, range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { plus } from '../generate/elements.js';
import { originOf, type Side } from '../generate/sides.js';
import type { Feed } from './matrix-feeds.js';

export interface BlockPlace {
  lanes: number;
  steps: number;
  /** The elements in one vector, the unit in which the stage is indexed. */
  length: number;
  /** Where it starts in the stage, and the unused vectors after each line, which spread lines over the banks. */
  start: number;
  padding: number;
  invocations: number;
}

/** The hardware's product: `size`×`depth` times `depth`×`size`. */
export interface Fragments {
  element: 'f16' | 'i8';
  size: number;
  depth: number;
}

export class MatrixBlock {
  readonly #lines: number;
  /** The fetches in one line, and the vectors that each gives. */
  readonly #fetches: number;
  readonly #vectorsEach: number;
  readonly #pitch: number;

  constructor(
    private readonly side: Side,
    readonly feed: Feed,
    private readonly place: BlockPlace,
  ) {
    const { lanes, steps, length, padding } = place;
    const [lines, elements] = feed.axis === 'steps' ? [lanes, steps] : [steps, lanes];
    this.#lines = lines;
    this.#vectorsEach = feed.vectorsOf('').length;
    this.#fetches = elements / length / this.#vectorsEach;
    this.#pitch = elements / length + padding;
  }

  get end(): number {
    return this.place.start + this.#lines * this.#pitch;
  }

  get #nexts(): string[] {
    return range(ceilDiv(this.#lines * this.#fetches, this.place.invocations)).map(
      (turn) => `${this.side}_next${turn}`,
    );
  }

  #eachFetch(out: SourceWriter, statement: (next: string, line: string, vector: string) => string): void {
    const { invocations } = this.place;
    this.#nexts.forEach((next, turn) => {
      const unit = `(${plus('local', turn * invocations)})`;
      const text = statement(
        next,
        `${unit} / ${this.#fetches}u`,
        `${unit} % ${this.#fetches}u * ${this.#vectorsEach}u`,
      );
      const left = this.#lines * this.#fetches - turn * invocations;
      if (left >= invocations) out.line(text);
      else out.block(`if (local < ${left}u)`, () => out.line(text));
    });
  }

  writeSetup(out: SourceWriter): void {
    for (const next of this.#nexts) out.line(`var ${next} = ${this.feed.fetched}();`);
  }

  writeFetches(out: SourceWriter, p: string): void {
    this.#eachFetch(out, (next, line, vector) => {
      const element = `${vector} * ${this.place.length}u`;
      const [lane, step] = this.feed.axis === 'steps' ? [line, element] : [element, line];
      return `${next} = ${this.side}_fetch(${originOf(this.side)} + ${lane}, ${p} + ${step});`;
    });
  }

  writeStores(out: SourceWriter): void {
    this.#eachFetch(out, (next, line, vector) => {
      const at = (index: number) => plus(`${line} * ${this.#pitch}u + ${vector}`, this.place.start + index);
      return this.feed
        .vectorsOf(next)
        .map((value, index) => `stage[${at(index)}] = ${value};`)
        .join('\n');
    });
  }

  /** The fragment at `lane` and `step`, which are multiples of its sides. */
  fragment({ element, size, depth }: Fragments, lane: string, step: string): string {
    const alongSteps = this.feed.axis === 'steps';
    const [line, within] = alongSteps ? [lane, step] : [step, lane];
    const at = plus(`${line} * ${this.#pitch}u + ${within} / ${this.place.length}u`, this.place.start);
    const type = this.side === 'a' ? `left<${element}, ${depth}, ${size}>` : `right<${element}, ${size}, ${depth}>`;
    const order = alongSteps === (this.side === 'a') ? 'row_major' : 'col_major';
    return `subgroupMatrixLoad<subgroup_matrix_${type}, ${order}>(&stage, ${at}, ${this.#pitch}u)`;
  }
}
