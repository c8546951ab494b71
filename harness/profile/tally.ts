// Sums over what was counted.

import { groupBy } from '../group-by.js';

export const sumOf = <T>(items: readonly T[], amountOf: (item: T) => number): number =>
  items.reduce((sum, item) => sum + amountOf(item), 0);

/** The first of the items with the greatest amount. There must be one. */
export const greatestOf = <T>(items: readonly T[], amountOf: (item: T) => number): T =>
  items.reduce((best, item) => (amountOf(item) > amountOf(best) ? item : best));

/** The items of the group with the greatest sum. */
export const greatestGroup = <T>(items: readonly T[], keyOf: (item: T) => unknown, amountOf: (item: T) => number) =>
  greatestOf(groupBy(items, keyOf), (group) => sumOf(group, amountOf));
