// The k loops for one row: invocations share k between them, and add their sums at the end.

import { ceilDiv, range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { blockLengthOf, isBlock } from '../../tensor/element-type.js';
import { plus, vectorOf } from '../generate/elements.js';
import { along, loaderOf, writeSide } from '../generate/sides.js';
import { type KLoopMaker, type Sides, writeMultiply } from '../generate/spec.js';
import type { FusedWgslKernel } from '../kernel.js';
import { RegisterTile } from './register-tile.js';

/** The steps that one invocation takes at a time. */
export const stepsPerShare = ({ types }: Pick<FusedWgslKernel, 'types'>): number =>
  isBlock(types.b) ? blockLengthOf(types.b) : 4;

/** The workgroup is `shares` along k by `width` along n. */
export function vectorGrid(kernel: FusedWgslKernel) {
  const { tile, design } = kernel;
  return { shares: tile.kr / stepsPerShare(kernel) / design.rows, width: ceilDiv(tile.nr, design.cols) };
}

function writeBlockProduct(out: SourceWriter, { types }: FusedWgslKernel, registers: RegisterTile): void {
  const runs = range(blockLengthOf(types.b) / 4).map((i) => `a_load(origin.x, ${plus('p', 4 * i)})`);
  out.line(`let a = array(${runs.join(', ')});`);
  registers.names.forEach((name, group) => {
    const column = (i: number) =>
      `params.b.offset + min(${plus('b_lane', group * 4 + i)}, params.b.last_row) * params.b.row_stride`;
    out.line(`${name} += ${vectorOf((_, i) => `${types.b}_dot(${column(i)}, p, a)`)};`);
  });
}

/** Leaves this invocation's share of the sums in `registers`, for the columns of its `column` in the grid. */
function writeShare(out: SourceWriter, kernel: FusedWgslKernel, { b }: Sides, registers: RegisterTile): void {
  const { shares, width } = vectorGrid(kernel);
  const steps = stepsPerShare(kernel);
  const [share, column] = b.axis === 'steps' ? [`% ${shares}u`, `/ ${shares}u`] : [`/ ${width}u`, `% ${width}u`];
  out.line(`let share = local ${share};\nlet column = local ${column};`);
  out.line(`let b_lane = origin.y + column * ${kernel.design.cols}u;`);
  registers.declare(out);
  out.block(`for (var start = first + share * ${steps}u; start < end; start += KR)`, () => {
    for (const turn of range(kernel.design.rows)) {
      const blocks = isBlock(kernel.types.b);
      const p = plus('start', turn * shares * steps);
      out.block(blocks && turn > 0 ? `if (${p} < end)` : '', () => {
        out.line(`let p = ${p};`);
        if (blocks) return writeBlockProduct(out, kernel, registers);
        registers.writeSteps(out, 4, { a: 'steps', b: b.axis }, (side, group, index) => {
          if (side === 'a') return `${loaderOf('a')}(origin.x, p)`;
          const [lane, step] = b.axis === 'lanes' ? [0, index] : [index, 0];
          return `${loaderOf('b')}(${plus('b_lane', group * 4 + lane)}, ${plus('p', step)})`;
        });
      });
    }
  });
}

/** After the barrier, the first invocations each add up one run of columns, always in the same order. */
function writeTotal(out: SourceWriter, runs: number, shares: string): void {
  out.line('workgroupBarrier();\nvar total = vec4<Acc>();');
  out.block(`if (local < ${runs}u)`, () => {
    out.block(`for (var i = 0u; i < ${shares}; i++)`, () => out.line(`total += partials[i * ${runs}u + local];`));
  });
  out.line('return Sums(total);');
}

export const vectorLoop: KLoopMaker = (kernel) => {
  const { shares, width } = vectorGrid(kernel);
  const registers = new RegisterTile(1, kernel.design.cols / 4);
  const runs = width * registers.groups;
  const bySubgroup = kernel.design.form === 'subgroup';
  const builtins = bySubgroup ? ['subgroup_id', 'num_subgroups'] : [];

  function writeBody(out: SourceWriter, sides: Sides): void {
    writeShare(out, kernel, sides, registers);
    // Every invocation has the same columns, so it does not matter which of them a subgroup holds, or how many.
    if (bySubgroup) for (const name of registers.names) out.line(`${name} = subgroupAdd(${name});`);
    out.block(bySubgroup ? 'if (subgroupElect())' : '', () => {
      const start = `${bySubgroup ? 'subgroup_id' : 'share'} * ${runs}u + column * ${registers.groups}u`;
      for (const [group, name] of registers.names.entries()) out.line(`partials[${plus(start, group)}] = ${name};`);
    });
    writeTotal(out, runs, bySubgroup ? 'num_subgroups' : `${shares}u`);
  }

  return {
    invocations: shares * width,
    runs: 1,
    runLength: 4,
    place: ['0u', 'local * 4u'],
    overhangs: true,
    directives: bySubgroup ? ['enable subgroups;'] : [],
    builtins,
    write(out, sides) {
      writeSide(out, kernel, 'a', along('steps', sides.a));
      writeSide(out, kernel, 'b', sides.b);
      out.line(`var<workgroup> partials: array<vec4<Acc>, ${shares * runs}>;`).line();
      writeMultiply(out, () => writeBody(out, sides), builtins);
    },
  };
};
