// The product that a profile is about, and the smaller one that is run to count it.

import { roundUp } from '../../src/integers.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import { nearestSize, type SizeRules } from '../../src/kernel/sizes.js';
import { allSettings, directSpecOf, type Setting, sizeTraits, takesSizes } from '../cases/settings.js';
import type { Case } from '../model/case.js';
import { withLikelyTile } from '../subjects/direct/likely-tile.js';

export interface Product extends Shape {
  batch: number;
  setting: Setting;
}

/** How much of a product is run: at least these sizes, and more of k while the multiply-adds stay under `work`. */
export interface Sample extends Shape {
  work: number;
}

export const SQUARE_SHAPE: Shape = { m: 1024, n: 1024, k: 1024 };
const THIN = 4096;

export const multiplyAddsOf = ({ m, n, k, batch }: Product): number => m * n * k * batch;

export const caseOf = ({ m, n, k, batch, setting }: Product): Case => ({
  suite: 'matmul',
  m,
  n,
  k,
  traits: sizeTraits(batch, setting.varied),
});

const nearest = (rules: SizeRules, { m, n, k }: Shape): Shape => ({
  m: nearestSize(rules.m, m),
  n: nearestSize(rules.n, n),
  k: nearestSize(rules.k, Math.max(k, 1)),
});

/** A square product, or one of a few rows or columns for a kernel that is made for those. */
function usualShape({ abi, tile, backend }: KernelInfo, rules: SizeRules): Shape {
  const few = backend === 'wgsl' ? 4 : 1;
  const thin = (side: number, other: number, most = Infinity) =>
    abi === 'fused' ? (side <= few && side < other ? side : undefined) : most <= 16 ? most : undefined;
  const [m, n] = [thin(tile.mr, tile.nr, rules.m.max), thin(tile.nr, tile.mr, rules.n.max)];
  return m || n ? { m: m ?? THIN, n: n ?? THIN, k: THIN } : SQUARE_SHAPE;
}

/** The first of the shapes that the kernel takes, or else the nearest that it does. */
export function productFor(kernel: KernelInfo, shapes: readonly Shape[] = []): Product {
  const settings = allSettings(kernel);
  const under = (setting: Setting, shape: Shape) => ({
    ...nearest(setting.rules, shape),
    batch: setting.rules.batch.min,
    setting,
  });
  for (const shape of shapes) {
    const setting = settings.find((one) => takesSizes(one, { ...shape, batch: one.rules.batch.min }));
    if (setting) return under(setting, shape);
  }
  return under(settings[0], shapes[0] ?? usualShape(kernel, settings[0].rules));
}

/** Whole tiles, so that edges weigh no more than they do in the product itself. */
export function sampleOf(kernel: KernelInfo, product: Product, sample: Sample): Product {
  const spec = directSpecOf(kernel);
  const { mr, nr, kr } = (spec ? withLikelyTile(spec) : kernel).tile;
  const [m, n] = [Math.min(product.m, roundUp(sample.m, mr)), Math.min(product.n, roundUp(sample.n, nr))];
  const affordable = 2 ** Math.floor(Math.log2(sample.work / (m * n)));
  const k = Math.min(product.k, roundUp(Math.max(sample.k, affordable), kr));
  return { ...product, ...nearest(product.setting.rules, { m, n, k }) };
}
