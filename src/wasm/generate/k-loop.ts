// Generates k loops. The packed form has the signature of a hand-written loop, and is the template for one.

import { range } from '../../integers.js';
import type { KernelTypes, Tile } from '../../kernel/info.js';
import { SourceWriter } from '../../source-writer.js';
import { bytesFor, isBlock } from '../../tensor/element-type.js';
import { checkDesign, type Design, handwrittenDesign, hasPlainSweep, tileLayoutOf, VECTOR_BYTES } from '../kernel.js';
import { accumulatorsOf } from './finish.js';
import { quantizingLoop } from './quantizing-loop.js';

const STRIDED_SIGNATURE =
  'export function kLoop(k: usize, left: usize, leftStride: usize, right: usize, rightStride: usize, ops: usize): void';

/** Spelled out in AssemblyScript's own instructions, so that the template needs nothing but `finish`. */
function multiplyAdd(design: Design, acc: string, x: string, y: string): string {
  const shape = design.types.acc === 'f64' ? 'f64x2' : `${design.types.acc}x4`;
  if (design.relaxed) return `${acc} = ${shape}.relaxed_madd(${x}, ${y}, ${acc});`;
  const product = tileLayoutOf(design).leftPanel === 'i16' ? 'dot_i16x8_s' : 'mul';
  return `${acc} = ${shape}.add(${acc}, ${shape}.${product}(${x}, ${y}));`;
}

/** One group of steps: each row's value, broadcast, times the vectors of the other side. */
function writeOuterProduct(
  out: SourceWriter,
  design: Design,
  names: { left: string; right: string },
  addresses: { row(row: number): string; vector(offset: number): string },
): void {
  const geometry = tileLayoutOf(design);
  for (const vector of range(geometry.vectors)) {
    out.line(`const ${names.right}${vector} = v128.load(${addresses.vector(vector * VECTOR_BYTES)});`);
  }
  for (const { name, row, vector } of accumulatorsOf(geometry)) {
    const splat = `v128.load${8 * geometry.accBytes}_splat(${addresses.row(row)})`;
    if (vector === 0) out.line(`const ${names.left}${row} = ${splat};`);
    out.line(multiplyAdd(design, name, `${names.left}${row}`, `${names.right}${vector}`));
  }
}

function writeUnrolled(out: SourceWriter, design: Design, body: (turn: number) => void): void {
  const turns = design.tile.kr / tileLayoutOf(design).group;
  if (turns === 1) body(0);
  else for (const turn of range(turns)) out.block('', () => body(turn));
}

function declareZeros(out: SourceWriter, names: string[]): void {
  for (const name of names) out.line(`let ${name} = i32x4.splat(0);`);
}

function describePanels(design: Design): string {
  const { mr, nr, kr } = design.tile;
  const { transposed, width, leftPanel, group, vectors } = tileLayoutOf(design);
  const unit = group === 1 ? `k step, ${leftPanel} values` : `two k steps, pairs of ${leftPanel} values`;
  const columns = transposed || width === nr ? `${nr}` : `${nr}, then zeros up to ${width}`;
  const order = transposed ? 'column by column' : 'row by row';
  return `// The k loop of a ${mr}×${nr} kernel. tilecheck packs the operands, walks the tiles and handles the borders.
//
//   k    the number of steps: a multiple of the manifest's kr (${kr}), and perhaps 0
//   a    for each ${unit}, one for each row of the tile (${mr})
//   b    for each ${unit}, one for each column of the tile (${columns})
//   ops  for finish, which applies the ops and stores the tile
//
// Start from zero, and end by calling finish once with the accumulators ${order}, each in ${vectors} vector${vectors > 1 ? 's' : ''}.
`;
}

function packedLoop(design: Design): string {
  const geometry = tileLayoutOf(design);
  const { rows, width, accBytes, transposed, group } = geometry;
  const names = transposed ? { left: 'b', right: 'a' } : { left: 'a', right: 'b' };
  const accumulators = accumulatorsOf(geometry).map(({ name }) => name);
  const turns = design.tile.kr / group;
  const out = new SourceWriter().line(describePanels(design)).line('import { finish } from "tilecheck";\n');
  out.block('export function kLoop(k: i32, a: usize, b: usize, ops: usize): void', () => {
    declareZeros(out, accumulators);
    out.block(`for (let p = 0; p < k; p += ${design.tile.kr})`, () => {
      writeUnrolled(out, design, (turn) =>
        writeOuterProduct(out, design, names, {
          row: (row) => `${names.left}, ${(turn * rows + row) * accBytes}`,
          vector: (offset) => `${names.right}, ${turn * width * accBytes + offset}`,
        }),
      );
      out.line(`${names.left} += ${turns * rows * accBytes};\n${names.right} += ${turns * width * accBytes};`);
    });
    out.line(`finish(ops, ${accumulators.join(', ')});`);
  });
  return out.toString();
}

/** One tile's sums, from the panels at `left` and at the variable that `right` names. */
function writeStridedSums(out: SourceWriter, design: Design, right: string): void {
  const geometry = tileLayoutOf(design);
  const { rows, accBytes, leftPanel } = geometry;
  declareZeros(
    out,
    accumulatorsOf(geometry).map(({ name }) => name),
  );
  for (const row of range(rows)) out.line(`let row${row} = left + ${row} * leftStride;`);
  out.block(`for (const end = left + k * ${bytesFor(leftPanel, 1)}; row0 != end; )`, () => {
    writeUnrolled(out, design, (turn) => {
      const row = (index: number) => `row${index}, ${turn * accBytes}`;
      writeOuterProduct(out, design, { left: 'x', right: 'y' }, { row, vector: (offset) => `${right}, ${offset}` });
      out.line(`${right} += rightStride;`);
    });
    for (const row of range(rows)) out.line(`row${row} += ${bytesFor(leftPanel, design.tile.kr)};`);
  });
}

const PLAIN_SWEEP_SIGNATURE = `export function plainSweep(
  k: usize, left: usize, leftStride: usize, right: usize, rightStride: usize, rightBytes: usize,
  tile: Tile, col: usize, tiles: usize,
): void`;

/** Whole tiles side by side, with the ops of src/wasm/plain-tail.ts. */
function writePlainSweep(out: SourceWriter, design: Design): void {
  const geometry = tileLayoutOf(design);
  const accumulators = accumulatorsOf(geometry);
  const writeTile = () => {
    out.line('let panel = right;');
    writeStridedSums(out, design, 'panel');
    out.block('if (plain.bias)', () => {
      for (const vector of range(geometry.vectors))
        out.line(`const bias${vector} = v128.load(plain.bias + offset, ${vector * VECTOR_BYTES});`);
      for (const { name, vector } of accumulators) out.line(`${name} = add(${name}, bias${vector});`);
    });
    out.line('const floor = splatAt(tile.plain), ceiling = splatAt(tile.plain + 4), stride = plain.outStride;');
    out.line('const at = plain.out + tile.row * stride + offset;');
    for (const { name, row, vector } of accumulators)
      out.line(`v128.store(at + ${row} * stride, least(greatest(${name}, floor), ceiling), ${vector * VECTOR_BYTES});`);
    out.line(`right += rightBytes;\noffset += ${geometry.vectors * VECTOR_BYTES};`);
  };
  out.line().line('import { add, greatest, least, splatAt } from "tilecheck/fused/lanes";');
  out.line('import { Plain, Tile } from "tilecheck/fused/layout";\n');
  out.block(PLAIN_SWEEP_SIGNATURE, () => {
    out.line('const plain = changetype<Plain>(tile.plain);\nlet offset = 4 * col;');
    out.block('do', writeTile, '} while (--tiles);');
  });
}

function stridedLoop(design: Design): string {
  const accumulators = accumulatorsOf(tileLayoutOf(design)).map(({ name }) => name);
  const out = new SourceWriter().line('import { finish } from "tilecheck";\n');
  out.block(STRIDED_SIGNATURE, () => {
    writeStridedSums(out, design, 'right');
    out.line(`finish(ops, ${accumulators.join(', ')});`);
  });
  if (hasPlainSweep(design)) writePlainSweep(out, design);
  return out.toString();
}

/** Leaves the sum for each column spread over the lanes of its own vector. */
function writeDots(out: SourceWriter, design: Design, sums: string[]): void {
  const { leftPanel, rightPanel, group } = tileLayoutOf(design);
  const [type, size] = [`Type.${rightPanel}`, bytesFor(rightPanel, 1)];
  for (const col of sums.keys()) out.line(`let col${col} = right + ${col} * rightStride;`);
  if (isBlock(rightPanel)) {
    // One block fills the registers, so the columns take turns.
    for (const [col, sum] of sums.entries())
      out.line(`const ${sum} = dotBlocks(k, left, ${type}, col${col}, ${size});`);
    return;
  }
  const halves = rightPanel === 'f16';
  const next = (sum: string, col: string) =>
    halves ? `dotHalves(${sum}, x, y, ${col})` : `step(${sum}, x, loadVector(Type.${leftPanel}, ${type}, ${col}))`;
  declareZeros(out, sums);
  out.block(`for (const end = left + k * ${bytesFor(leftPanel, 1)}; left != end; )`, () => {
    writeUnrolled(out, design, () => {
      out.line(halves ? 'const x = v128.load(left), y = v128.load(left, 16);' : 'const x = v128.load(left);');
      for (const [col, sum] of sums.entries())
        out.line(`${sum} = ${next(sum, `col${col}`)};\ncol${col} += ${group * size};`);
      out.line(`left += ${bytesFor(leftPanel, group)};`);
    });
  });
}

function dotLoop(design: Design): string {
  const { width, vectors } = tileLayoutOf(design);
  const sums = range(width).map((col) => `sum${col}`);
  const out = new SourceWriter().line('import { finish } from "tilecheck";');
  const imports = { blocks: 'dotBlocks', convert: 'loadVector', halves: 'dotHalves', lanes: 'step, sumEach' };
  for (const [file, names] of Object.entries(imports)) out.line(`import { ${names} } from "tilecheck/fused/${file}";`);
  out.line('import { Type } from "tilecheck/fused/layout";\n');
  out.block(STRIDED_SIGNATURE, () => {
    writeDots(out, design, sums);
    const totals = range(vectors).map((vector) => `sumEach(${sums.slice(4 * vector, 4 * vector + 4).join(', ')})`);
    out.line(`finish(ops, ${totals.join(', ')});`);
  });
  return out.toString();
}

const LOOPS = {
  packed: packedLoop,
  strided: stridedLoop,
  dot: dotLoop,
  quantizing: (design: Design) => quantizingLoop(design, STRIDED_SIGNATURE),
};

export const kLoopSource = (design: Design): string => LOOPS[design.form](design);

const F32: KernelTypes = { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' };

/** A working k loop for a user to start from. */
export function kLoopTemplate({ mr, nr, kr = 1 }: Omit<Tile, 'kr'> & { kr?: number }, types = F32): string {
  const design = handwrittenDesign({ tile: { mr, nr, kr }, types });
  checkDesign(design);
  return kLoopSource(design);
}
