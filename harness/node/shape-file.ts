// Loads the file behind `--shapes`.

import { UsageError } from '../../src/errors.js';
import { readLimited } from '../../src/node/read-file.js';
import { productsOf } from '../files/models/weights.js';
import { parseShapes, type ShapeList } from '../files/shapes.js';
import type { Listener } from './listener.js';
import { DEFAULT_ROWS, isModelFile, openModel } from './model-file.js';

const MAX_LIST_BYTES = 4 << 20;

export function readShapes(path: string, order?: string): ShapeList {
  return parseShapes(readLimited(path, MAX_LIST_BYTES), { file: path, order });
}

function readModelShapes(path: string, rows = DEFAULT_ROWS.shapes): ShapeList {
  const model = openModel(path);
  const { shapes, notes } = productsOf(model, [...new Set(rows)]);
  if (shapes.length === 0) throw new UsageError(`${path} has no weight matrix but its embeddings.`);
  return { shapes, notes: [...model.notes, ...notes].map((note) => `${path}: ${note}`) };
}

export interface ShapeFileOptions {
  shapes?: string;
  order?: string;
  /** For a model's file: the m of each product. */
  rows?: number[];
}

/** The listener gets a note for each assumption that the reader made about the file. */
export function listedShapes({ shapes, order, rows }: ShapeFileOptions, listener: Listener) {
  if (shapes === undefined && order) throw new UsageError('--order goes with --shapes.');
  if (rows && !isModelFile(shapes)) throw new UsageError("--rows goes with a model's .gguf or .safetensors file.");
  if (shapes === undefined) return undefined;
  if (order && isModelFile(shapes))
    throw new UsageError("--order goes with a list of shapes, not with a model's file.");
  const list = isModelFile(shapes) ? readModelShapes(shapes, rows) : readShapes(shapes, order);
  for (const note of list.notes) listener.note(note);
  return list.shapes;
}
