// Tallies the accesses and barriers that the interpreter reports, as a GPU's memory would see them.
//
// An access is made by a subgroup, and takes some *turns*: in storage one for each segment that it touches, and in
// workgroup memory as many as the different words that it asks of one bank. The least is what its bytes would fill.
//
// A compiler unrolls short loops and keeps a value that it has just read. So a load is not counted if the same lanes
// have read the same place since the last barrier, store to that variable, or late turn of a long loop. Nor is a
// load from storage that only ever reads one place, such as a size in a header, counted more than once.

import { ceilDiv } from '../../../src/integers.js';
import type { DispatchState, Watcher } from '../../sanitize/wgsl/dispatch-state.js';
import type { Lanes } from '../../sanitize/wgsl/lanes.js';
import type { Access, SharedVariable } from '../../sanitize/wgsl/shared-variable.js';

export const SEGMENT_BYTES = 128;
const BANKS = 32;
const LONGEST_UNROLLED = 16;
/** A turn of a loop costs the interpreter about as much as this many accesses. */
const TURN_EFFORT = 64;

/** One load or store of the source. From `accesses` on, the fields are sums over the accesses of subgroups. */
export interface Site {
  /** An offset in the source. */
  offset: number;
  variable: string;
  space: string;
  writes: boolean;
  bytes: number;
  /** Loads by single invocations, and those of them that took one scalar of an array. */
  laneLoads: number;
  narrowLoads: number;
  accesses: number;
  activeLanes: number;
  allLanes: number;
  /** The different elements that the lanes ask for. */
  elements: number;
  turns: number;
  leastTurns: number;
}

export const NO_SUMS = {
  bytes: 0,
  laneLoads: 0,
  narrowLoads: 0,
  accesses: 0,
  activeLanes: 0,
  allLanes: 0,
  elements: 0,
  turns: 0,
  leastTurns: 0,
};

/** Thrown when a workgroup has used up the budget. */
export class Exhausted extends Error {}

export class Traffic implements Watcher {
  readonly sites = new Map<string, Site>();
  /** By offset in the source: how often each barrier was passed, and each loop turned. */
  readonly barriers = new Map<number, number>();
  readonly loops = new Map<number, number>();
  /** Accesses by single invocations, and turns of loops. */
  effort = 0;
  hasAtomics = false;
  readonly #recent = new Map<SharedVariable, Set<string>>();
  /** For each load, the one offset that it has read so far, or NaN. */
  readonly #onlyPlaces = new Map<string, number>();
  readonly #calls: number[] = [];

  constructor(
    private readonly state: DispatchState,
    private readonly budget: number,
    /** Code from this offset on is generated, and what it does is put down to the user's call of it. */
    private readonly ownLength = Infinity,
  ) {}

  /** Before each workgroup. */
  forget(): void {
    this.#recent.clear();
  }

  called(site?: number): void {
    if (site === undefined) this.#calls.pop();
    else this.#calls.push(site);
  }

  passedBarrier(site: number): void {
    this.barriers.set(site, (this.barriers.get(site) ?? 0) + 1);
    this.forget();
  }

  turned(site: number, turns: number): boolean {
    this.effort += TURN_EFFORT;
    if (this.effort > this.budget) throw new Exhausted();
    if (turns > LONGEST_UNROLLED) this.forget();
    // The late turns tell the k loop from the short loops inside it.
    this.loops.set(site, Math.max(this.loops.get(site) ?? 0, turns));
    return true;
  }

  touched(variable: SharedVariable, access: Access, lanes: Lanes, writing: boolean): void {
    this.effort += lanes.length;
    if (variable.space === 'uniform') return;
    const { type, offsets, vector, matrixCellBytes } = access;
    const site = this.#siteOf(variable, access, writing);
    if (writing) this.#recent.delete(variable);
    // The interpreter makes these one lane at a time, which says nothing of how a subgroup does.
    if (matrixCellBytes || type.kind === 'atomic') {
      this.hasAtomics ||= type.kind === 'atomic';
      site.bytes += lanes.length * (matrixCellBytes ?? type.size);
      return;
    }
    if (!writing && variable.space === 'storage' && this.#isFixed(variable, access, lanes)) return;
    const isNew = (starts: Float64Array, bytes: number) => writing || this.#isNew(variable, starts, bytes, lanes);
    if (!isNew(offsets, type.size)) return;
    site.bytes += lanes.length * type.size;
    // The components of a vector come in one load.
    if (vector && !isNew(vector.offsets, vector.bytes)) return;
    if (!writing) site.laneLoads += lanes.length;
    if (!writing && !vector && type.scalars === 1) site.narrowLoads += lanes.length;
    for (const subgroup of this.state.subgroups.split(lanes))
      this.#tally(site, subgroup, vector?.offsets ?? offsets, vector?.bytes ?? type.size);
  }

  #isFixed({ name }: SharedVariable, { site, offsets }: Access, lanes: Lanes): boolean {
    const [key, first] = [`${site} ${name}`, offsets[lanes[0]]];
    const known = this.#onlyPlaces.get(key);
    const stays = (known ?? first) === first && offsets[lanes[lanes.length - 1]] === first;
    this.#onlyPlaces.set(key, stays ? first : Number.NaN);
    return stays && known !== undefined;
  }

  #isNew(variable: SharedVariable, starts: Float64Array, bytes: number, lanes: Lanes): boolean {
    const key = `${lanes[0]} ${lanes.length} ${starts[lanes[0]]} ${starts[lanes[lanes.length - 1]]} ${bytes}`;
    const recent = this.#recent.get(variable) ?? new Set();
    this.#recent.set(variable, recent);
    return recent.size < recent.add(key).size;
  }

  #siteOf({ name, space }: SharedVariable, { site }: Access, writes: boolean): Site {
    const offset = site < this.ownLength ? site : (this.#calls.findLast((call) => call < this.ownLength) ?? site);
    const key = `${offset} ${name} ${writes}`;
    const known = this.sites.get(key);
    if (known) return known;
    const added = { offset, variable: name, space, writes, ...NO_SUMS };
    this.sites.set(key, added);
    return added;
  }

  #tally(site: Site, subgroup: Lanes, starts: Float64Array, bytes: number): void {
    const words = new Set<number>();
    for (const lane of subgroup) {
      const start = starts[lane];
      for (let word = start >> 2; start >= 0 && word * 4 < start + bytes; word++) words.add(word);
    }
    if (words.size === 0) return;
    site.accesses++;
    site.activeLanes += subgroup.length;
    site.allLanes += this.state.subgroups.size;
    site.elements += words.size / ceilDiv(bytes, 4);
    site.turns += site.space === 'workgroup' ? deepestBank(words) : segmentsOf(words);
    site.leastTurns += ceilDiv(words.size, site.space === 'workgroup' ? BANKS : SEGMENT_BYTES / 4);
  }
}

function segmentsOf(words: ReadonlySet<number>): number {
  const segments = new Set<number>();
  for (const word of words) segments.add(Math.floor((word * 4) / SEGMENT_BYTES));
  return segments.size;
}

const depths = new Int32Array(BANKS);

function deepestBank(words: ReadonlySet<number>): number {
  let deepest = 0;
  depths.fill(0);
  for (const word of words) deepest = Math.max(deepest, ++depths[word % BANKS]);
  return deepest;
}
