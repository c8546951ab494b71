// What the generated k loops share: an invocation's accumulators, and their update from runs of A and B.

import { ceilDiv, range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { COMPONENTS, vectorOf } from '../generate/elements.js';
import type { Side } from '../generate/sides.js';
import type { KLoop, PanelAxis } from '../generate/spec.js';
import type { FusedWgslKernel } from '../kernel.js';

interface StepOptions {
  product?(a: string, b: string): string;
  /** A statement to go between the last load and the products that are left. */
  afterLoads?: string;
}

/** The accumulators of one invocation: `rows` by `groups` runs of four columns. */
export class RegisterTile {
  constructor(
    readonly rows: number,
    readonly groups: number,
  ) {}

  get names(): string[] {
    return range(this.rows).flatMap((row) => range(this.groups).map((group) => `acc${row}_${group}`));
  }

  declare(out: SourceWriter): void {
    for (const name of this.names) out.line(`var ${name} = vec4<Acc>();`);
  }

  /**
   * Adds `steps` steps, 1 or 4. `run(side, group, index)` is WGSL for one of the four runs that hold four lanes by four
   * steps: the run at step `index` if runs lie along lanes, and that of lane `index` if they lie along steps.
   */
  writeSteps(
    out: SourceWriter,
    steps: number,
    axes: Record<Side, PanelAxis>,
    run: (side: Side, group: number, index: number) => string,
    { product = (a, b) => `${a} * ${b}`, afterLoads }: StepOptions = {},
  ): void {
    const lanes = { a: this.rows, b: this.groups * 4 };
    const load = (side: Side, group: number, index: number) =>
      out.line(`let ${side}${group}_${index} = ${run(side, group, index)};`);
    const element = (side: Side, lane: number, step: number) =>
      axes[side] === 'lanes'
        ? `${side}${lane >> 2}_${step}.${COMPONENTS[lane % 4]}`
        : `${side}${lane >> 2}_${lane % 4}.${COMPONENTS[step]}`;
    for (const step of range(steps)) {
      for (const side of ['a', 'b'] as const) {
        if (axes[side] === 'lanes') for (const group of range(ceilDiv(lanes[side], 4))) load(side, group, step);
        else if (step === 0) for (const lane of range(lanes[side])) load(side, lane >> 2, lane % 4);
      }
      if (afterLoads && step === steps - 1) out.line(afterLoads);
      const columns = range(this.groups).map((group) => {
        if (axes.b === 'lanes') return `b${group}_${step}`;
        out.line(`let cols${group}_${step} = ${vectorOf((_, i) => element('b', group * 4 + i, step))};`);
        return `cols${group}_${step}`;
      });
      for (const row of range(this.rows)) {
        const a = element('a', row, step);
        for (const [group, b] of columns.entries()) out.line(`acc${row}_${group} += ${product(a, b)};`);
      }
    }
  }
}

/**
 * Invocations in a grid over the tile. Each owns blocks of 4×4 cells that lie a whole grid apart, so that neighbours
 * read neighbouring runs.
 */
export function invocationGrid({ tile, design }: FusedWgslKernel) {
  const registers = new RegisterTile(design.rows, design.cols / 4);
  const height = ceilDiv(tile.mr, design.rows);
  const width = ceilDiv(tile.nr, design.cols);
  // Each four invocations form a square: NVIDIA serves a wide load in half the cycles when they share in pairs.
  const [y, x] =
    height % 2 === 0 && width % 2 === 0
      ? [`local / ${2 * width}u * 2u + local / 2u % 2u`, `local / 4u % ${width / 2}u * 2u + local % 2u`]
      : [`local / ${width}u`, `local % ${width}u`];
  const { rows, groups } = registers;
  const shape: Omit<KLoop, 'write'> = {
    invocations: height * width,
    runs: rows * groups,
    runLength: 4,
    place: [
      `(i / ${4 * groups}u * ${height}u + ${y}) * 4u + i / ${groups}u % 4u`,
      `(i % ${groups}u * ${width}u + ${x}) * 4u`,
    ],
    overhangs: height * rows > tile.mr || width * design.cols > tile.nr,
    directives: design.native ? ['enable f16;'] : [],
  };
  return { registers, shape, across: { a: height, b: width }, position: `let a_group = ${y};\nlet b_group = ${x};` };
}
