// Runs a direct wasm kernel once more with a buffer above or across 2³¹, where an address is negative as an i32.

import type { TraitTable } from '../../cases/levels.js';
import { type Level, product, specialLevels, traitFactors } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import type { Case } from '../../model/case.js';
import type { Warning } from '../../model/verdict.js';
import type { SharedCheck } from './check.js';

export const FIRST_HIGH_ADDRESS = 2 ** 31;

/** `above` and `across` each name a buffer. With `above=all`, structs lie there too. */
export const highAddressTraits = (buffers: readonly string[]): TraitTable => ({
  above: ['none', ...buffers, 'all'],
  across: ['none', ...buffers],
});

/** Nothing, for a case with every buffer low. */
export function highAddressWarning({ traits: { above = 'none', across = 'none' } }: Case): Warning | undefined {
  if (above === 'none' && across === 'none') return undefined;
  const where = across !== 'none' ? `${across} lies across` : `${above === 'all' ? 'every buffer' : above} lies above`;
  const cure = 'Keep addresses in an unsigned type, such as usize or uintptr_t, and compare and shift them as unsigned';
  return { name: 'high-address', message: `The kernel goes wrong when ${where} 2 GiB, as in a large model. ${cure}.` };
}

function levels({ sizer, traits, quick }: CaseSpace): Level[] {
  if (quick) return [];
  const [above, across] = ['above', 'across'].map((key) => specialLevels(traitFactors(traits, [key])));
  const edges = { ...sizer.ragged(), ...sizer.at({ k: 3 * sizer.widths.k + 18 }) };
  return [...product(above, [edges]), ...product(across, [edges, sizer.at({ m: 1, n: 35, k: 35 })])];
}

export const highAddress: SharedCheck = { suite: 'high-address', levels };
