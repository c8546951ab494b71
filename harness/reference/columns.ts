// The reference for a quantized B that is too large to hold decoded: it is decoded a band of columns at a time.

import { range } from '../../src/integers.js';
import type { Value } from '../../src/manifest/expression.js';
import { type Storage, sourcesOf } from '../../src/manifest/fields/storage.js';
import { decode } from '../../src/tensor/codec.js';
import { bytesFor, type ElementType, isBlock } from '../../src/tensor/element-type.js';
import type { Expectation, Formula, Problem } from '../model/problem.js';
import { MOST_AT_ONCE, type Values, valuesFor } from '../model/values.js';
import { partOf } from './bands.js';
import { withBlockTerms } from './block-terms.js';
import { decodeSide } from './decode.js';
import { expect } from './expect.js';

const BAND_ELEMENTS = MOST_AT_ONCE / 4;
const FIRST_COLUMN = 'first_column_of_band';

/** Whether B is held only as it is stored. Its values are then empty. */
export const isUndecoded = ({ values, n, k }: Problem): boolean => values.b?.length === 0 && n * k > 0;

/** Whether one matrix B is large, and nothing but the reference needs its values. */
export function decodesInBands({ operands, storage }: Formula, n: number, k: number): boolean {
  if (n * k <= MOST_AT_ONCE) return false;
  const readsB = storage && Object.keys(storage.fields).some((name) => sourcesOf(storage, name).includes('b'));
  const text = storage?.decode.b;
  return !readsB && (text === undefined ? isBlock(operands.b.type) : !/\bsum\s*\(\s*[jn]\b/.test(text));
}

/** The k×n values of columns that lie one after another. */
export function fromColumns(type: ElementType, bytes: Uint8Array, n: number, k: number): Values {
  const values = valuesFor(type, n * k);
  // Neighbouring columns go together, so that the writes adjoin. An even number of them starts on a whole byte.
  for (let first = 0; first < n; first += 16) {
    const count = Math.min(16, n - first);
    const columns = decode(type, bytes.subarray(bytesFor(type, first * k)), count * k);
    for (let p = 0; p < k; p++) for (let j = 0; j < count; j++) values[p * n + first + j] = columns[j * k + p];
  }
  return values;
}

/** The same description for a problem that is a band: the fields keep the whole n, and j counts from the band's start. */
function forBands(storage: Storage, n: number): Storage {
  const replace = (value: Value, name: string, by: string) =>
    String(value).replace(new RegExp(`(?<![\\w.])${name}(?![\\w.])`, 'g'), by);
  const whole = (value: Value) => (typeof value === 'number' ? value : replace(value, 'n', String(n)));
  const fields = Object.entries(storage.fields).map(([name, field]) => [
    name,
    { ...field, over: field.over.map(([index, extent]) => [index, whole(extent)]) },
  ]);
  return {
    ...storage,
    fields: Object.fromEntries(fields),
    defines: Object.fromEntries(Object.entries(storage.defines).map(([name, value]) => [name, whole(value)])),
    decode: { b: replace(whole(storage.decode.b ?? 0), 'j', `(j + ${FIRST_COLUMN})`) },
  };
}

/** What `expect` would give if B were decoded. */
export function expectByColumns(problem: Problem): Expectation[] {
  const { m, n, k, formula } = problem;
  const storage = formula.storage?.decode.b === undefined ? undefined : forBands(formula.storage, n);
  const { type } = formula.operands.b;
  const width = Math.ceil(BAND_ELEMENTS / k);
  const stores: Expectation[] = [];
  const cells = () => new Float64Array(m * n);
  for (let from = 0; from < n; from += width) {
    const band = partOf(problem, range(m), 0, from, Math.min(from + width, n));
    if (storage) {
      band.varied = { ...band.varied, [FIRST_COLUMN]: from };
      decodeSide(band, storage, 'b');
    } else {
      band.blocks = {
        ...band.blocks,
        b: band.blocks.b.subarray(bytesFor(type, from * k), bytesFor(type, (from + band.n) * k)),
      };
      band.values.b = fromColumns(type, band.blocks.b, band.n, k);
    }
    const place = (whole: Float64Array, part: Float64Array) => {
      for (let row = 0; row < m; row++) whole.set(part.subarray(row * band.n, (row + 1) * band.n), row * n + from);
    };
    for (const [at, part] of expect(withBlockTerms(band)).entries()) {
      stores[at] ??= { operand: part.operand, value: cells(), low: cells(), high: cells() };
      const store = stores[at];
      for (const key of ['value', 'low', 'high'] as const) place(store[key], part[key]);
      if (!part.gap) continue;
      store.gap ??= { low: cells(), high: cells() };
      for (const key of ['low', 'high'] as const) place(store.gap[key], part.gap[key]);
    }
  }
  return stores;
}
