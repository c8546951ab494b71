// One side's block of f16 in the subgroup-matrix loop's stage. It keeps the layout that it has in memory.

import { ceilDiv, range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { plus, vectorOf } from '../generate/elements.js';
import { declareSide, masked, narrowIndices, originOf, type Side, wideIndex } from '../generate/sides.js';
import type { SideLayout } from '../generate/spec.js';

/** The f16 elements in one vec4<u32>, the unit in which the stage is indexed. */
export const RUN = 8;

export interface BlockPlace {
  lanes: number;
  steps: number;
  /** Where it starts in the stage, and the unused vectors after each line, which spread lines over the banks. */
  start: number;
  padding: number;
  invocations: number;
}

export class MatrixBlock {
  readonly #lines: number;
  readonly #runs: number;
  readonly #pitch: number;

  constructor(
    private readonly side: Side,
    private readonly layout: SideLayout,
    private readonly place: BlockPlace,
  ) {
    const { lanes, steps, padding } = place;
    [this.#lines, this.#runs] = layout.axis === 'steps' ? [lanes, steps / RUN] : [steps, lanes / RUN];
    this.#pitch = this.#runs + padding;
  }

  get end(): number {
    return this.place.start + this.#lines * this.#pitch;
  }

  /** Declares the side, and `SIDE_run(lane, p)`: the bits of eight elements, or zeros past k. */
  declare(out: SourceWriter): void {
    const { side, layout } = this;
    const data = `${side}_data`;
    const define = (name: string, type: string, body: () => void) =>
      out.block(`fn ${side}_${name}(lane: u32, p: u32) -> ${type}`, body).line();
    const view = `let view = params.${side};`;
    out.line(declareSide(side, layout.wide ? 'vec4<u32>' : 'u32'));
    if (layout.wide) {
      // A select here would make the fetch wait for its data before the product starts.
      define('run', 'vec4<u32>', () => {
        out.line(view).block('if (p < params.k)', () => out.line(`return ${data}[${wideIndex(layout.axis, RUN)}];`));
        out.line('return vec4();');
      });
      return;
    }
    const halves = vectorOf((i) => `from_i16(${data}[at.${i} / 2u], at.${i})`);
    define('halves', 'vec2<u32>', () => {
      out.line(`${view}\nlet at = ${narrowIndices(layout.axis)};\nreturn to_i16x4(${masked(layout, halves)});`);
    });
    const second = layout.axis === 'steps' ? 'lane, p + 4u' : 'lane + 4u, p';
    define('run', 'vec4<u32>', () => out.line(`return vec4(${side}_halves(lane, p), ${side}_halves(${second}));`));
  }

  get #nexts(): string[] {
    return range(ceilDiv(this.#lines * this.#runs, this.place.invocations)).map((turn) => `${this.side}_next${turn}`);
  }

  #eachVector(out: SourceWriter, statement: (next: string, line: string, run: string) => string): void {
    const { invocations } = this.place;
    this.#nexts.forEach((next, turn) => {
      const unit = `(${plus('local', turn * invocations)})`;
      const text = statement(next, `${unit} / ${this.#runs}u`, `${unit} % ${this.#runs}u`);
      const left = this.#lines * this.#runs - turn * invocations;
      if (left >= invocations) out.line(text);
      else out.block(`if (local < ${left}u)`, () => out.line(text));
    });
  }

  writeSetup(out: SourceWriter): void {
    for (const next of this.#nexts) out.line(`var ${next} = vec4<u32>();`);
  }

  writeFetches(out: SourceWriter, p: string): void {
    this.#eachVector(out, (next, line, run) => {
      const [lane, step] = this.layout.axis === 'steps' ? [line, `${run} * ${RUN}u`] : [`${run} * ${RUN}u`, line];
      return `${next} = ${this.side}_run(${originOf(this.side)} + ${lane}, ${p} + ${step});`;
    });
  }

  writeStores(out: SourceWriter): void {
    const at = (line: string, run: string) => plus(`${line} * ${this.#pitch}u + ${run}`, this.place.start);
    this.#eachVector(out, (next, line, run) => `stage[${at(line, run)}] = ${next};`);
  }

  /** The square fragment of `size` at `lane` and `step`, both multiples of that size. */
  fragment(size: number, lane: string, step: string): string {
    const alongSteps = this.layout.axis === 'steps';
    const [line, element] = alongSteps ? [lane, step] : [step, lane];
    const at = plus(`${line} * ${this.#pitch}u + ${element} / ${RUN}u`, this.place.start);
    const type = `subgroup_matrix_${this.side === 'a' ? 'left' : 'right'}<f16, ${size}, ${size}>`;
    const order = alongSteps === (this.side === 'a') ? 'row_major' : 'col_major';
    return `subgroupMatrixLoad<${type}, ${order}>(&stage, ${at}, ${this.#pitch}u)`;
  }
}
