// `--shapes` and `--order`, for every command that takes them.

import { UsageError } from '../../src/errors.js';
import { readShapes } from '../node/shape-file.js';
import { printable } from '../report/printable.js';

/** Prints what the reader had to assume about the file. */
export function listedShapes({ shapes, order }: { shapes?: string; order?: string }) {
  if (shapes === undefined) {
    if (order) throw new UsageError('--order goes with --shapes.');
    return undefined;
  }
  const list = readShapes(shapes, order);
  for (const note of list.notes) console.error(printable(`note: ${note}`));
  return list.shapes;
}
