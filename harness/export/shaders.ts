// The shaders that a WGSL export builds for a large, aligned product on a GPU, for a person to read.

import { bufferOf } from '../../src/backend.js';
import type { FusedWgslKernel } from '../../src/wgsl/kernel.js';
import { DEFAULT_LIMITS } from '../../src/wgsl/limits.js';
import type { ExportSpec } from './runtime/spec.js';
import { wgslProducts } from './runtime/wgsl.js';

const SIZE = 1024;

/** In the order of their launches. No device is needed, since nothing is run. */
export async function usualShaders(spec: ExportSpec<FusedWgslKernel>): Promise<string[]> {
  const allocate = (byteLength: number) => bufferOf({ byteLength });
  const limits = { ...DEFAULT_LIMITS, minStorageBufferOffsetAlignment: 256 };
  const products = wgslProducts(spec, { allocate, write() {}, async run() {}, limits }, () => allocate(4 * SIZE ** 2));
  const b = await products.pack({ n: SIZE, k: SIZE });
  const scalars = Object.entries(spec.operands).flatMap(([name, { role }]) => (role === 'scalar' ? [[name, 1]] : []));
  const { lowered } = products.lower({ m: SIZE, b, ...Object.fromEntries(scalars) }, false);
  return [...new Set(lowered.launches.map(({ source }) => source))];
}
