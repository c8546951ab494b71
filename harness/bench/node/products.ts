// The options by which `bench` and `tune` choose their products.

import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { KernelTypes } from '../../../src/kernel/info.js';
import { typeLabel } from '../comparison.js';
import { type BenchShape, hasType } from '../plan.js';
import { parseShape } from '../../files/shapes.js';
import { listedShapes } from '../../cli/shape-flags.js';

export interface ProductFlags {
  backend?: BackendKind;
  shape?: string[];
  shapes?: string;
  order?: string;
  type?: string[];
  seed?: number;
  json?: boolean;
}

export function shapesOf(flags: ProductFlags): BenchShape[] | undefined {
  const shapes = [...(flags.shape ?? []).map(parseShape), ...(listedShapes(flags) ?? [])];
  if (shapes.some(({ m, n, k }) => m * n * k === 0))
    throw new UsageError('A product with a size of 0 has no work to time.');
  return shapes.length > 0 ? shapes : undefined;
}

export const backendsOf = ({ backend }: ProductFlags): BackendKind[] => (backend ? [backend] : ['wasm', 'wgsl']);

export function checkTypes(labels: readonly string[], offered: readonly KernelTypes[]): void {
  const unknown = labels.find((label) => !offered.some((types) => hasType(types, [label])));
  if (unknown === undefined) return;
  throw new UsageError(
    `No such kernel has the type "${unknown}". There are ${[...new Set(offered.map(typeLabel))].join(', ')}.`,
  );
}
