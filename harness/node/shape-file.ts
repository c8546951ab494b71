// Loads the file behind `--shapes`.

import { UsageError } from '../../src/errors.js';
import { readLimited } from '../../src/node/read-file.js';
import { parseShapes, type ShapeList } from '../files/shapes.js';
import type { Listener } from './listener.js';

const MAX_LIST_BYTES = 4 << 20;

export function readShapes(path: string, order?: string): ShapeList {
  return parseShapes(readLimited(path, MAX_LIST_BYTES), { file: path, order });
}

export interface ShapeFileOptions {
  shapes?: string;
  order?: string;
}

/** The listener gets a note for each assumption that the reader made about the file. */
export function listedShapes({ shapes, order }: ShapeFileOptions, listener: Listener) {
  if (shapes === undefined && order) throw new UsageError('--order goes with --shapes.');
  const list = shapes === undefined ? undefined : readShapes(shapes, order);
  for (const note of list?.notes ?? []) listener.note(note);
  return list?.shapes;
}
