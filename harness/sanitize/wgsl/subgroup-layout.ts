// Which subgroup each invocation of a workgroup is in, and which id it has there. WGSL leaves that to the device.

import { clamp, range } from '../../../src/integers.js';
import { createRandom } from '../../../src/tensor/random.js';
import type { Lanes } from './lanes.js';

export const USUAL_SUBGROUP_SIZE = 32;
export const ANY_SUBGROUP_SIZE = [4, 128] as const;

type SizeRange = readonly [number, number];

export interface SubgroupChoice {
  /** The size that a case asks for. */
  subgroupSize?: number;
  /** The least and the greatest that the kernel's host allows, and that the adapter has. */
  subgroupSizes?: SizeRange;
  adapter?: SizeRange;
}

/** The size at which a shader is interpreted. */
export function chooseSubgroupSize(
  shader: { fixedSubgroupSize?: number; hasMatrices: boolean },
  { subgroupSize, subgroupSizes = ANY_SUBGROUP_SIZE, adapter = ANY_SUBGROUP_SIZE }: SubgroupChoice,
): number {
  // The shapes of subgroup matrices belong to one adapter, so a shader with them may count on its subgroup sizes too.
  const isFree = subgroupSize !== undefined && !shader.hasMatrices;
  const size = isFree ? subgroupSize : clamp(subgroupSize ?? USUAL_SUBGROUP_SIZE, ...adapter);
  return shader.fixedSubgroupSize ?? clamp(size, ...subgroupSizes);
}

/** Subgroups follow `local_invocation_index`, or they do not. In both, all but the last are full and ids have no gaps. */
export type LaneOrder = 'linear' | 'scattered';

export class SubgroupLayout {
  /** The place of each invocation, when the subgroups stand in a row. */
  readonly #places: Int32Array;

  constructor(
    width: number,
    readonly size: number,
    readonly order: LaneOrder = 'linear',
  ) {
    this.#places = Int32Array.from(range(width));
    if (order === 'linear') return;
    // One cycle through all of them, so that no invocation keeps its place.
    const cycle = createRandom(width, 'lanes').shuffle(range(width));
    for (const [at, lane] of cycle.entries()) this.#places[lane] = cycle[(at + 1) % width];
  }

  subgroupOf(lane: number): number {
    return Math.floor(this.#places[lane] / this.size);
  }

  idOf(lane: number): number {
    return this.#places[lane] % this.size;
  }

  /** The lanes of each subgroup in turn, in the order of their ids. */
  split(lanes: Lanes): Lanes[] {
    const placed = this.order === 'linear' ? lanes : lanes.toSorted((a, b) => this.#places[a] - this.#places[b]);
    const groups: Lanes[] = [];
    for (let start = 0, end = 0; start < placed.length; start = end) {
      const subgroup = this.subgroupOf(placed[start]);
      while (end < placed.length && this.subgroupOf(placed[end]) === subgroup) end++;
      groups.push(placed.subarray(start, end));
    }
    return groups;
  }
}
