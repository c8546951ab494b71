// Reads the primitive encodings of the WebAssembly binary format.

import { UsageError } from '../../errors.js';

export const VALUE_TYPES = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b, funcref: 0x70, externref: 0x6f };

/** `ref` stands for every reference type without a name here. */
export type ValueType = keyof typeof VALUE_TYPES | 'ref';

const TYPE_NAMES = new Map(Object.entries(VALUE_TYPES).map(([name, code]) => [code, name as ValueType]));

/** The prefixes of `(ref null T)` and `(ref T)`. */
const TYPED_REFERENCES = [0x63, 0x64];

export class Cursor {
  constructor(
    readonly bytes: Uint8Array,
    readonly file: string,
    public at = 0,
    readonly end = bytes.length,
  ) {}

  get done(): boolean {
    return this.at >= this.end;
  }

  fail(cause: string): never {
    throw new UsageError(`${this.file}: ${cause} at byte ${this.at}. The module is damaged: build or copy it again.`);
  }

  /** Steps over `length` bytes and gives a cursor on them alone. */
  take(length: number): Cursor {
    if (length > this.end - this.at) this.fail(`truncated: ${length} bytes are needed and ${this.end - this.at} left`);
    this.at += length;
    return new Cursor(this.bytes, this.file, this.at - length, this.at);
  }

  byte(): number {
    if (this.done) this.fail('truncated');
    return this.bytes[this.at++];
  }

  /** LEB128, exact up to 2⁵³. */
  unsigned(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return this.fail('a number never ends');
  }

  signed(): bigint {
    let value = 0n;
    for (let bits = 0; bits < 70; bits += 7) {
      const byte = this.byte();
      value |= BigInt(byte & 0x7f) << BigInt(bits);
      if (byte < 0x80) return BigInt.asIntN(bits + 7, value);
    }
    return this.fail('a number never ends');
  }

  float(size: 4 | 8): number {
    const view = new DataView(this.bytes.buffer, this.bytes.byteOffset + this.take(size).at, size);
    return size === 4 ? view.getFloat32(0, true) : view.getFloat64(0, true);
  }

  name(): string {
    const { at, end } = this.take(this.unsigned());
    return new TextDecoder().decode(this.bytes.slice(at, end));
  }

  vector<T>(item: () => T): T[] {
    const length = this.unsigned();
    if (length > this.end - this.at) this.fail(`truncated: a list of ${length} items does not fit`);
    return Array.from({ length }, item);
  }

  valueType(): ValueType {
    const code = this.byte();
    if (TYPED_REFERENCES.includes(code)) this.signed();
    return TYPE_NAMES.get(code) ?? 'ref';
  }

  /** Empty, one value type, or the index of a signature. */
  blockType(): void {
    if (TYPED_REFERENCES.includes(this.bytes[this.at])) this.valueType();
    else this.signed();
  }
}
