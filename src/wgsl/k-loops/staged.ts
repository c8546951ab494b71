// The staged k loop: a workgroup copies blocks of A and B to workgroup memory. On a GPU it fetches each next one as
// it multiplies.

import { ceilDiv, range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { isBlock } from '../../tensor/element-type.js';
import { plus, vectorOf } from '../generate/elements.js';
import { heldType, loaderOf, masked, originOf, SIDES, type Side, writeSide } from '../generate/sides.js';
import { type KLoopMaker, type PanelAxis, type SideLayout, writeMultiply } from '../generate/spec.js';
import { type FusedWgslKernel, WORKGROUP_BYTES } from '../kernel.js';
import { invocationGrid } from './register-tile.js';

/** i8 is staged as words of four steps, for dot4I8Packed. */
const packsSteps = ({ types }: FusedWgslKernel) => types.a === 'i8';

/** The workgroup memory that the kernel needs, with `padding` vectors after each row. */
export function stagedBytes(kernel: FusedWgslKernel, padding = 0): number {
  const { tile, design } = kernel;
  const lanes = ceilDiv(tile.mr, design.rows) * design.rows + ceilDiv(tile.nr, design.cols) * design.cols + 8 * padding;
  const elementBytes = packsSteps(kernel) ? 1 : design.native ? 2 : 4;
  return lanes * tile.kr * elementBytes * (design.double ? 2 : 1);
}

/** One side's block in workgroup memory: `rows` by `groups` vectors, a group being four lanes. */
class Stage {
  readonly rows: number;
  readonly pitch: number;
  /** How its runs are loaded. */
  readonly loads: SideLayout;

  constructor(
    private readonly kernel: FusedWgslKernel,
    private readonly side: Side,
    private readonly layout: SideLayout,
    private readonly groups: number,
    private readonly invocations: number,
  ) {
    this.rows = kernel.tile.kr / (packsSteps(kernel) ? 4 : 1);
    // Invocations that fetch along k store down a column, which a pitch of one more spreads over the banks.
    this.pitch = groups + (layout.axis === 'steps' && stagedBytes(kernel, 1) <= WORKGROUP_BYTES ? 1 : 0);
    // The product wants runs along lanes, and gathering them from four lanes beats loading along k and transposing.
    const alongSteps = isBlock(kernel.types[side]) || (layout.wide && packsSteps(kernel));
    this.loads = layout.axis === 'lanes' || alongSteps ? layout : { axis: 'lanes', wide: false };
  }

  /** The axis along which its vectors lie. */
  get axis(): PanelAxis {
    return packsSteps(this.kernel) ? 'lanes' : this.loads.axis;
  }

  get size(): number {
    return this.rows * this.pitch;
  }

  get #units(): number {
    return this.rows * this.groups;
  }

  get #vector(): string {
    return `vec4<${packsSteps(this.kernel) ? 'u32' : heldType(this.kernel)}>`;
  }

  /** The row and group that an invocation moves in a turn. Neighbours fetch neighbouring memory. */
  #slot(turn: number): [string, string] {
    const { rows, groups, invocations } = this;
    const inner = this.layout.axis === 'lanes' ? groups : rows;
    // Where turns differ by a constant, saying so lets them share their address arithmetic.
    const unit = `(${plus('local', turn * invocations)})`;
    const [fast, slow] =
      invocations % inner === 0
        ? [`local % ${inner}u`, plus(`local / ${inner}u`, (turn * invocations) / inner)]
        : [`${unit} % ${inner}u`, `${unit} / ${inner}u`];
    return this.layout.axis === 'lanes' ? [slow, fast] : [fast, slow];
  }

  /** The lane and the step, within the block, at which a turn's vector starts. */
  #start(turn: number): [string, string] {
    const [row, lane] = [`${this.side}_row${turn}`, `${this.side}_group${turn} * 4u`];
    if (packsSteps(this.kernel)) return [lane, `${row} * 4u`];
    return this.loads.axis === 'steps' ? [`${lane} + ${row} % 4u`, `${row} / 4u * 4u`] : [lane, row];
  }

  /** Writes `statement` for each vector that this invocation moves. The last turn may be left to some of them. */
  #eachTurn(out: SourceWriter, statement: (next: string, turn: number) => string): void {
    for (const turn of range(ceilDiv(this.#units, this.invocations))) {
      const left = this.#units - turn * this.invocations;
      const text = statement(`${this.side}_next${turn}`, turn);
      if (left >= this.invocations) out.line(text);
      else out.block(`if (local < ${left}u)`, () => out.line(text));
    }
  }

  declare(out: SourceWriter): void {
    const { kernel, side } = this;
    writeSide(out, kernel, side, this.loads);
    out.line(`var<workgroup> ${side}_stage: array<${this.#vector}, ${(kernel.design.double ? 2 : 1) * this.size}>;\n`);
    if (!packsSteps(kernel)) return;
    const word = (i: number) => `to_i8x4(${loaderOf(side)}(${plus('lane', i)}, p))`;
    const bytes = (i: number) =>
      `((vec4<u32>(${loaderOf(side)}(lane, ${plus('p', i)})) & vec4(0xffu)) << vec4(${8 * i}u))`;
    const words = this.loads.axis === 'steps' ? vectorOf((_, i) => word(i)) : range(4).map(bytes).join(' |\n  ');
    out.block(`fn ${side}_words(lane: u32, p: u32) -> vec4<u32>`, () => out.line(`return ${words};`)).line();
  }

  writeSetup(out: SourceWriter): void {
    for (const turn of range(ceilDiv(this.#units, this.invocations))) {
      const [row, group] = this.#slot(turn);
      out.line(`let ${this.side}_row${turn} = ${row};\nlet ${this.side}_group${turn} = ${group};`);
      out.line(`var ${this.side}_next${turn} = ${this.#vector}();`);
    }
  }

  writeFetches(out: SourceWriter, p: string): void {
    const { side } = this;
    const fetch = `${side}_${packsSteps(this.kernel) ? 'words' : 'load'}`;
    this.#eachTurn(out, (next, turn) => {
      const [lane, step] = this.#start(turn);
      return `${next} = ${fetch}(${originOf(side)} + ${lane}, ${p} + ${step});`;
    });
  }

  writeMasks(out: SourceWriter): void {
    this.#eachTurn(out, (next, turn) => `${next} = ${masked(this.loads, next, `p + ${this.#start(turn)[1]}`)};`);
  }

  /** The vector at `row` and `group` of the half that is in use. */
  at(row: string, group: string): string {
    const half = this.kernel.design.double ? `half * ${this.size}u + ` : '';
    return `${this.side}_stage[${half}${row} * ${this.pitch}u + ${group}]`;
  }

  writeStores(out: SourceWriter): void {
    const { side } = this;
    this.#eachTurn(out, (next, turn) => `${this.at(`${side}_row${turn}`, `${side}_group${turn}`)} = ${next};`);
  }
}

export const stagedLoop: KLoopMaker = (kernel) => {
  const { registers, shape, across, position } = invocationGrid(kernel);
  const { design } = kernel;
  const groups = { a: (across.a * design.rows) / 4, b: (across.b * design.cols) / 4 };
  const dots = packsSteps(kernel) ? (left: string, right: string) => `dots(${left}, ${right})` : undefined;

  /** It ends with the stage free for the next turn's stores. */
  function writeProduct(out: SourceWriter, stages: Record<Side, Stage>, unrolled: boolean): void {
    const { a, b } = stages;
    const steps = a.axis === 'steps' || b.axis === 'steps' ? 4 : 1;
    const writeRows = (rowAt: (index: number) => string, afterLoads?: string) => {
      const run = (side: Side, group: number, index: number) => {
        const vector = stages[side].at(rowAt(index), plus(`${side}_group`, group * across[side]));
        return design.native ? `vec4<f32>(${vector})` : vector;
      };
      registers.writeSteps(out, steps, { a: a.axis, b: b.axis }, run, { product: dots, afterLoads });
    };
    const inLoop = (index: number) => `(${plus('row', index)})`;
    // With two halves, the next turn's stores go where no invocation can still be reading.
    const barrier = design.double ? undefined : 'workgroupBarrier();';
    if (!unrolled) {
      out.block(`for (var row = 0u; row < ${a.rows}u; row += ${steps}u)`, () => writeRows(inLoop));
      if (barrier) out.line(barrier);
      return;
    }
    // The barrier waits only for the loads, so the last products overlap the stores that follow it.
    for (let row = 0; row < a.rows; row += steps)
      out.block('', () => writeRows((index) => `${row + index}u`, row + steps === a.rows ? barrier : undefined));
  }

  return {
    ...shape,
    write(out, sides, unrolled) {
      const stages = SIDES.map((side) => new Stage(kernel, side, sides[side], groups[side], shape.invocations));
      for (const stage of stages) stage.declare(out);
      writeMultiply(out, () => {
        out.line(position);
        for (const stage of stages) stage.writeSetup(out);
        const writeFetches = (p: string) => {
          for (const stage of stages) stage.writeFetches(out, p);
        };
        // A software driver gains nothing by fetching ahead, and takes half as long again to compile the loads twice.
        if (unrolled) writeFetches('first');
        registers.declare(out);
        out.block('for (var p = first; p < end; p += KR)', () => {
          if (design.double) out.line('let half = p / KR % 2u;');
          if (!unrolled) writeFetches('p');
          // As in `loaderOf`, zeros in A are enough. A branch around the masks would cost more than they do.
          if (!dots) stages[0].writeMasks(out);
          // B goes first, since it has no masks to wait for.
          for (const stage of stages.toReversed()) stage.writeStores(out);
          out.line('workgroupBarrier();');
          if (unrolled) writeFetches('p + KR');
          writeProduct(out, { a: stages[0], b: stages[1] }, unrolled);
        });
        out.line(`return Sums(${registers.names.join(', ')});`);
      });
    },
  };
};
