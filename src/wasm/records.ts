// The records through which the host describes a product to a kernel. Every field is 32 bits.
// The kernel's own declarations of them are generated from this file.

import { blockLengthOf, bytesFor, ELEMENT_TYPES, type ElementType, isBlock } from '../tensor/element-type.js';

export const RECORDS = {
  /** One step of `finish`. The scalar comes first, and takes both words if it is an f64. */
  Op: [
    'scalar',
    'scalarHigh',
    'step',
    'next',
    // The operand as a matrix over C, with strides in bytes.
    'address',
    'rowStride',
    'colStride',
    'type',
    'size',
    // The Border flags under which the operand goes through scratch, and those under which it goes by elements.
    'stagedWhen',
    'scatteredWhen',
    'shift',
    'tieGoesUp',
    'tieFlipsIfNegative',
    'tieFlipsIfOdd',
  ],
  /** One side of a matmul. */
  Side: [
    // The source, with strides in bytes.
    'address',
    'laneStride',
    'stepStride',
    // `depth & vectorSteps` is the steps that vectors pack. It is 0 if no axis is consecutive in memory.
    'vectorSteps',
    // The steps that are packed across all of a block's panels before the next are.
    'sweepDepth',
    // The leading lanes that the k loop reads where they lie.
    'directLanes',
    'directPanelBytes',
    'directStride',
  ],
  /** The k blocks of a matmul from step `start` to `end`, each `depth` deep and followed by the same ops. */
  Run: ['next', 'start', 'end', 'depth', 'left', 'right', 'ops', 'plain'],
  /** A run's ops again, if they are at most a bias, a clamp and a store. Without a bias its address is 0. */
  Plain: ['floor', 'ceiling', 'bias', 'out', 'outStride'],
  Product: ['rows', 'cols', 'blockRows', 'blockCols', 'blocksAcross', 'firstRun', 'tiles', 'tileStride'],
  /** One thread's current tile, and its scratch. The host fills in the fields from `repeats` on. */
  Tile: [
    'ops',
    'plain',
    'row',
    'col',
    'rows',
    'cols',
    'border',
    'partial',
    'repeats',
    'partials',
    'leftPanel',
    'rightPanels',
    'spilled',
    'staged',
    'dense',
    'held',
    'expanded',
  ],
} as const;

export type RecordName = keyof typeof RECORDS;
export type Fields<Name extends RecordName> = Partial<Record<(typeof RECORDS)[Name][number], number>>;

/** A tile has `Always`, and `Rows` or `Cols` if it is short of them. An operand has those that it spans. */
export const BORDER = { Always: 1, Rows: 2, Cols: 4 } as const;

export const TYPE_CODES: readonly string[] = Object.keys(ELEMENT_TYPES);

/** The packer's room for four blocks as f32. */
export const expandedBytes = (type: ElementType) => (isBlock(type) ? bytesFor('f32', 4 * blockLengthOf(type)) : 0);

/** Lays records out one after another, for an address that is known only afterwards. */
export class RecordWriter {
  readonly #words: number[] = [];
  readonly #links: number[] = [];

  get byteLength(): number {
    return 4 * this.#words.length;
  }

  /** Returns the record's offset. `links` are fields that hold such offsets. */
  add<Name extends RecordName>(name: Name, values: Fields<Name>, links: Fields<Name> = {}): number {
    const offset = this.byteLength;
    for (const field of RECORDS[name] as readonly (keyof Fields<Name>)[]) {
      if (links[field] !== undefined) this.#links.push(this.#words.length);
      this.#words.push(links[field] ?? values[field] ?? 0);
    }
    return offset;
  }

  bytesAt(address: number): Uint8Array {
    const words = new Uint32Array(this.#words);
    for (const index of this.#links) words[index] += address;
    return new Uint8Array(words.buffer);
  }
}
