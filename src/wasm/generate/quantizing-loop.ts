// Generates the k loop of a kernel that rounds A to 8 bits. src/wasm/quantizing.ts describes its panels.
//
// For each group of steps, a patch of the tile is summed as integers in registers, four steps at a time. It is then
// scaled and added to the tile's f32 sums, which wait in scratch. Rows go in fours and then alone, and `finish` takes one
// row at a time, so one packed B serves any number of rows, with no work on rows that are not there.
//
// Node 20's compiler issues all the loads of a basic block first, and spills what does not fit in the registers. So the
// fours are parted by exits that are never taken: `never` is 0, which the optimizer cannot know of an exported function.

import { range } from '../../integers.js';
import { SourceWriter } from '../../source-writer.js';
import { type BlockType, blockLengthOf } from '../../tensor/element-type.js';
import { type Design, tileLayoutOf, VECTOR_BYTES } from '../kernel.js';
import { quantizedLayoutOf, RING_BYTES, RUN } from '../quantizing.js';

/** The rows, and the vectors of columns, whose sums are in registers together. */
interface Patch {
  rows: number;
  vectors: number;
}

type Layout = ReturnType<typeof quantizedLayoutOf> & { design: Design; width: number };

const PATCHES: readonly Patch[] = [
  { rows: 4, vectors: 2 },
  { rows: 1, vectors: 4 },
];

/** The rows whose values of A fit in the registers beside the sums. */
const ROWS_BETWEEN_EXITS = 2;

/** Writes the sums of one patch over one group of a run, which is its `half` if the run has two. */
class GroupWriter {
  /** The sums that have their first term. */
  readonly #started = new Set<string>();
  #exits = 0;

  constructor(
    private readonly out: SourceWriter,
    private readonly layout: Layout,
    private readonly patch: Patch,
    private readonly half: number,
  ) {}

  write(): void {
    const { out, layout, patch, half } = this;
    for (const row of range(patch.rows))
      for (const vector of range(patch.vectors)) out.line(`let sum${row}_${vector}: v128;`);
    // A vector of nibbles holds one four from each half of the run.
    const fours =
      layout.bits === 4
        ? range(4).flatMap((four) => [four, four + 4])
        : range(layout.group / 4).map((four) => (half * layout.group) / 4 + four);
    const writeFours = () => {
      for (const four of fours) {
        if (four !== fours[0]) this.#writeExit();
        this.#writeFour(four);
      }
    };
    out.block('do', writeFours, '} while (false);');
    for (const row of range(patch.rows)) out.line(`const scale${row} = ${this.#word(row, 0)};`);
    for (const vector of range(patch.vectors)) this.#writeScaling(vector);
  }

  #writeExit(): void {
    this.out.line(`if (never == ${100 * this.half + ++this.#exits}) break;`);
  }

  /** Word 0 of a row's record is its scale. Each group's word follows. */
  #word(row: number, index: number): string {
    const { recordBytes, codeBytesOfA } = this.layout;
    return `v128.load32_splat(records + ${row * recordBytes + codeBytesOfA + 4 * index})`;
  }

  /** Four steps of four columns, as unsigned bytes. */
  #bytes(four: number, vector: number): string {
    const { bits, width, factorBytes } = this.layout;
    const stored = (index: number) => `v128.load(codes, ${width * (factorBytes + 4 * index) + vector * VECTOR_BYTES})`;
    if (bits === 8) return stored(four);
    if (bits === 4) return `v128.and(${four < 4 ? stored(four) : `i16x8.shr_u(${stored(four - 4)}, 4)`}, codeMask)`;
    const first = 3 * Math.floor(four / 4);
    if (four % 4 < 3) return `v128.and(${stored(first + (four % 4))}, codeMask)`;
    return `fromTopBits(${[0, 1, 2].map((index) => stored(first + index)).join(', ')}, codeMask)`;
  }

  #writeFour(four: number): void {
    const { out, patch } = this;
    const { wide, recordBytes, offset } = this.layout;
    const [add, dot] = wide ? ['i32x4.add', 'i32x4.dot_i16x8_s'] : ['i16x8.add', 'i16x8.relaxed_dot_i8x16_i7x16_s'];
    const parts = wide ? ['v128.and(BYTES, byteMask)', 'i16x8.shr_u(BYTES, 8)'] : ['BYTES'];
    const vectors = range(patch.vectors);
    for (const vector of vectors) out.line(`const bytes${four}_${vector} = ${this.#bytes(four, vector)};`);
    for (const [part, codes] of parts.entries()) {
      const turn = four * parts.length + part;
      const inRecord = (Math.floor(four / 4) * parts.length + part) * RING_BYTES + 4 * (four % 4);
      for (const vector of vectors)
        out.line(`const b${turn}_${vector} = ${codes.replace('BYTES', `bytes${four}_${vector}`)};`);
      for (const row of range(patch.rows)) {
        if (row > 0 && row % ROWS_BETWEEN_EXITS === 0) this.#writeExit();
        out.line(`const a${turn}_${row} = v128.load(records, ${row * recordBytes + inRecord}, 4);`);
        for (const vector of vectors) {
          const [sum, product] = [`sum${row}_${vector}`, `${dot}(a${turn}_${row}, b${turn}_${vector})`];
          const before = this.#started.has(sum) ? sum : offset && this.#word(row, 1 + this.half);
          out.line(`${sum} = ${before ? `${add}(${before}, ${product})` : product};`);
          this.#started.add(sum);
        }
      }
    }
  }

  #writeScaling(vector: number): void {
    const { out, patch, half } = this;
    const { design, width, wide, offset, scales, factors } = this.layout;
    const type = `Type.${design.types.b}`;
    const scale = (index: number) => `v128.load(scales, ${4 * index * width + vector * VECTOR_BYTES})`;
    out.line(`const factors${vector} = ${factors ? `v128.load16x4_u(factors, ${8 * vector})` : 'zero()'};`);
    out.line(`const step${vector} = stepOf(${type}, ${scale(0)}, factors${vector}, ${half});`);
    if (!offset) out.line(`const minimum${vector} = minimumOf(${type}, ${scale(scales - 1)}, factors${vector});`);
    for (const row of range(patch.rows)) {
      const sum = wide ? `sum${row}_${vector}` : `i32x4.dot_i16x8_s(sum${row}_${vector}, ones)`;
      const scaled = `f32x4.mul(f32x4.convert_i32x4_s(${sum}), step${vector})`;
      const value = offset ? scaled : `addProduct(${scaled}, minimum${vector}, ${this.#word(row, 1)})`;
      const at = 4 * row * width + vector * VECTOR_BYTES;
      out.line(`v128.store(sums, addProduct(v128.load(sums, ${at}), ${value}, scale${row}), ${at});`);
    }
  }
}

/** Exported, so that it stays a function with registers of its own. */
function writeRowsFunction(out: SourceWriter, layout: Layout, patch: Patch): void {
  const { design, width } = layout;
  const length = blockLengthOf(design.types.b);
  const writeRun = () => {
    const writePatch = () => {
      out.line('// Otherwise the engine works out every address in A ahead of the loop, and spills them.');
      out.line('const records = a + (column & never);');
      out.line(
        'const codes = run + column, factors = run + column / 2, scales = block + column, sums = rowSums + column;',
      );
      for (const half of range(RUN / layout.group))
        out.block('', () => new GroupWriter(out, layout, patch, half).write());
    };
    const step = patch.vectors * VECTOR_BYTES;
    out.line('let column: usize = 0;');
    if (step === 4 * width) writePatch();
    else out.block('do', writePatch, `} while ((column += ${step}) != ${4 * width});`);
    out.line(`a += ${design.tile.mr * layout.recordBytes};`);
  };
  out.block(
    `export function sum${patch.rows}Rows(k: usize, a: usize, block: usize, rowSums: usize, never: usize): void`,
    () => {
      out.line('// A constant would be built again at each use.');
      out.line(`const codeMask = i8x16.splat(<i8>(never + ${2 ** layout.bits - 1}));`);
      out.line('const byteMask = i16x8.splat(<i16>(never + 255)), ones = i16x8.splat(<i16>(never + 1));');
      out.block(`for (; k; k -= ${length}, block += ${width * layout.blockBytes})`, () => {
        out.line(`let run = block + ${width * layout.headerBytes};`);
        const more = `(run += ${width * layout.runBytes}) != block + ${width * layout.blockBytes}`;
        if (length === RUN) writeRun();
        else out.block('do', writeRun, `} while (${more});`);
      });
    },
  );
}

const IMPORTS = {
  formats: 'minimumOf, stepOf',
  lanes: 'addProduct, zero',
  layout: 'ROW_BYTES, Tile, Type',
  'pack-codes': 'fromTopBits',
};

export function quantizingLoop(design: Design, signature: string): string {
  const { width, vectors } = tileLayoutOf(design);
  const layout = { ...quantizedLayoutOf(design.types.b as BlockType, design.relaxed), design, width };
  const [sums, offsets] = ['sums + row * ROW_BYTES', range(vectors).map((vector) => vector * VECTOR_BYTES)];
  const out = new SourceWriter().line('import { finish } from "tilecheck";');
  for (const [file, names] of Object.entries(IMPORTS)) out.line(`import { ${names} } from "tilecheck/fused/${file}";`);
  for (const patch of PATCHES) writeRowsFunction(out.line(), layout, patch);
  out.line().block(signature, () => {
    out.line('const tile = changetype<Tile>(ops), sums = tile.spilled, rows = tile.rows;');
    out.block('for (let row: usize = 0; row != rows; row++)', () => {
      for (const offset of offsets) out.line(`v128.store(${sums}, zero(), ${offset});`);
    });
    out.line('let row: usize = 0;');
    for (const { rows } of PATCHES) {
      out.block(`for (; rows - row >= ${rows}; row += ${rows})`, () =>
        out.line(`sum${rows}Rows(k, left + row * ${layout.recordBytes}, right, ${sums}, 0);`),
      );
    }
    out.block('for (row = 0; row != rows; row++, tile.row++, tile.partial += ROW_BYTES)', () =>
      out.line(`finish(ops, ${offsets.map((offset) => `v128.load(${sums}, ${offset})`).join(', ')});`),
    );
    out.line('tile.row -= rows;\ntile.partial -= rows * ROW_BYTES;');
  });
  return out.toString();
}
