// The subgroup-matrix k loop: blocks of f16 or i8 are staged, and each subgroup multiplies fragments of them.

import type { AdapterInfo } from '../../backend.js';
import { UnavailableError } from '../../errors.js';
import { range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { plus } from '../generate/elements.js';
import { SIDES, type Side } from '../generate/sides.js';
import { type KLoopMaker, type Sides, writeMultiply } from '../generate/spec.js';
import { type FusedWgslKernel, MOST_INVOCATIONS, workgroupBytesOf } from '../kernel.js';
import { type Fragments, MatrixBlock } from './matrix-block.js';
import { feedOf, type StageVector } from './matrix-feeds.js';

/** As size and depth, the largest first. */
const FRAGMENT_SHAPES = [
  [16, 32],
  [16, 16],
  [8, 8],
];

/** What a printed kernel is written for. */
const USUAL_ADAPTER = { subgroupSizes: [32, 32], subgroupMatrices: ['f16:f32:16x16x16', 'i8:i32:16x16x32'] } as const;

/**
 * How the tile falls to subgroups, if the adapter has fragments with a square result that fit it, and one subgroup
 * size. `part` is the rows and columns that one subgroup holds.
 */
export function divideTile(
  { tile, design, types }: FusedWgslKernel,
  { subgroupSizes, subgroupMatrices }: Pick<AdapterInfo, 'subgroupSizes' | 'subgroupMatrices'> = USUAL_ADAPTER,
) {
  const element = types.a === 'i8' ? 'i8' : 'f16';
  const isOffered = ([size, depth]: number[]) =>
    tile.kr % depth === 0 && subgroupMatrices?.includes(`${element}:${types.acc}:${size}x${size}x${depth}`);
  const [size, depth] = FRAGMENT_SHAPES.find(isOffered) ?? [];
  const [subgroupSize, greatest] = subgroupSizes ?? [];
  if (!size || !subgroupSize || subgroupSize !== greatest) return undefined;
  // With smaller fragments more invocations share the tile, or each would need four times the code.
  const wanted = ((tile.mr * tile.nr) / (design.rows * design.cols)) * (16 / size) ** 2;
  const invocations = Math.min(wanted, MOST_INVOCATIONS);
  const part = { a: tile.mr, b: tile.nr };
  for (let parts = 1; parts < invocations / subgroupSize; parts *= 2) part[part.b >= part.a ? 'b' : 'a'] /= 2;
  const fits = Math.min(part.a, part.b) >= size && invocations >= subgroupSize && size * size >= 4 * subgroupSize;
  const fragments: Fragments = { element, size, depth };
  return fits ? { fragments, subgroupSize, invocations, part } : undefined;
}

/** A fragment must start at a whole vector, so small fragments of bytes get short ones. */
function vectorFor({ element, size }: Fragments): StageVector & { bytes: number } {
  if (element === 'f16') return { type: 'vec4<u32>', length: 8, bytes: 16 };
  return { type: size === 16 ? 'vec4<u32>' : 'vec2<u32>', length: size, bytes: size };
}

function blocksOf(
  kernel: FusedWgslKernel,
  sides: Sides,
  fragments: Fragments,
  invocations: number,
): Record<Side, MatrixBlock> {
  const { tile } = kernel;
  const vector = vectorFor(fragments);
  const withPadding = (padding: number) => {
    const shared = { steps: tile.kr, length: vector.length, invocations };
    const a = new MatrixBlock('a', feedOf(kernel, 'a', sides.a, vector), {
      ...shared,
      lanes: tile.mr,
      padding,
      start: 0,
    });
    return {
      a,
      b: new MatrixBlock('b', feedOf(kernel, 'b', sides.b, vector), {
        ...shared,
        lanes: tile.nr,
        padding,
        start: a.end,
      }),
    };
  };
  const padded = withPadding(1);
  return padded.b.end * vector.bytes <= workgroupBytesOf(kernel) ? padded : withPadding(0);
}

export const matrixLoop: KLoopMaker = (kernel, adapter) => {
  const division = divideTile(kernel, adapter);
  if (!division) {
    const needs = `one subgroup size, and subgroup matrices with ${kernel.types.acc} sums that fit its tile`;
    throw new UnavailableError(`${kernel.name} needs ${needs}.`);
  }
  const { fragments, subgroupSize, invocations, part } = division;
  const { size, depth } = fragments;
  const { acc } = kernel.types;
  const vector = vectorFor(fragments);
  const vectorsInRun = 16 / vector.bytes;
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
        out.line(`let ${side}${i} = ${blocks[side].fragment(fragments, `(${plus(`${side}_lane`, i * size)})`, step)};`);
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
      out.line(
        `subgroupMatrixStore<row_major>(&stage, subgroup * ${fragmentRuns * vectorsInRun}u, ${name}, ${(size / 4) * vectorsInRun}u);`,
      );
      out.line('workgroupBarrier();');
      for (const i of range(runsEach)) {
        const at = plus(`${owner} * ${fragmentRuns}u + local % ${subgroupSize}u`, i * subgroupSize);
        const run = vectorsInRun === 1 ? `stage[${at}]` : `vec4(stage[2u * (${at})], stage[2u * (${at}) + 1u])`;
        out.line(`sums[${index * runsEach + i}] = from_${acc}x4(${run});`);
      }
    });
    out.line('return sums;');
  }

  function writeBody(out: SourceWriter, blocks: Record<Side, MatrixBlock>, unrolled: boolean): void {
    out.line(`let subgroup = subgroup_id % ${invocations / subgroupSize}u;`);
    out.line(`let a_lane = subgroup / ${across}u * ${part.a}u;\nlet b_lane = subgroup % ${across}u * ${part.b}u;`);
    for (const side of SIDES) blocks[side].writeSetup(out);
    for (const { name } of sums) out.line(`var ${name} = subgroup_matrix_result<${acc}, ${size}, ${size}>();`);
    for (const side of SIDES) blocks[side].writeFetches(out, 'first');
    out.block('for (var p = first; p < end; p += KR)', () => {
      for (const side of SIDES) blocks[side].writeStores(out);
      out.line('workgroupBarrier();');
      for (const side of SIDES) blocks[side].writeFetches(out, 'p + KR');
      const product = (step: string) => () => writeProduct(out, blocks, step);
      if (unrolled) for (const turn of range(kernel.tile.kr / depth)) out.block('', product(`${turn * depth}u`));
      else out.block(`for (var step = 0u; step < KR; step += ${depth}u)`, product('step'));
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
    directives: [
      ...(fragments.element === 'f16' ? ['enable f16;'] : []),
      'enable subgroups;',
      'requires subgroup_id;',
      'enable chromium_experimental_subgroup_matrix;',
    ],
    builtins,
    wideLength: vector.length,
    write(out, sides, unrolled) {
      const blocks = blocksOf(kernel, sides, fragments, invocations);
      for (const side of SIDES) blocks[side].feed.declare(out);
      out.line(
        `var<workgroup> stage: array<${vector.type}, ${Math.max(blocks.b.end, invocations * runsEach * vectorsInRun)}>;\n`,
      );
      writeMultiply(out, () => writeBody(out, blocks, unrolled), builtins);
    },
  };
};
