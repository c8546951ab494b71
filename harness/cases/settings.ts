// Chooses the numbers under `vary` for a case whose sizes are given, as in a benchmark or on a user's data.

import { leastCommonMultiple, roundUp } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { AXES, admits, nearestSize, type SizeRules, type Sizes, sizeRulesOf } from '../../src/kernel/sizes.js';
import type { DirectSpec, Varied } from '../../src/manifest/direct/kernel.js';
import { settingsOf, shapeUnder } from '../../src/manifest/direct/shape.js';
import type { Traits } from '../model/case.js';

export interface Setting {
  varied: Varied;
  /** The sizes that the kernel takes under it. */
  rules: SizeRules;
}

export const directSpecOf = (kernel: KernelInfo): DirectSpec | undefined =>
  kernel.abi === 'fused' ? undefined : (kernel as DirectSpec);

/** The one with every first value comes first. A kernel that varies nothing has one. */
export function allSettings(kernel: KernelInfo): Setting[] {
  const spec = directSpecOf(kernel);
  if (!spec) return [{ varied: {}, rules: sizeRulesOf(kernel) }];
  return settingsOf(spec.vary, Object.keys(spec.vary)).map((varied) => ({ varied, rules: shapeUnder(spec, varied) }));
}

export const takesSizes = ({ rules }: Setting, sizes: Sizes): boolean =>
  AXES.every((axis) => admits(rules[axis], sizes[axis]));

/** The size nearest to `wish` that every setting takes. */
export function commonSize(settings: readonly Setting[], axis: keyof Sizes, wish: number): number | undefined {
  const rules = settings.map((setting) => setting.rules[axis]);
  const multipleOf = rules.map((rule) => rule.multipleOf).reduce(leastCommonMultiple);
  const min = roundUp(Math.max(...rules.map((rule) => rule.min)), multipleOf);
  const max = Math.floor(Math.min(...rules.map((rule) => rule.max ?? Infinity)) / multipleOf) * multipleOf;
  const size = nearestSize({ min, max, multipleOf }, wish);
  return rules.every((rule) => admits(rule, size)) ? size : undefined;
}

/** The traits that name a batch and a setting. */
export const sizeTraits = (batch: number, varied: Varied = {}): Traits => ({
  ...(batch > 1 && { batch: String(batch) }),
  ...Object.fromEntries(Object.entries(varied).map(([name, value]) => [`vary.${name}`, String(value)])),
});
