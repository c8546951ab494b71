// Calls a direct wasm kernel again with each buffer above or across 2³¹, where an address is negative as an i32.
// Growing a memory that far makes the engine collect garbage, so one case makes all those calls on one instance.

import { type Level, product, type TraitTable } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import type { Warning } from '../../model/verdict.js';
import type { SharedCheck } from './check.js';

export const FIRST_HIGH_ADDRESS = 2 ** 31;

export const HIGH_ADDRESS_TRAITS: TraitTable = { address: ['low', 'high'] };

/** The buffers that lie above 2³¹, and the one that holds it. The rest lie low. */
export interface HighPlacing {
  above: readonly string[];
  across?: string;
}

/** All the buffers above, and then each in turn above and across. */
export const highPlacings = (buffers: readonly string[]): HighPlacing[] => [
  { above: buffers },
  ...buffers.flatMap((name) => [{ above: [name] }, { above: [], across: name }]),
];

export function highAddressWarning({ above, across }: HighPlacing): Warning {
  const where = across ? `${across} lies across` : `${above.length > 1 ? 'its buffers lie' : `${above[0]} lies`} above`;
  const cure = 'Keep addresses in an unsigned type, such as usize or uintptr_t, and compare and shift them as unsigned';
  return { name: 'high-address', message: `The kernel goes wrong when ${where} 2 GiB, as in a large model. ${cure}.` };
}

function levels({ sizer, traits, quick }: CaseSpace): Level[] {
  if (quick || !traits.address) return [];
  const edges = { ...sizer.ragged(), ...sizer.at({ k: 3 * sizer.widths.k + 18 }) };
  return product([edges, sizer.at({ m: 1, n: 35, k: 35 })], [{ address: 'high' }]);
}

export const highAddress: SharedCheck = {
  suite: 'high-address',
  levels,
  calls: ({ traits }) => (traits.address === 'high' ? 32 : 1),
};
