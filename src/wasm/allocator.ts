// Hands out ranges of a wasm memory, first fit, and grows the memory when nothing fits.

import { UsageError } from '../errors.js';
import { ceilDiv, roundUp } from '../integers.js';
import { PAGE_BYTES } from './binary/module.js';

/** A cache line, so that no vector load straddles two and no two buffers share one. */
const ALIGNMENT = 64;

const roomFor = (byteLength: number) => roundUp(Math.max(byteLength, 1), ALIGNMENT);

export class Allocator {
  readonly #memory: WebAssembly.Memory;
  readonly #limit: number;
  /** In order of address, none touching. The last may reach past what the memory has grown to. */
  readonly #free: { start: number; end: number }[];

  constructor(memory: WebAssembly.Memory, start: number, limit: number) {
    this.#memory = memory;
    this.#limit = limit;
    // The last line stays unused, so that the end of any buffer is a 32-bit address.
    this.#free = [{ start: roundUp(start, ALIGNMENT), end: limit - ALIGNMENT }];
  }

  /** The address of `byteLength` zeroed bytes. */
  allocate(byteLength: number): number {
    const room = roomFor(byteLength);
    const index = this.#free.findIndex(({ start, end }) => end - start >= room);
    if (index < 0) throw this.#refusal(byteLength, `it is limited to ${this.#limit} bytes`);
    const range = this.#free[index];
    const address = range.start;
    const grownTo = this.#memory.buffer.byteLength;
    try {
      if (address + room > grownTo) this.#memory.grow(ceilDiv(address + room - grownTo, PAGE_BYTES));
    } catch {
      throw this.#refusal(byteLength, `the engine would not grow it past ${grownTo} bytes`);
    }
    // New pages are zero already, and cost nothing until they are touched.
    new Uint8Array(this.#memory.buffer, address, Math.max(0, Math.min(room, grownTo - address))).fill(0);
    range.start += room;
    if (range.start === range.end) this.#free.splice(index, 1);
    return address;
  }

  release(address: number, byteLength: number): void {
    const range = { start: address, end: address + roomFor(byteLength) };
    let index = this.#free.findIndex(({ start }) => start > address);
    if (index < 0) index = this.#free.length;
    if (this.#free[index]?.start === range.end) range.end = this.#free.splice(index, 1)[0].end;
    if (this.#free[index - 1]?.end === range.start) this.#free[index - 1].end = range.end;
    else this.#free.splice(index, 0, range);
  }

  #refusal(byteLength: number, why: string): UsageError {
    const advice = 'Dispose of tensors that are no longer needed, or split the work.';
    return new UsageError(`wasm memory has no room for ${byteLength} more bytes: ${why}. ${advice}`);
  }
}
