// One buffer of a direct kernel's call, with its guards, and what the call did to it.

import { UsageError } from '../../src/errors.js';
import { range } from '../../src/integers.js';
import { type Call, spanOf } from '../../src/kernel/direct/geometry.js';
import type { DirectSpec } from '../../src/kernel/direct/kernel.js';
import { packPanels } from '../../src/kernel/direct/pack.js';
import type { Sizes } from '../../src/kernel/sizes.js';
import { suggest } from '../../src/suggest.js';
import { bytesFor, ELEMENT_TYPES, isBlock } from '../../src/tensor/element-type.js';
import { Image, INPUT_GUARD, OUTPUT_GUARD, type Placement } from '../check/image.js';
import type { Job, Observation } from '../check/subject.js';
import type { Fault } from '../check/verdict.js';
import { describeAccess } from '../sanitize/wasm/describe-access.js';
import type { Axis, Region } from '../sanitize/wasm/regions.js';
import { type Dirt, dirtOf } from './scratch.js';
import { passedBuffers } from './traits.js';

export const GUARD_BYTES = 256;

/** Longer gaps keep only their ends, so that a very large stride costs no more than a small one. */
const LONGEST_GAP_BYTES = 2048;

/** Makes the bytes of one matrix from its values in row-major order. `operands` has every input by name. */
export type Packer = (
  values: Float64Array,
  context: Sizes & { operands: Readonly<Record<string, Float64Array>> },
) => ArrayBufferView;

export type Packers = Readonly<Record<string, Packer>>;

export function checkPackers(spec: DirectSpec, packers: Packers = {}): void {
  const inputs = passedBuffers(spec).filter((name) => name !== 'c');
  for (const name of Object.keys(packers)) {
    if (!inputs.includes(name))
      throw new UsageError(`pack.${name}: the call passes no such input. ${suggest(name, inputs)}`);
    const distance = ['ld', 'stride', 'offset'].find((kind) => spec.mentions.includes(kind + name));
    if (distance)
      throw new UsageError(`pack.${name} decides the layout of ${name}, so the call cannot use ${distance}${name}.`);
  }
}

/** The bytes of a buffer before the operand and after it. */
export interface Margins {
  front: number;
  back: number;
}

/** `length` bytes of the image from `from` on belong at `at`, counted from the start of the front margin. */
export interface Piece {
  from: number;
  length: number;
  at: number;
}

export interface Staged extends Margins {
  /** From the operand's address to the end of its last element. */
  bytes: number;
  image: Image;
  pieces: Piece[];
  /** Its address counts from the operand's. */
  region: Region;
  /** For C: where its cells are in the image. */
  cells?: Placement;
  /** For scratch, whose image holds only its margins. */
  dirt?: Dirt[];
}

/** Lays runs of `runBytes` at the given offsets into an image, and cuts the middle out of long gaps. */
function compact(starts: readonly number[], runBytes: number, bytes: number, { front, back }: Margins) {
  const pieces: Piece[] = [{ from: 0, length: 0, at: 0 }];
  let [cut, end] = [0, 0];
  const inImage = starts.map((start) => {
    if (start - end > LONGEST_GAP_BYTES) {
      const from = front + Math.ceil(end) - cut + LONGEST_GAP_BYTES / 2;
      // Whole blocks of 64 bytes go, so that every element keeps its alignment.
      cut += 64 * Math.floor((start - end - LONGEST_GAP_BYTES) / 64);
      pieces.push({ from, length: 0, at: from + cut });
    }
    end = start + runBytes;
    return start - cut;
  });
  const length = front + bytes - cut + back;
  for (const [index, piece] of pieces.entries()) piece.length = (pieces[index + 1]?.from ?? length) - piece.from;
  return { inImage, pieces, length };
}

/** An input with no elements to tell apart, such as a struct. */
export function stageBytes(name: string, contents: Uint8Array, margins: Margins): Staged {
  const { pieces, length } = compact([], 0, contents.length, margins);
  const image = new Image(length, INPUT_GUARD);
  image.bytes.set(contents, margins.front);
  const region = { name, address: 0, bytes: contents.length, writable: false };
  return { ...margins, bytes: contents.length, image, pieces, region };
}

export function stageScratch(name: string, bytes: number, job: Job, margins: Margins): Staged {
  const { front, back } = margins;
  const pieces = [
    { from: 0, length: front, at: 0 },
    { from: front, length: back, at: front + bytes },
  ];
  const region = { name, address: 0, bytes, writable: true };
  const image = new Image(front + back, OUTPUT_GUARD);
  return { ...margins, bytes, image, pieces, region, dirt: dirtOf(bytes, job.testCase, front) };
}

/** The ready-made bytes of each run, for a layout that is not one element after another. */
function encodedRuns(spec: DirectSpec, name: string, call: Call, { problem }: Job, packer?: Packer) {
  const { layout, type } = spec.operands[name];
  const { rows, cols, copies, lines, length } = call.geometry[name];
  const matrices = () =>
    range(copies).map((at) => problem.values[name].subarray(at * rows * cols, (at + 1) * rows * cols));
  if (packer) {
    const operands = Object.fromEntries(
      Object.entries(problem.values).map(([key, values]) => [key, new Float64Array(values)]),
    );
    const views = matrices().map((matrix) => packer(new Float64Array(matrix), { ...call.sizes, operands }));
    if (!views.every(ArrayBuffer.isView)) throw new UsageError(`pack.${name} must return a typed array.`);
    return views.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength));
  }
  if (layout.order === 'packed') {
    return matrices().map((matrix) => packPanels(spec, name, layout, call.sizes, matrix, problem.values));
  }
  if (!isBlock(type)) return undefined;
  const size = bytesFor(type, length);
  return range(copies * lines).map((line) => problem.blocks[name].subarray(line * size, (line + 1) * size));
}

/** `lineStarts` are in bytes from `byteOffset`. */
function placementOf(spec: DirectSpec, name: string, call: Call, byteOffset: number, lineStarts: number[]): Placement {
  const { type, layout } = spec.operands[name];
  const { rows, cols, copies, lines, length } = call.geometry[name];
  const size = ELEMENT_TYPES[type].bits / 8;
  const byColumn = layout.order === 'col-major';
  const offsetOf = (row: number, col: number) => {
    const copy = Math.floor(row / rows);
    const own = row - copy * rows;
    return byColumn ? lineStarts[copy * lines + col] / size + own : lineStarts[copy * lines + own] / size + col;
  };
  const adjoin = lineStarts.every((start, line) => start === lineStarts[0] + line * length * size);
  const dense = adjoin && (!byColumn || rows === 1 || cols === 1);
  return { type, byteOffset, count: copies * rows * cols, cols, offsetOf, dense };
}

export function stageOperand(
  spec: DirectSpec,
  name: string,
  call: Call,
  job: Job,
  margins: Margins,
  packer?: Packer,
): Staged {
  const { type, role, layout } = spec.operands[name];
  const size = ELEMENT_TYPES[type].bits / 8;
  const runs = encodedRuns(spec, name, call, job, packer);
  const geometry = { ...call.geometry[name] };
  if (runs && packer) {
    const length = runs[0].length / size;
    Object.assign(geometry, { lines: 1, length, stride: length });
  }
  const { copies, lines, length, ld, stride, offset } = geometry;
  const whole = packer || layout.order === 'packed';
  const runBytes = runs && whole ? runs[0].length : lines && length * size;
  const starts = range(copies * lines).map(
    (at) => (offset + Math.floor(at / lines) * stride + (at % lines) * ld) * size,
  );
  const bytes = runBytes === 0 ? Math.ceil(spanOf(geometry) * size) : Math.ceil(starts[starts.length - 1] + runBytes);
  const {
    inImage,
    pieces,
    length: imageBytes,
  } = compact(runBytes > 0 ? starts : [offset * size], runBytes, bytes, margins);

  const writable = role === 'output';
  const image = new Image(imageBytes, writable ? OUTPUT_GUARD : INPUT_GUARD);
  let cells: Placement | undefined;
  if (runs) {
    if (runBytes > 0) for (const [at, run] of runs.entries()) image.bytes.set(run, margins.front + inImage[at]);
  } else {
    const placement = placementOf(spec, name, call, margins.front, inImage);
    image.placeOperand(placement, job, name);
    if (writable) cells = placement;
  }

  const line: Axis = { name: layout.order === 'col-major' ? 'column' : 'row', count: lines, stride: ld * size };
  const axes: Axis[] = [{ name: 'matrix', count: copies, stride: stride * size }];
  // With no lines there is still an end, past which `overread` reaches.
  if (!whole && lines > 0 && role !== 'row' && role !== 'col') axes.push(line);
  // Lines of half-byte elements may share bytes, and a byte is the least that can be loaded.
  const shares = axes.some((axis) => axis.stride % 1 !== 0);
  const region: Region = shares
    ? { name, address: offset * size, bytes: bytes - offset * size, writable }
    : { name, address: offset * size, bytes: Math.ceil(runBytes), axes, writable };
  if (size >= 1 && !runs) region.elementBytes = size;
  return { ...margins, bytes, image, pieces, region, cells };
}

/** `changed` is a byte of the image. */
function strayChange({ region, pieces, front, bytes }: Staged, changed: number): Fault {
  const { from, at } = pieces.findLast((piece) => piece.from <= changed) ?? pieces[0];
  const offset = changed - from + at - front;
  // Any address but 0, which stands for the module's own memory.
  const base = front + 1;
  const access = { address: base + offset, bytes: 1, writes: true };
  const where = describeAccess(access, [{ ...region, address: base + region.address }]);
  const inside = !region.writable && offset >= 0 && offset < bytes;
  return { kind: inside ? 'input-changed' : 'stray-write', message: `the kernel ${where.replace('1 byte at', 'to')}` };
}

/** Reads C, and finds every other change. Each `after` is an image as the call left it, and with `keeps` a copy. */
export function observe(buffers: readonly { staged: Staged; after: Uint8Array; keeps?: boolean }[]): Observation {
  const observation: Observation = { outputs: {}, faults: [] };
  for (const { staged, after, keeps } of buffers) {
    const { image, cells } = staged;
    const read = cells && image.readOutput(after, cells, keeps);
    if (read) observation.outputs.c = read.output;
    const changed = read ? read.changed : image.firstChange(after);
    if (changed !== undefined) observation.faults.push(strayChange(staged, changed));
  }
  return observation;
}

/** The front margin begins at `start`, which may lie before `memory`. What falls outside `memory` is left out. */
export function writePieces({ image, pieces, dirt = [] }: Staged, memory: Uint8Array, start: number): void {
  for (const { from, length, at } of pieces) {
    const [first, end] = [Math.max(0, -start - at), Math.min(length, memory.length - start - at)];
    if (first < end) memory.set(image.bytes.subarray(from + first, from + end), start + at + first);
  }
  for (const { at, length, byte } of dirt) memory.fill(byte, Math.max(0, start + at), Math.max(0, start + at + length));
}

/** The reverse of `writePieces`, into `after`. */
export function copyPieces({ pieces }: Staged, memory: Uint8Array, start: number, after: Uint8Array): void {
  for (const { from, length, at } of pieces) {
    const [first, end] = [Math.max(0, -start - at), Math.min(length, memory.length - start - at)];
    if (first < end) after.set(memory.subarray(start + at + first, start + at + end), from + first);
  }
}

/** The image as `memory` now has it, for `observe`. One whole piece needs no copy. */
export function readPieces(staged: Staged, memory: Uint8Array, start: number) {
  const { length } = staged.image.bytes;
  if (staged.pieces.length === 1) return { staged, after: memory.subarray(start, start + length) };
  const after = new Uint8Array(length);
  copyPieces(staged, memory, start, after);
  return { staged, after, keeps: true };
}
