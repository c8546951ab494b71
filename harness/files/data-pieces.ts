// A user's arrays in pieces, for their way to a worker: one message of them all would be copied several times over.

import { countOf } from '../../src/tensor/lengths.js';
import { STRETCH, type Values, valuesFor } from '../model/values.js';
import type { DataSet } from './npz.js';

const PIECE_LENGTH = 4 * STRETCH;

/** The first piece describes the set, and the others fill its arrays. */
export type DataPiece = { outline: DataSet } | { name: string; first: number; values: Values };

const withValues = (data: DataSet, valuesOf: (array: DataSet['arrays'][string]) => Values): DataSet => ({
  ...data,
  arrays: Object.fromEntries(
    Object.entries(data.arrays).map(([name, array]) => [name, { ...array, values: valuesOf(array) }]),
  ),
});

export const outlineOf = (data: DataSet): DataSet => withValues(data, () => new Float64Array());

export function* piecesOf(data: DataSet): Iterable<DataPiece> {
  yield { outline: outlineOf(data) };
  for (const [name, { values }] of Object.entries(data.arrays)) {
    for (let first = 0; first < values.length; first += PIECE_LENGTH)
      yield { name, first, values: values.slice(first, first + PIECE_LENGTH) };
  }
}

/** The set so far, with one more piece in it. */
export function withPiece(data: DataSet | undefined, piece: DataPiece): DataSet | undefined {
  if ('outline' in piece) return withValues(piece.outline, ({ type, lengths }) => valuesFor(type, countOf(lengths)));
  data?.arrays[piece.name].values.set(piece.values, piece.first);
  return data;
}
