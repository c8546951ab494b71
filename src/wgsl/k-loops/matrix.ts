// The subgroup-matrix k loop: blocks of f16 are staged, and each subgroup multiplies fragments of them.

import type { AdapterInfo } from '../../backend.js';
import { UnavailableError } from '../../errors.js';
import { range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { plus } from '../generate/elements.js';
import { SIDES, type Side } from '../generate/sides.js';
import { type KLoopMaker, type Sides, writeMultiply } from '../generate/spec.js';
import { type FusedWgslKernel, MOST_INVOCATIONS, WORKGROUP_BYTES } from '../kernel.js';
import { MatrixBlock, RUN } from './matrix-block.js';

const VECTOR_BYTES = 16;

/** What a printed kernel is written for. */
const USUAL_ADAPTER = { subgroupSizes: [32, 32], subgroupMatrices: ['f16:f32:16x16x16'] } as const;

/**
 * How the tile falls to subgroups, if the adapter has square fragments that fit it, and one subgroup size. `size` is
 * the side of a fragment, and `part` the rows and columns that one subgroup holds.
 */
export function divideTile(
  { tile, design }: FusedWgslKernel,
  { subgroupSizes, subgroupMatrices }: Pick<AdapterInfo, 'subgroupSizes' | 'subgroupMatrices'> = USUAL_ADAPTER,
) {
  const size = [16, 8].find((side) => subgroupMatrices?.includes(`f16:f32:${side}x${side}x${side}`));
  const [subgroupSize, greatest] = subgroupSizes ?? [];
  if (!size || !subgroupSize || subgroupSize !== greatest) return undefined;
  // With smaller fragments more invocations share the tile, or each would need four times the code.
  const wanted = ((tile.mr * tile.nr) / (design.rows * design.cols)) * (16 / size) ** 2;
  const invocations = Math.min(wanted, MOST_INVOCATIONS);
  const part = { a: tile.mr, b: tile.nr };
  for (let parts = 1; parts < invocations / subgroupSize; parts *= 2) part[part.b >= part.a ? 'b' : 'a'] /= 2;
  const fits = Math.min(part.a, part.b) >= size && invocations >= subgroupSize && size * size >= 4 * subgroupSize;
  return fits ? { size, subgroupSize, invocations, part } : undefined;
}

function blocksOf({ tile }: FusedWgslKernel, sides: Sides, invocations: number): Record<Side, MatrixBlock> {
  const withPadding = (padding: number) => {
    const shared = { steps: tile.kr, padding, invocations };
    const a = new MatrixBlock('a', sides.a, { ...shared, lanes: tile.mr, start: 0 });
    return { a, b: new MatrixBlock('b', sides.b, { ...shared, lanes: tile.nr, start: a.end }) };
  };
  const padded = withPadding(1);
  return padded.b.end * VECTOR_BYTES <= WORKGROUP_BYTES ? padded : withPadding(0);
}

export const matrixLoop: KLoopMaker = (kernel, adapter) => {
  const division = divideTile(kernel, adapter);
  if (!division) {
    const needs = 'one subgroup size, and square f16 subgroup matrices that fit its tile';
    throw new UnavailableError(`${kernel.name} needs ${needs}.`);
  }
  const { size, subgroupSize, invocations, part } = division;
  const count = { a: part.a / size, b: part.b / size };
  const across = kernel.tile.nr / part.b;
  const sums = range(count.a).flatMap((row) => range(count.b).map((col) => ({ row, col, name: `acc${row}_${col}` })));
  const fragmentRuns = (size * size) / 4;
  const runsEach = fragmentRuns / subgroupSize;
  // Which invocations a subgroup holds is not known, so sums are dealt out by invocation index instead.
  const owner = `local / ${subgroupSize}u`;
  const within = `(i % ${runsEach}u * ${subgroupSize}u + local % ${subgroupSize}u)`;

  function writeProduct(out: SourceWriter, blocks: Record<Side, MatrixBlock>, step: string): void {
    for (const side of SIDES) {
      for (const i of range(count[side])) {
        out.line(`let ${side}${i} = ${blocks[side].fragment(size, `(${plus(`${side}_lane`, i * size)})`, step)};`);
      }
    }
    for (const { row, col, name } of sums)
      out.line(`${name} = subgroupMatrixMultiplyAccumulate(a${row}, b${col}, ${name});`);
  }

  /** A fragment is opaque, so its sums reach the ops through the stage. */
  function writeDealing(out: SourceWriter): void {
    out.line('var sums = Sums();');
    sums.forEach(({ name }, index) => {
      if (index > 0) out.line('workgroupBarrier();');
      out.line(`subgroupMatrixStore<row_major>(&stage, subgroup * ${fragmentRuns}u, ${name}, ${size / 4}u);`);
      out.line('workgroupBarrier();');
      for (const i of range(runsEach)) {
        const at = plus(`${owner} * ${fragmentRuns}u + local % ${subgroupSize}u`, i * subgroupSize);
        out.line(`sums[${index * runsEach + i}] = from_f32x4(stage[${at}]);`);
      }
    });
    out.line('return sums;');
  }

  function writeBody(out: SourceWriter, blocks: Record<Side, MatrixBlock>, unrolled: boolean): void {
    out.line(`let subgroup = subgroup_id % ${invocations / subgroupSize}u;`);
    out.line(`let a_lane = subgroup / ${across}u * ${part.a}u;\nlet b_lane = subgroup % ${across}u * ${part.b}u;`);
    for (const side of SIDES) blocks[side].writeSetup(out);
    for (const { name } of sums) out.line(`var ${name} = subgroup_matrix_result<f32, ${size}, ${size}>();`);
    for (const side of SIDES) blocks[side].writeFetches(out, 'first');
    out.block('for (var p = first; p < end; p += KR)', () => {
      for (const side of SIDES) blocks[side].writeStores(out);
      out.line('workgroupBarrier();');
      for (const side of SIDES) blocks[side].writeFetches(out, 'p + KR');
      const product = (step: string) => () => writeProduct(out, blocks, step);
      if (unrolled) for (const turn of range(kernel.tile.kr / size)) out.block('', product(`${turn * size}u`));
      else out.block(`for (var step = 0u; step < KR; step += ${size}u)`, product('step'));
      out.line('workgroupBarrier();');
    });
    writeDealing(out);
  }

  const builtins = ['subgroup_id'];
  return {
    invocations,
    runs: sums.length * runsEach,
    runLength: 4,
    place: [
      `${owner} / ${across}u * ${part.a}u + i / ${runsEach * count.b}u * ${size}u + ${within} / ${size / 4}u`,
      `${owner} % ${across}u * ${part.b}u + i / ${runsEach}u % ${count.b}u * ${size}u + ${within} % ${size / 4}u * 4u`,
    ],
    overhangs: false,
    directives: ['enable f16;', 'enable subgroups;', 'enable chromium_experimental_subgroup_matrix;'],
    builtins,
    wideLength: RUN,
    write(out, sides, unrolled) {
      const blocks = blocksOf(kernel, sides, invocations);
      for (const side of SIDES) blocks[side].declare(out);
      out.line(`var<workgroup> stage: array<vec4<u32>, ${Math.max(blocks.b.end, invocations * runsEach)}>;\n`);
      writeMultiply(out, () => writeBody(out, blocks, unrolled), builtins);
    },
  };
};
