// Seeded random numbers, the same on every engine and backend.

import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';

export type Random = ReturnType<typeof createRandom>;

/** Hashing the whole text into each word keeps neighbouring seeds, and seeds past 2³², apart. */
function stateFrom(text: string): number[] {
  return [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344].map((start) => {
    let hash = start;
    for (let index = 0; index < text.length; index++) {
      hash = Math.imul(hash ^ text.charCodeAt(index), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return Math.imul(hash, 0x85ebca6b) | 1;
  });
}

/** Each `stream` of one seed is independent of the others. */
export function createRandom(seed: number, stream = '') {
  const generator = xoroshiro128plusFromState(stateFrom(`${seed}/${stream}/`));
  const uniform = () => (generator.next() >>> 0) / 2 ** 32;
  const integer = (least: number, greatest: number) => least + Math.floor(uniform() * (greatest - least + 1));
  return {
    /** In [0, 1), with 32 random bits. */
    uniform,
    /** From `least` to `greatest`, both included. */
    integer,
    normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform()),
    pick: <T>(choices: readonly T[]): T => choices[integer(0, choices.length - 1)],
    shuffle<T>(items: readonly T[]): T[] {
      const keyed = items.map((item) => ({ item, key: uniform() }));
      return keyed.sort((left, right) => left.key - right.key).map(({ item }) => item);
    },
  };
}
