// The sanitizer's buffers, and copies of what they hold.

import type { DeviceBuffer } from '../../../src/backend.js';
import { roundUp } from '../../../src/integers.js';
import type { Region } from '../../model/regions.js';

export class HostBuffer implements DeviceBuffer {
  disposed = false;
  regions?: readonly Region[];
  /** For dirty scratch, the bytes that launches have written. */
  written?: Uint8Array;
  /** Whole words, as on a device. */
  readonly bytes: Uint8Array;

  constructor(
    readonly byteLength: number,
    private readonly live: Set<HostBuffer>,
  ) {
    this.bytes = new Uint8Array(roundUp(byteLength, 4));
    live.add(this);
  }

  dispose(): void {
    this.disposed = true;
    this.live.delete(this);
  }
}

export type Snapshot = ReadonlyMap<HostBuffer, Uint8Array>;

export const snapshotOf = (buffers: Iterable<HostBuffer>): Snapshot =>
  new Map([...buffers].map((buffer) => [buffer, buffer.bytes.slice()]));

export function restore(snapshot: Snapshot): void {
  for (const [buffer, bytes] of snapshot) buffer.bytes.set(bytes);
}

export const differ = (one: Snapshot, other: Snapshot): boolean =>
  [...one].some(([buffer, bytes]) => {
    const others = other.get(buffer);
    return bytes.some((byte, at) => byte !== others?.[at]);
  });
