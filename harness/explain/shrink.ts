// Reduces a failing case to the smallest shape, the fewest ops and the simplest data that fail the same way.

import { range } from '../../src/integers.js';
import type { Tile } from '../../src/kernel/info.js';
import { ascending } from '../cases/sizes.js';
import { batchOf, type Case } from '../model/case.js';

/** The least first, then steps down that keep a remainder or halve the distance. */
function smallerSizes(size: number, width: number): number[] {
  const powers = range(Math.ceil(Math.log2(size + 1))).map((power) => 2 ** power);
  const steps = powers.flatMap((power) => [size - power, size - width * power]);
  const sizes = [...range(Math.min(size, 9)), size % width, width, ...steps];
  return ascending(sizes.filter((smaller) => smaller >= 0 && smaller < size));
}

function fewerOps(ops: string | undefined): string[] {
  const tokens = ops?.split('+') ?? [];
  const halves =
    tokens.length > 4 ? [tokens.slice(tokens.length >> 1), [...tokens.slice(0, tokens.length >> 1), 'store']] : [];
  const without = tokens.map((_, index) => tokens.toSpliced(index, 1));
  const plainer = tokens.flatMap((token, index) =>
    token.includes(':') ? [tokens.with(index, token.replace(/:[^:]*$/, ''))] : [],
  );
  return [...halves, ...without, ...plainer].map((list) => list.join('+'));
}

/** Each move gives the simpler cases of one kind, boldest first. */
function moves({ mr, nr, kr }: Tile): ((testCase: Case) => Case[])[] {
  const withTraits = (one: Case, traits: Case['traits']) => ({ ...one, traits: { data: 'exact', ...traits } });
  return [
    (one) => {
      // A limit that is set to 0 bites whatever `clamp` says, so the set operands go first.
      const fixed = Object.keys(one.traits).some((key) => key.startsWith('x.'));
      const kept = (key: string) => (key === 'data' && one.traits.data === 'exact') || (key === 'clamp' && fixed);
      // A sampled shape may be far too large to run in any other way.
      const keys = Object.keys(one.traits).filter((key) => !kept(key) && one.traits[key] !== 'sampled');
      return keys.map((dropped) =>
        withTraits(one, Object.fromEntries(Object.entries(one.traits).filter(([key]) => key !== dropped))),
      );
    },
    (one) =>
      smallerSizes(batchOf(one), 1).flatMap((batch) =>
        batch > 1 ? [withTraits(one, { ...one.traits, batch: String(batch) })] : [],
      ),
    (one) => smallerSizes(one.m, mr).flatMap((m) => (m > 0 ? [{ ...one, m }] : [])),
    (one) => smallerSizes(one.n, nr).flatMap((n) => (n > 0 ? [{ ...one, n }] : [])),
    // At k = 0 there would be no product to look at.
    (one) => smallerSizes(one.k, kr).flatMap((k) => (k > 0 ? [{ ...one, k }] : [])),
    (one) => fewerOps(one.traits.ops).map((ops) => withTraits(one, { ...one.traits, ops })),
  ];
}

/** `firstFailing` gives the first of some cases that fails the same way, and nothing once the time is up. */
export async function shrink(start: Case, tile: Tile, firstFailing: (cases: Case[]) => Promise<Case | undefined>) {
  let smallest = start;
  for (let before: Case | undefined; before !== smallest; ) {
    before = smallest;
    for (const move of moves(tile)) {
      for (let next = await firstFailing(move(smallest)); next; next = await firstFailing(move(smallest)))
        smallest = next;
    }
  }
  return smallest;
}
