// Remembers enough of the accesses to each word of a variable to find every race at a constant cost.

import type { DispatchState } from './dispatch-state.js';

/** Two records for each word: a second invocation's is needed to catch a later access by the first. */
export class AccessLog {
  /** 1 + the invocation, so that 0 is none. */
  readonly #who: Float64Array;
  readonly #when: Int32Array;
  readonly #site: Int32Array;

  constructor(
    words: number,
    private readonly state: DispatchState,
    private readonly space: 'workgroup' | 'storage',
  ) {
    this.#who = new Float64Array(2 * words);
    this.#when = new Int32Array(2 * words);
    this.#site = new Int32Array(2 * words);
  }

  clear(): void {
    this.#who.fill(0);
  }

  /** No barrier orders workgroups, and only one on this address space orders invocations within one. */
  #isUnordered(record: number, lane: number): boolean {
    const { state } = this;
    const who = this.#who[record];
    if (who === 0) return false;
    const otherLane = who - 1 - state.workgroup * state.width;
    return otherLane < 0 || (otherLane !== lane && this.#when[record] === state.barriers[this.space]);
  }

  /** A record of another invocation's access that nothing orders before this lane's, or −1. */
  unordered(word: number, lane: number): number {
    if (this.#isUnordered(2 * word, lane)) return 2 * word;
    return this.#isUnordered(2 * word + 1, lane) ? 2 * word + 1 : -1;
  }

  /** The first record of a word, if it has any, or −1. */
  any(word: number): number {
    return this.#who[2 * word] === 0 ? -1 : 2 * word;
  }

  add(word: number, lane: number, site: number): void {
    const record = this.#isUnordered(2 * word, lane) ? 2 * word + 1 : 2 * word;
    this.#who[record] = this.state.invocation(lane) + 1;
    this.#when[record] = this.state.barriers[this.space];
    this.#site[record] = site;
  }

  recall(record: number): { invocation: number; site: number } {
    return { invocation: this.#who[record] - 1, site: this.#site[record] };
  }
}
