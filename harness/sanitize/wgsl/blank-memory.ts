// A buffer of any length that holds only what has been written to it. The rest reads as zero.

/** The part of a DataView that a variable uses. All of it is little-endian. */
export type Memory = Pick<
  DataView,
  'byteLength' | 'getUint16' | 'getUint32' | 'getFloat32' | 'setUint16' | 'setUint32'
>;

const bits = new DataView(new ArrayBuffer(4));

export class BlankMemory implements Memory {
  constructor(
    readonly byteLength: number,
    /** By index. Views of several lengths may share them. */
    private readonly words: Map<number, number>,
  ) {}

  getUint32(offset: number): number {
    return this.words.get(offset >>> 2) ?? 0;
  }

  getUint16(offset: number): number {
    return (this.getUint32(offset) >>> (8 * (offset & 2))) & 0xffff;
  }

  getFloat32(offset: number): number {
    bits.setUint32(0, this.getUint32(offset));
    return bits.getFloat32(0);
  }

  setUint32(offset: number, value: number): void {
    this.words.set(offset >>> 2, value >>> 0);
  }

  setUint16(offset: number, value: number): void {
    const shift = 8 * (offset & 2);
    this.setUint32(offset, (this.getUint32(offset) & ~(0xffff << shift)) | ((value & 0xffff) << shift));
  }
}

export function wordsOf(bytes: Uint8Array): Map<number, number> {
  const words = new Map<number, number>();
  for (const [at, byte] of bytes.entries()) words.set(at >>> 2, (words.get(at >>> 2) ?? 0) + byte * 256 ** (at & 3));
  return words;
}
