// A probe does one kind of work and nothing else, to show how fast this machine can do it.

import type { Plan } from '../../../src/backend.js';
import type { Arithmetic } from '../comparison.js';

export interface Probe {
  plan: Plan;
  /** The operations or bytes of one run. */
  work: number;
}

/** Each method gives several forms, since no one form is the fastest on every machine. */
export interface Probes {
  arithmetic(arithmetic: Arithmetic): Probe[];
  /** Working sets in bytes, the last beyond every cache. */
  workingSets: readonly number[];
  memory(bytes: number): { read: Probe[]; copy: Probe[] };
}

export const MIB = 2 ** 20;

/** Untouched pages all map to one page of zeros, and a GPU may compress zeros, so probes stream real bytes. */
export function fillWithNoise(byteLength: number, write: (byteOffset: number, bytes: Uint8Array) => void): void {
  const words = new Uint32Array(Math.min(byteLength, 4 * MIB) / 4).map((_, index) => Math.imul(index, 0x9e3779b1));
  for (let at = 0; at < byteLength; at += words.byteLength) write(at, new Uint8Array(words.buffer));
}
