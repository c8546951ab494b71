// Moves a buffer's bytes to and from a backend a window at a time, so that neither side makes a copy of the whole.

import type { Backend, DeviceBuffer } from '../../src/backend.js';
import { ceilDiv, range } from '../../src/integers.js';

const WINDOW_BYTES = 1 << 21;

export type Window = [start: number, end: number];

export const windowsOf = ({ byteLength }: DeviceBuffer): Window[] =>
  range(ceilDiv(byteLength, WINDOW_BYTES)).map((at) => [
    at * WINDOW_BYTES,
    Math.min((at + 1) * WINDOW_BYTES, byteLength),
  ]);

export async function writeWindows(
  backend: Backend,
  buffer: DeviceBuffer,
  bytesOf: (start: number, end: number) => Uint8Array,
  windows = windowsOf(buffer),
): Promise<void> {
  for (const [start, end] of windows) {
    backend.write(buffer, start, bytesOf(start, end));
    // A device keeps a copy of every write until its queue has run, and a read waits for that.
    if (windows.length > 1) await backend.read(buffer, start, 1);
  }
}

export async function readWindows(
  backend: Backend,
  buffer: DeviceBuffer,
  take: (bytes: Uint8Array, start: number) => void,
  windows = windowsOf(buffer),
): Promise<void> {
  for (const [start, end] of windows) take(await backend.read(buffer, start, end - start), start);
}
