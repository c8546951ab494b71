// The options by which `bench` and `tune` choose their products.

import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import { parseShape } from '../../files/shapes.js';
import type { Listener } from '../../node/listener.js';
import { listedShapes, type ShapeFileOptions } from '../../node/shape-file.js';
import { type TypeNames, typeLabel } from '../comparison.js';
import { checkHasWork } from '../limits.js';
import { type BenchShape, hasType } from '../plan.js';

export interface ProductRequest extends ShapeFileOptions {
  backend?: BackendKind;
  shape?: string[];
  type?: string[];
  seed?: number;
}

export function shapesOf(request: ProductRequest, listener: Listener): BenchShape[] | undefined {
  const shapes = [...(request.shape ?? []).map(parseShape), ...(listedShapes(request, listener) ?? [])];
  checkHasWork(shapes);
  return shapes.length > 0 ? shapes : undefined;
}

export const backendsOf = ({ backend }: ProductRequest): BackendKind[] => (backend ? [backend] : ['wasm', 'wgsl']);

export function checkTypes(labels: readonly string[], offered: readonly TypeNames[]): void {
  const unknown = labels.find((label) => !offered.some((types) => hasType(types, [label])));
  if (unknown === undefined) return;
  const known = [...new Set(offered.map(typeLabel))].join(', ');
  throw new UsageError(`No such kernel has the type "${unknown}". There are ${known}.`);
}
