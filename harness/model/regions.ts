// The bytes that a kernel may touch, described by strides so that a check costs the same however far apart rows lie.

export interface RegionAxis {
  name: 'row' | 'column' | 'matrix';
  count: number;
  /** In bytes. */
  stride: number;
}

/** Unbroken runs of `bytes`, one at each point of the axes. What lies between them is outside. */
export interface Region {
  name: string;
  address: number;
  bytes: number;
  axes?: readonly RegionAxis[];
  writable: boolean;
  /** It starts with contents on which nothing may depend. */
  dirty?: boolean;
  /** Lets a message count in elements. */
  elementBytes?: number;
  /** Bytes past each run that may be loaded. Absent where the contract's `overread` does not apply. */
  overread?: number;
}

export const ownMemory = (bytes: number): Region => ({
  name: "the module's own memory",
  address: 0,
  bytes,
  writable: true,
});

/** Evenly spaced runs: byte `start + d` is among them if d < extent and d mod stride < run. */
export interface Rows {
  start: number;
  extent: number;
  stride: number;
  run: number;
}

/** The bytes of a region, with each run `extra` bytes longer. */
export class Footprint {
  readonly start: number;
  readonly end: number;
  readonly #run: number;
  /** Widest stride first, without those that leave no gap. `inner` is the extent of all that one step holds. */
  readonly #axes: { count: number; stride: number; inner: number }[] = [];

  constructor({ address, bytes, axes = [] }: Region, extra = 0) {
    let run = bytes + extra;
    let extent = run;
    this.start = address;
    for (const { count, stride: signed } of axes.toSorted((a, b) => Math.abs(a.stride) - Math.abs(b.stride))) {
      const stride = Math.abs(signed);
      if (count === 0) run = extent = 0;
      if (count <= 1 || run === 0) continue;
      if (signed < 0) this.start -= (count - 1) * stride;
      if (this.#axes.length === 0 && stride <= run) run += (count - 1) * stride;
      else this.#axes.unshift({ count, stride, inner: extent });
      extent += (count - 1) * stride;
    }
    this.#run = run;
    this.end = this.start + extent;
  }

  /** Bytes from `offset` to the end of a run that holds it, or 0. Only axes that interleave take a second turn. */
  #room(offset: number, depth: number): number {
    if (depth === this.#axes.length) return Math.max(this.#run - offset, 0);
    const { count, stride, inner } = this.#axes[depth];
    for (let step = Math.min(Math.floor(offset / stride), count - 1); step >= 0; step--) {
      const within = offset - step * stride;
      if (within >= inner) break;
      const room = this.#room(within, depth + 1);
      if (room > 0) return room;
    }
    return 0;
  }

  /** The first byte from `address` on that lies outside, if it comes before `end`; otherwise at least `end`. */
  reach(address: number, end: number): number {
    let at = address;
    while (at < end && at >= this.start && at < this.end) {
      const room = this.#room(at - this.start, 0);
      if (room === 0) break;
      at += room;
    }
    return at;
  }

  /** A part of the footprint, which holds `address` if the whole does and its axes do not interleave. */
  rowsAround(address: number): Rows {
    const run = this.#run;
    const rows = { start: this.start, extent: run, stride: run, run };
    for (const [depth, { count, stride }] of this.#axes.entries()) {
      if (depth === this.#axes.length - 1) return { ...rows, extent: (count - 1) * stride + run, stride };
      rows.start += Math.min(Math.floor((address - rows.start) / stride), count - 1) * stride;
    }
    return rows;
  }

  covers(address: number, end: number): boolean {
    return this.reach(address, end) >= end;
  }
}
