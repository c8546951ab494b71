// The k loops for a few rows, which read B once: invocations share k between them, and add their sums at the end.

import { ceilDiv, range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { type BlockType, isBlock } from '../../tensor/element-type.js';
import { LOADED_TYPES, STRETCH, stepOfRun } from '../blocks.js';
import { plus, vectorOf } from '../generate/elements.js';
import { along, loaderOf, writeSide } from '../generate/sides.js';
import { type KLoopMaker, type Sides, writeMultiply } from '../generate/spec.js';
import { type FusedWgslKernel, WORKGROUP_BYTES } from '../kernel.js';
import { RegisterTile } from './register-tile.js';

/** The steps that one invocation takes at a time. */
export const stepsPerShare = ({ types }: Pick<FusedWgslKernel, 'types'>): number => (isBlock(types.b) ? STRETCH : 4);

/** The workgroup is `shares` along k by `width` along n. */
export function vectorGrid(kernel: FusedWgslKernel) {
  const { tile, design } = kernel;
  return { shares: tile.kr / stepsPerShare(kernel) / design.rows, width: ceilDiv(tile.nr, design.cols) };
}

const columnAt = (lane: string) => `params.b.offset + min(${lane}, params.b.last_row) * params.b.row_stride`;

/**
 * Works out a value for each of an invocation's columns, and returns how to name it. Decoding is long, so a shader that
 * is not unrolled holds it once, in a loop.
 */
type EachColumn = (name: string, type: string, value: (column: Column) => string) => (column: Column) => string;

/** A number, or the variable of that loop. */
type Column = number | 'each';

const startOf = (column: Column) => columnAt(column === 'each' ? 'b_lane + each' : plus('b_lane', column));

function eachColumnOf(out: SourceWriter, count: number, unrolled: boolean): EachColumn {
  return (name, type, value) => {
    if (unrolled) {
      for (const column of range(count)) out.line(`let ${name}${column} = ${value(column)};`);
      return (column) => `${name}${column}`;
    }
    out.line(`var ${name} = array<${type}, ${count}>();`);
    out.block(`for (var each = 0u; each < ${count}u; each++)`, () => out.line(`${name}[each] = ${value('each')};`));
    return (column) => `${name}[${column}]`;
  };
}

/** For one row, each block's sum is scaled once. */
function writeBlockDots(out: SourceWriter, kernel: FusedWgslKernel, registers: RegisterTile, unrolled: boolean): void {
  const type = kernel.types.b as BlockType;
  const runs = range(STRETCH / 4).map((run) => `a_load(origin.x, ${stepOfRun(type, run)})`);
  out.line(`let a = array<vec4<f32>, ${runs.length}>(${runs.join(', ')});`);
  const eachColumn = eachColumnOf(out, kernel.design.cols, unrolled);
  const sum = eachColumn('sum', 'f32', (column) => `${type}_dot(${startOf(column)}, p, a)`);
  for (const [group, name] of registers.names.entries())
    out.line(`${name} += ${vectorOf((_, i) => sum(group * 4 + i))};`);
}

/** For several rows, the weights are scaled, since a sum for each block would double the registers. */
function writeBlockSteps(
  out: SourceWriter,
  kernel: FusedWgslKernel,
  registers: RegisterTile,
  { unrolled, wide }: { unrolled: boolean; wide: boolean },
): void {
  const type = kernel.types.b as BlockType;
  const eachColumn = eachColumnOf(out, kernel.design.cols, unrolled);
  const [scales, codes] = (['scales', 'codes'] as const).map((part) =>
    eachColumn(part, LOADED_TYPES[type][part], (column) => `${type}_${part}(${startOf(column)}, p)`),
  );
  // Whole blocks lie inside A, so a row's runs need no clamp of their own.
  for (const row of range(wide ? registers.rows : 0)) {
    const lane = `min(${plus('origin.x', row)}, params.a.last_row)`;
    out.line(`let a_start${row} = (params.a.offset + ${lane} * params.a.row_stride + p) / 4u;`);
  }
  const writeRun = (run: string) => {
    const weights = eachColumn('weights', 'vec4<f32>', (at) => `${type}_four(${codes(at)}, ${scales(at)}, ${run})`);
    registers.writeSteps(out, 4, { a: 'steps', b: 'steps' }, (side, group, index) => {
      const lane = group * 4 + index;
      if (side === 'b') return weights(lane);
      return wide
        ? `from_f32x4(a_data[a_start${lane} + ${run}])`
        : `a_load(${plus('origin.x', lane)}, p + ${run} * 4u)`;
    });
  };
  if (unrolled) for (const run of range(STRETCH / 4)) out.block('', () => writeRun(`${run}u`));
  else out.block(`for (var run = 0u; run < ${STRETCH / 4}u; run++)`, () => writeRun('run'));
}

/** Leaves this invocation's share of the sums in `registers`, for the columns of its `column` in the grid. */
function writeShare(
  out: SourceWriter,
  kernel: FusedWgslKernel,
  { a, b }: Sides,
  registers: RegisterTile,
  unrolled: boolean,
): void {
  const { shares, width } = vectorGrid(kernel);
  const steps = stepsPerShare(kernel);
  const blocks = isBlock(kernel.types.b);
  // Neighbours read neighbouring runs of B. Beside blocks, several rows of A cost more, so neighbours share those.
  const alongK = b.axis === 'steps' && !(blocks && registers.rows > 1);
  const [share, column] = alongK ? [`% ${shares}u`, `/ ${shares}u`] : [`/ ${width}u`, `% ${width}u`];
  out.line(`let share = local ${share};\nlet column = local ${column};`);
  out.line(`let b_lane = origin.y + column * ${kernel.design.cols}u;`);
  registers.declare(out);
  out.block(`for (var start = first + share * ${steps}u; start < end; start += KR)`, () => {
    for (const turn of range(kernel.design.rows)) {
      const p = plus('start', turn * shares * steps);
      out.block(blocks && turn > 0 ? `if (${p} < end)` : '', () => {
        out.line(`let p = ${p};`);
        if (blocks && registers.rows === 1) return writeBlockDots(out, kernel, registers, unrolled);
        if (blocks) return writeBlockSteps(out, kernel, registers, { unrolled, wide: along('steps', a).wide });
        registers.writeSteps(out, 4, { a: 'steps', b: b.axis }, (side, group, index) => {
          if (side === 'a') return `${loaderOf('a')}(${plus('origin.x', group * 4 + index)}, p)`;
          const [lane, step] = b.axis === 'lanes' ? [0, index] : [index, 0];
          return `${loaderOf('b')}(${plus('b_lane', group * 4 + lane)}, ${plus('p', step)})`;
        });
      });
    }
  });
}

const VECTOR_BYTES = 16;

export const vectorLoop: KLoopMaker = (kernel) => {
  const { shares, width } = vectorGrid(kernel);
  const registers = new RegisterTile(kernel.tile.mr, kernel.design.cols / 4);
  const { rows, groups, names } = registers;
  const runs = width * groups;
  const bySubgroup = kernel.design.form === 'subgroup';
  const builtins = bySubgroup ? ['subgroup_id', 'num_subgroups'] : [];
  // The shares meet in workgroup memory, as many rows in each round as fit there and have an invocation for each run.
  const fitting = Math.floor(Math.min(WORKGROUP_BYTES / VECTOR_BYTES / (shares * runs), shares / groups));
  const together = Math.max(1, Math.min(rows, fitting));
  const [rounds, totals] = [ceilDiv(rows, together), together * runs];

  /** The first invocations each add up one run of columns, always in the same order. */
  function writeRound(out: SourceWriter, round: number, unrolled: boolean): void {
    if (round > 0) out.line('workgroupBarrier();');
    out.block(bySubgroup ? 'if (subgroupElect())' : '', () => {
      const start = `${bySubgroup ? 'subgroup_id' : 'share'} * ${totals}u + column * ${groups}u`;
      for (const [index, name] of names.slice(round * together * groups, (round + 1) * together * groups).entries())
        out.line(`partials[${plus(start, Math.floor(index / groups) * runs + (index % groups))}] = ${name};`);
    });
    out.line('workgroupBarrier();');
    out.block(`if (local < ${totals}u)`, () => {
      const add = (share: string) => out.line(`sums[${round}] += partials[${share} * ${totals}u + local];`);
      // Written out, the loads overlap. Only blocks take few enough turns of the k loop to gain by it.
      if (unrolled && !bySubgroup && isBlock(kernel.types.b)) for (const share of range(shares)) add(`${share}u`);
      else out.block(`for (var i = 0u; i < ${bySubgroup ? 'num_subgroups' : `${shares}u`}; i++)`, () => add('i'));
    });
  }

  return {
    invocations: shares * width,
    runs: rounds,
    runLength: 4,
    place: [`select(MR, i * ${together}u + local / ${runs}u, local < ${totals}u)`, `local % ${runs}u * 4u`],
    overhangs: true,
    directives: bySubgroup ? ['enable subgroups;', 'requires subgroup_id;'] : [],
    builtins,
    write(out, sides, unrolled) {
      writeSide(out, kernel, 'a', along('steps', sides.a));
      writeSide(out, kernel, 'b', sides.b);
      out.line(`var<workgroup> partials: array<vec4<Acc>, ${shares * totals}>;`).line();
      const writeBody = () => {
        writeShare(out, kernel, sides, registers, unrolled);
        // Every invocation has the same columns, so it does not matter which of them a subgroup holds, or how many.
        if (bySubgroup) for (const name of names) out.line(`${name} = subgroupAdd(${name});`);
        out.line('var sums = Sums();');
        for (const round of range(rounds)) writeRound(out, round, unrolled);
        out.line('return sums;');
      };
      writeMultiply(out, writeBody, builtins);
    },
  };
};
