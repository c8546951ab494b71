// The bytes of one buffer before a run, operands and guards alike, and what a run did to them.

import { decode, encode } from '../../../src/tensor/codec.js';
import { bytesFor, ELEMENT_TYPES, type ElementType } from '../../../src/tensor/element-type.js';
import { isCarried } from '../../cases/cost.js';
import type { Job, Output } from '../../model/subject.js';
import { forEachStretch, MOST_AT_ONCE, valuesFor, valuesIn } from '../../model/values.js';
import { bandsOf } from '../../reference/bands.js';
import { isLarge } from '../../reference/checksums.js';
import { FORMATS, wrapIn } from '../../reference/formats.js';

/** Around inputs, every float type reads as NaN, so that a stray load spoils the result. */
export const INPUT_GUARD = 0xff;
/** Around outputs it is something else, so that storing a loaded guard, or adding to this one, changes it. */
export const OUTPUT_GUARD = 0xa7;

/** Signalling NaNs, little-endian. Arithmetic quiets them, which tells a cell made from the old C from one left alone. */
const SIGNALLING_NAN: Partial<Record<ElementType, number[]>> = {
  f64: [0xad, 0xde, 0, 0, 0, 0, 0xf4, 0x7f],
  f32: [0xad, 0xde, 0xa0, 0x7f],
  f16: [0x2d, 0x7d],
  bf16: [0xad, 0x7f],
};

/** Where an operand's values lie, in elements from `byteOffset`. In logical order they are rows of `cols`. */
export interface Placement {
  type: ElementType;
  byteOffset: number;
  count: number;
  cols: number;
  offsetOf(row: number, col: number): number;
  /** Each element follows the one before. */
  dense: boolean;
}

function repeated(pattern: readonly number[], count: number): Uint8Array {
  const bytes = new Uint8Array(count * pattern.length);
  if (count > 0) bytes.set(pattern);
  for (let filled = pattern.length; filled < bytes.length; filled *= 2) bytes.copyWithin(filled, 0, filled);
  return bytes;
}

/**
 * The encoded contents of an output before the run: no cell holds a right answer. `old` is the case's trait: floats
 * hold NaN unless it is `finite`. Without an expectation, as for a very large product, any unlikely value serves.
 */
export function poisonFor(
  type: ElementType,
  count: number,
  expected?: { value: Float64Array },
  old?: string,
): Uint8Array {
  const format = FORMATS[type];
  const nan = old === 'finite' ? undefined : SIGNALLING_NAN[type];
  const far = Math.min(format.greatest, 2 ** 20);
  if (nan && !expected?.value.includes(Number.NaN)) return repeated(nan, count);
  const values = new Float64Array(count);
  for (let cell = 0; cell < count; cell++) {
    if (format.integer) values[cell] = wrapIn(format, (expected?.value[cell] ?? 0) + 0x5a5a5a55);
    else values[cell] = expected && expected.value[cell] > 0 ? -far : far;
  }
  const bytes = encode(type, values);
  for (let cell = 0; nan && cell < count; cell++) {
    if (Number.isNaN(expected?.value[cell])) continue;
    for (let byte = 0; byte < nan.length; byte++) bytes[cell * nan.length + byte] = nan[byte];
  }
  return bytes;
}

function setNibble(bytes: Uint8Array, index: number, value: number): void {
  const shift = (index & 1) * 4;
  bytes[index >>> 1] = (bytes[index >>> 1] & ~(15 << shift)) | (value << shift);
}

const nibble = (bytes: Uint8Array, index: number) => (bytes[index >>> 1] >> ((index & 1) * 4)) & 15;

/** The bytes of the elements from `first` up to `end`, if they lie together and share no byte with others. */
function spanOf(buffer: Uint8Array, { type, byteOffset, offsetOf, dense }: Placement, first: number, end: number) {
  const size = ELEMENT_TYPES[type].bits / 8;
  if (!dense || size < 1 || end === first) return undefined;
  const start = byteOffset + offsetOf(0, 0) * size;
  return buffer.subarray(start + first * size, start + end * size);
}

function copyBytes(from: Uint8Array, start: number, to: Uint8Array, at: number, length: number): void {
  // A view costs more than a short loop.
  if (length > 96) to.set(from.subarray(start, start + length), at);
  else for (let byte = 0; byte < length; byte++) to[at + byte] = from[start + byte];
}

/** Copies the elements from `first` up to `end` between their encoded values and their places in a buffer. */
function transfer(
  buffer: Uint8Array,
  { type, byteOffset, cols, offsetOf }: Placement,
  [first, end]: [number, number],
  dense: Uint8Array,
  into: 'buffer' | 'dense',
): void {
  const size = ELEMENT_TYPES[type].bits / 8;
  for (let index = 0, row = Math.floor(first / cols), col = first % cols; index < end - first; index++) {
    const at = byteOffset + offsetOf(row, col) * size;
    const isRun = col === 0 && size >= 1 && index + cols <= end - first;
    if (isRun && offsetOf(row, cols - 1) - offsetOf(row, 0) === cols - 1) {
      if (into === 'buffer') copyBytes(dense, index * size, buffer, at, cols * size);
      else copyBytes(buffer, at, dense, index * size, cols * size);
      index += cols - 1;
      row++;
      continue;
    }
    if (size < 1 && into === 'buffer') setNibble(buffer, 2 * at, nibble(dense, index));
    else if (size < 1) setNibble(dense, index, nibble(buffer, 2 * at));
    else if (into === 'buffer') copyBytes(dense, index * size, buffer, at, size);
    else copyBytes(buffer, at, dense, index * size, size);
    if (++col < cols) continue;
    col = 0;
    row++;
  }
}

/** May be a view of the buffer. */
function gather(buffer: Uint8Array, placement: Placement, first: number, end: number): Uint8Array {
  const span = spanOf(buffer, placement, first, end);
  if (span) return span;
  const dense = new Uint8Array(bytesFor(placement.type, end - first));
  transfer(buffer, placement, [first, end], dense, 'dense');
  return dense;
}

function scatter(buffer: Uint8Array, placement: Placement, first: number, end: number, dense: Uint8Array): void {
  const span = spanOf(buffer, placement, first, end);
  if (span) span.set(dense);
  else transfer(buffer, placement, [first, end], dense, 'buffer');
}

/** The right values of an output's cells from `first` up to `end`, where the reference can afford them. */
function rightValues({ problem, expected, testCase }: Job, name: string, count: number) {
  const whole = expected.find(({ operand }) => operand === name);
  if (whole) return (first: number, end: number) => ({ value: whole.value.subarray(first, end) });
  if (count <= MOST_AT_ONCE || isLarge(problem) || isCarried(problem.formula, testCase)) return undefined;
  const bands = bandsOf(problem, name);
  return (first: number, end: number) => {
    const value = new Float64Array(end - first);
    for (let cell = first; cell < end; cell++) {
      const band = bands(cell);
      value[cell - first] = band.value[cell - band.first];
    }
    return { value };
  };
}

/** The first byte at which two equally long arrays differ. */
function firstDifference(left: Uint8Array, right: Uint8Array): number | undefined {
  let start = 0;
  if (left.byteOffset % 4 === 0 && right.byteOffset % 4 === 0) {
    const [leftWords, rightWords] = [left, right].map(
      (bytes) => new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2),
    );
    while (start < leftWords.length && leftWords[start] === rightWords[start]) start++;
  }
  for (let byte = 4 * start; byte < left.length; byte++) if (left[byte] !== right[byte]) return byte;
  return undefined;
}

export class GuardedBuffer {
  readonly bytes: Uint8Array;

  constructor(byteLength: number, guard: number) {
    this.bytes = new Uint8Array(byteLength).fill(guard);
  }

  /** An input's values, or an output's poison. Not for block types, whose bytes are in `Problem.blocks`. */
  placeOperand(placement: Placement, job: Job, name: string): void {
    if (name in job.problem.values) {
      forEachStretch(placement.count, (first, end) => {
        const bytes = encode(placement.type, job.problem.values[name].subarray(first, end));
        scatter(this.bytes, placement, first, end, bytes);
      });
      return;
    }
    const right = rightValues(job, name, placement.count);
    forEachStretch(placement.count, (first, end) => {
      const poison = poisonFor(placement.type, end - first, right?.(first, end), job.testCase.traits.old);
      scatter(this.bytes, placement, first, end, poison);
    });
  }

  /**
   * An output's cells in the buffer's bytes after the run, and the first other byte that changed. It uses up `after`:
   * the cells there are overwritten, or with `keeps` may become the values.
   */
  readOutput(after: Uint8Array, placement: Placement, keeps = false): { output: Output; changed?: number } {
    const { type, count } = placement;
    const size = bytesFor(type, 1);
    const span = spanOf(after, placement, 0, count);
    const kept = keeps && span;
    const values = kept ? valuesIn(type, span, count) : valuesFor(type, count);
    const untouched = new Uint8Array(count);
    forEachStretch(count, (first, end) => {
      const [now, before] = [gather(after, placement, first, end), gather(this.bytes, placement, first, end)];
      for (let cell = first; cell < end; cell++) {
        let byte = (cell - first) * size;
        const last = byte + size;
        while (byte < last && now[byte] === before[byte]) byte++;
        if (byte === last) untouched[cell] = 1;
      }
      if (!kept) values.set(decode(type, now, end - first), first);
      if (!span) scatter(after, placement, first, end, before);
    });
    const output = { values, untouched };
    if (!span) return { output, changed: this.firstChange(after) };
    const start = span.byteOffset - after.byteOffset;
    const end = start + span.length;
    return {
      output,
      changed: this.firstChange(after.subarray(0, start)) ?? this.firstChange(after.subarray(end), end),
    };
  }

  /** The first byte that the run changed, given the buffer's bytes from `start` on. */
  firstChange(after: Uint8Array, start = 0): number | undefined {
    const at = firstDifference(this.bytes.subarray(start, start + after.length), after);
    return at === undefined ? undefined : start + at;
  }
}
