// The sizes at which loops and edges go wrong.

import { UsageError } from '../../src/errors.js';
import { range } from '../../src/integers.js';
import type { Shape, Tile } from '../../src/kernel/info.js';

export const ascending = (sizes: Iterable<number>): number[] => [...new Set(sizes)].sort((a, b) => a - b);

const MOST_TILE_WORK = 2 ** 33;

/** Each remainder gets a case of a few tiles, whatever that costs, so the tile itself must be bounded. */
export function checkTileWork(name: string, sides: readonly number[], remainders = Math.max(...sides)): void {
  if (sides.reduce((work, side) => work * side, remainders) <= MOST_TILE_WORK) return;
  throw new UsageError(
    `${name}: a tile of ${sides.join('×')} is too large to check. Its volume times its longest side passes the ` +
      `limit of ${MOST_TILE_WORK}. State a smaller tile or packing group, or run single cases with --case.`,
  );
}

/** Every remainder of a tile's width: alone, and after a whole tile. Wide tiles take each remainder once. */
export function everyRemainder(width: number): number[] {
  const sizes =
    width <= 16
      ? range(2 * width + 1).map((size) => size + 1)
      : range(width).map((rest) => rest + 1 + (rest % 8 === 4 ? width : 0));
  return ascending([...sizes, width + 1, 2 * width, 3 * width - 1]);
}

/** A few sizes that stand for all: the least, each remainder of a vector, either side of a tile, several tiles. */
export function edgeSizes(width: number): number[] {
  return ascending(
    [1, 2, 3, 4, width - 1, width, width + 1, 2 * width + Math.ceil(width / 2)].filter((size) => size > 0),
  );
}

/** Every k from 0 to past three turns of the loop. */
export const everyDepth = (kr: number): number[] => range(Math.max(3 * kr + 2, 10) + 1);

/** Past 2¹³, with odd and even turns and with and without a tail. */
export const deepDepths = (kr: number): number[] => {
  const whole = (Math.floor(8192 / kr) + 1) * kr;
  return ascending([whole, whole + kr + Math.min(1, kr - 1), whole + 3 * kr - 1]);
};

/** A shape with its k and its remainders, but only as many tiles as fit in `products` multiplications. */
export function withFewerTiles({ m, n, k }: Shape, { mr, nr }: Tile, products: number): Shape {
  const halve = (size: number, width: number) => {
    const tiles = Math.floor(size / width);
    const fewest = size % width === 0 ? 1 : 0;
    return tiles > fewest ? size - Math.ceil(tiles / 2) * width : size;
  };
  while (m * n * k > products) {
    const [fewerRows, fewerCols] = [halve(m, mr), halve(n, nr)];
    if (fewerRows === m && fewerCols === n) break;
    if (fewerCols === n || (fewerRows < m && m / mr > n / nr)) m = fewerRows;
    else n = fewerCols;
  }
  return { m, n, k };
}
