// Large operands, made of a few drawn *lanes*: rows of A, or columns of B. Drawing and checking every lane would take far
// longer than the product.
//
// The drawn lanes come first. Given a `random`, each further repeat of them is rotated, so a kernel that reads lanes
// from any fixed distance away still gets other numbers.

import type { Random } from '../../src/tensor/random.js';

/** `count` neighbouring lanes, which start at `to`, equal the drawn ones that start at `from`. */
export interface Run {
  to: number;
  from: number;
  count: number;
}

const DRAWN_LANES = 127;
/** Up to this many elements of the operand and of C together, every lane is drawn. */
const FEW_ELEMENTS = 2 ** 19;
/** So that every band starts on a whole word, as a write to a GPU must. */
const ROWS_IN_A_BAND = 4;

/** Of `lanes` that each have `length` elements in the operand and in C. */
export const lanesToDraw = (lanes: number, length: number): number =>
  lanes * length > FEW_ELEMENTS ? Math.min(lanes, DRAWN_LANES) : lanes;

export class Repeats {
  readonly runs: Run[];

  constructor(
    readonly drawn: number,
    readonly all: number,
    random?: Random,
  ) {
    this.runs = [{ to: 0, from: 0, count: drawn }];
    for (let to = drawn, from = 0; to < all; ) {
      // A rotation is two runs: from some lane to the last, and then from the first up to that one.
      const [start, end] = from === 0 ? [random?.integer(1, drawn - 1) ?? 0, drawn] : [0, from];
      const count = Math.min(end - start, all - to);
      this.runs.push({ to, from: start, count });
      [to, from] = [to + count, start];
    }
  }

  /** Widens rows of the drawn lanes, each of `unit` bytes, to rows of all. `write` must copy the band that it gets. */
  spread(bytes: Uint8Array, unit: number, write: (byteOffset: number, band: Uint8Array) => void): void {
    if (this.drawn === this.all) {
      write(0, bytes);
      return;
    }
    const rows = bytes.length / (this.drawn * unit);
    const band = new Uint8Array(Math.min(rows, ROWS_IN_A_BAND) * this.all * unit);
    for (let first = 0; first < rows; first += ROWS_IN_A_BAND) {
      const height = Math.min(ROWS_IN_A_BAND, rows - first);
      for (let row = 0; row < height; row++) {
        for (const { to, from, count } of this.runs) {
          const start = ((first + row) * this.drawn + from) * unit;
          band.set(bytes.subarray(start, start + count * unit), (row * this.all + to) * unit);
        }
      }
      write(first * this.all * unit, band.subarray(0, height * this.all * unit));
    }
  }
}
