// Puts each buffer of a call between guards, for every kind of kernel, and finds what the call did to it.

import { range } from '../../../src/integers.js';
import type { OperandRole } from '../../../src/kernel/ops/table.js';
import type { Geometry } from '../../../src/manifest/direct/geometry.js';
import { ELEMENT_TYPES, type ElementType, isBlock } from '../../../src/tensor/element-type.js';
import { isStored, rolesOf } from '../../model/problem.js';
import type { Region, RegionAxis } from '../../model/regions.js';
import type { Job, Observation } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { describeAccess } from '../../sanitize/describe-access.js';
import { GuardedBuffer, INPUT_GUARD, OUTPUT_GUARD, type Placement } from './guarded-buffer.js';

/** Also the alignment of a WebGPU binding. */
export const GUARD_BYTES = 256;

/** Longer gaps keep only their ends, so that a very large stride costs no more than a small one. */
const LONGEST_GAP_BYTES = 2048;

/** Where an operand's elements lie, counted in elements. Its lines are rows, or with `byColumn` columns. */
export interface OperandLayout extends Geometry {
  byColumn: boolean;
  /** The distance between the elements of a line, if they do not adjoin. */
  step?: number;
  /** For a layout that has no lines: the bytes of each matrix, which are written in place since they may be many. */
  packed?: { bytes: number; write(copy: number, into: Uint8Array): void };
  /** For a format of blocks: its lines one after another, and the bytes that an element takes on average. */
  blocks?: { bytes: Uint8Array; size: number };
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
  image: GuardedBuffer;
  pieces: Piece[];
  /** Its address counts from the operand's. */
  region: Region;
  /** For an output: where its cells are in the image. */
  cells?: Placement;
  /** For scratch, whose image holds only its margins: `length` bytes from `at` on hold `byte`. */
  dirt?: { at: number; length: number; byte: number }[];
}

/** A buffer's image as a call left it. With `keeps` it is a copy, which may become the output's values. */
export interface AfterCall {
  staged: Staged;
  after: Uint8Array;
  keeps?: boolean;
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
  const image = new GuardedBuffer(length, INPUT_GUARD);
  image.bytes.set(contents, margins.front);
  const region = { name, address: 0, bytes: contents.length, writable: false };
  return { ...margins, bytes: contents.length, image, pieces, region };
}

/** `lineStarts` are in bytes from `byteOffset`. */
function placementOf(type: ElementType, layout: OperandLayout, byteOffset: number, lineStarts: number[]): Placement {
  const { rows, cols, copies, lines, length, byColumn, step = 1 } = layout;
  const size = ELEMENT_TYPES[type].bits / 8;
  const offsetOf = (row: number, col: number) => {
    const copy = Math.floor(row / rows);
    const own = row - copy * rows;
    return lineStarts[copy * lines + (byColumn ? col : own)] / size + (byColumn ? own : col) * step;
  };
  const adjoin = step === 1 && lineStarts.every((start, line) => start === lineStarts[0] + line * length * size);
  const dense = adjoin && (!byColumn || rows === 1 || cols === 1);
  return { type, byteOffset, count: copies * rows * cols, cols, offsetOf, dense };
}

/** The axes along which an operand's unbroken runs lie. A vector has no lines to name. */
function axesOf(layout: OperandLayout, role: OperandRole | undefined, size: number): RegionAxis[] {
  const { copies, lines, length, ld, stride, byColumn, step = 1, packed } = layout;
  const [down, along] = byColumn || role === 'row' ? (['column', 'row'] as const) : (['row', 'column'] as const);
  const axes: RegionAxis[] = [{ name: 'matrix', count: copies, stride: stride * size }];
  // With no lines there is still an end, past which `overread` reaches.
  if (!packed && lines > 0 && role !== 'row' && role !== 'col')
    axes.push({ name: down, count: lines, stride: ld * size });
  if (step > 1) axes.push({ name: along, count: length, stride: step * size });
  return axes;
}

export function stageOperand(job: Job, name: string, layout: OperandLayout, margins: Margins): Staged {
  const { formula } = job.problem;
  const { copies, lines, length, ld, stride, offset, step = 1, packed } = layout;
  const { type } = formula.operands[name];
  const size = layout.blocks?.size ?? ELEMENT_TYPES[type].bits / 8;
  const blocks = isBlock(type) ? job.problem.blocks[name] : layout.blocks?.bytes;
  const runBytes = packed?.bytes ?? (lines && length && ((length - 1) * step + 1) * size);
  const starts = range(copies * lines).map(
    (at) => (offset + Math.floor(at / lines) * stride + (at % lines) * ld) * size,
  );
  const bytes = Math.ceil(runBytes === 0 ? offset * size : starts[starts.length - 1] + runBytes);
  const {
    inImage,
    pieces,
    length: imageBytes,
  } = compact(runBytes > 0 ? starts : [offset * size], runBytes, bytes, margins);

  const writable = isStored(formula, name);
  const image = new GuardedBuffer(imageBytes, writable ? OUTPUT_GUARD : INPUT_GUARD);
  const placement = packed || isBlock(type) || blocks ? undefined : placementOf(type, layout, margins.front, inImage);
  if (placement) image.placeOperand(placement, job, name);
  for (const [at, start] of placement || runBytes === 0 ? [] : inImage.entries()) {
    const run = image.bytes.subarray(margins.front + start, margins.front + start + runBytes);
    if (packed) packed.write(at, run);
    else run.set(blocks?.subarray(at * runBytes, (at + 1) * runBytes) ?? []);
  }

  const axes = axesOf(layout, rolesOf(formula).get(name), size);
  // Lines of half-byte elements may share bytes, and a byte is the least that can be loaded.
  const region: Region = axes.some((axis) => axis.stride % 1 !== 0)
    ? { name, address: offset * size, bytes: bytes - offset * size, writable }
    : { name, address: offset * size, bytes: Math.ceil(step > 1 ? size : runBytes), axes, writable };
  if (size >= 1 && placement) region.elementBytes = size;
  return { bytes, image, pieces, region, cells: writable ? placement : undefined, ...margins };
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

/** Reads the outputs, and finds every other change. */
export function observe(buffers: readonly AfterCall[]): Observation {
  const observation: Observation = { outputs: {}, faults: [] };
  for (const { staged, after, keeps } of buffers) {
    const { image, cells } = staged;
    const read = cells && image.readOutput(after, cells, keeps);
    if (read) observation.outputs[staged.region.name] = read.output;
    const changed = read ? read.changed : image.firstChange(after);
    if (changed !== undefined) observation.faults.push(strayChange(staged, changed));
  }
  return observation;
}
