// Moves a staged buffer into a memory or onto a device, and back. A device gets it a window at a time, so that neither
// side makes a copy of the whole.

import type { Backend, DeviceBuffer, WasmBuffer } from '../../../src/backend.js';
import { ceilDiv, range } from '../../../src/integers.js';
import { INPUT_GUARD } from './guarded-buffer.js';
import type { AfterCall, Staged } from './stage.js';

const WINDOW_BYTES = 1 << 21;

/** The front margin begins at `start`, which may lie before `memory`. What falls outside `memory` is left out. */
export function writePieces({ image, pieces, dirt = [] }: Staged, memory: Uint8Array, start: number): void {
  for (const { from, length, at } of pieces) {
    const [first, end] = [Math.max(0, -start - at), Math.min(length, memory.length - start - at)];
    if (first < end) memory.set(image.bytes.subarray(from + first, from + end), start + at + first);
  }
  for (const { at, length, byte } of dirt) memory.fill(byte, Math.max(0, start + at), Math.max(0, start + at + length));
}

/** The reverse of `writePieces`, into `after`. */
function copyPieces({ pieces }: Staged, memory: Uint8Array, start: number, after: Uint8Array): void {
  for (const { from, length, at } of pieces) {
    const [first, end] = [Math.max(0, -start - at), Math.min(length, memory.length - start - at)];
    if (first < end) after.set(memory.subarray(start + at + first, start + at + end), from + first);
  }
}

/** The image as `memory` now has it, for `observe`. One whole piece needs no copy. */
export function readPieces(staged: Staged, memory: Uint8Array, start: number): AfterCall {
  const { length } = staged.image.bytes;
  if (staged.pieces.length === 1) return { staged, after: memory.subarray(start, start + length) };
  const after = new Uint8Array(length);
  copyPieces(staged, memory, start, after);
  return { staged, after, keeps: true };
}

/** The windows of a buffer that hold any of the spans. */
function windowsOver({ byteLength }: DeviceBuffer, spans: readonly { at: number; length: number }[]): number[][] {
  return range(ceilDiv(byteLength, WINDOW_BYTES))
    .map((index) => [index * WINDOW_BYTES, Math.min((index + 1) * WINDOW_BYTES, byteLength)])
    .filter(([start, end]) => spans.some(({ at, length }) => at < end && at + length > start));
}

export async function upload(backend: Backend, staged: Staged, buffer: DeviceBuffer): Promise<void> {
  const spans = staged.dirt ? [...staged.pieces, ...staged.dirt] : [{ at: 0, length: buffer.byteLength }];
  const windows = windowsOver(buffer, spans);
  const window = new Uint8Array(Math.min(WINDOW_BYTES, buffer.byteLength));
  for (const [start, end] of windows) {
    const bytes = window.subarray(0, end - start).fill(INPUT_GUARD);
    writePieces(staged, bytes, -start);
    backend.write(buffer, start, bytes);
    // A device keeps a copy of every write until its queue has run, and a read waits for that.
    if (windows.length > 1) await backend.read(buffer, start, 1);
  }
}

/** Whether a large input is as it was, which takes no copy of it to find out. */
async function isIntactInput(backend: Backend, staged: Staged, buffer: DeviceBuffer): Promise<boolean> {
  const { image, cells, pieces } = staged;
  if (cells || pieces.length > 1 || image.bytes.length <= WINDOW_BYTES) return false;
  for (const [start, end] of windowsOver(buffer, pieces)) {
    const length = Math.min(end, image.bytes.length) - start;
    const window =
      backend.kind === 'wasm'
        ? new Uint8Array(backend.memory.buffer, (buffer as WasmBuffer).address + start, length)
        : await backend.read(buffer, start, length);
    if (image.firstChange(window, start) !== undefined) return false;
  }
  return true;
}

export async function download(backend: Backend, staged: Staged, buffer: DeviceBuffer): Promise<AfterCall> {
  if (await isIntactInput(backend, staged, buffer)) return { staged, after: staged.image.bytes };
  const after = new Uint8Array(staged.image.bytes.length);
  for (const [start, end] of windowsOver(buffer, staged.pieces))
    copyPieces(staged, await backend.read(buffer, start, end - start), -start, after);
  return { staged, after, keeps: true };
}
