// The cases on which two versions of a kernel are timed.

import type { AdapterInfo } from '../../src/backend.js';
import { roundUp } from '../../src/integers.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import { AXES } from '../../src/kernel/sizes.js';
import type { Varied } from '../../src/manifest/direct/kernel.js';
import { allSettings, commonSize, type Setting, sizeTraits } from '../cases/settings.js';
import { caseId } from '../model/case.js';

/**
 * A product of whole tiles, and a smaller one with ragged edges. A call on the processor must be well under the
 * scheduler's time slice, or on a busy machine every sample would hold a pause.
 */
const SHAPES = {
  wasm: { whole: { m: 48, n: 48, k: 256 }, ragged: { m: 37, n: 43, k: 61 } },
  software: { whole: { m: 64, n: 64, k: 128 }, ragged: { m: 37, n: 43, k: 61 } },
  gpu: { whole: { m: 1024, n: 1024, k: 1024 }, ragged: { m: 509, n: 515, k: 521 } },
};

/** The first setting of `vary` that both versions have. A number that only one of them varies has its first value. */
function commonSettings(old: KernelInfo, now: KernelInfo): { settings: Setting[]; varied: Varied } | undefined {
  const [before, after] = [old, now].map(allSettings);
  const names = Object.keys(before[0].varied).filter((name) => Object.hasOwn(after[0].varied, name));
  for (const one of before) {
    const other = after.find(({ varied }) => names.every((name) => varied[name] === one.varied[name]));
    if (other)
      return { settings: [one, other], varied: Object.fromEntries(names.map((name) => [name, one.varied[name]])) };
  }
  return undefined;
}

/** Each shape moves to the nearest that both versions take. There is no case if they have none in common. */
export function timingCases(
  old: KernelInfo,
  now: KernelInfo,
  adapter?: AdapterInfo,
  shapes?: readonly Shape[],
): string[] {
  const { whole, ragged } = SHAPES[adapter ? (adapter.software ? 'software' : 'gpu') : 'wasm'];
  const { mr, nr, kr } = old.tile;
  const tiled = { m: roundUp(whole.m, mr), n: roundUp(whole.n, nr), k: roundUp(whole.k, kr) };
  const common = commonSettings(old, now);
  if (!common) return [];
  const ids = (shapes ?? [tiled, ragged]).flatMap((shape) => {
    const [m, n, k, batch] = AXES.map((axis) => commonSize(common.settings, axis, { ...shape, batch: 1 }[axis]));
    if (!m || !n || k === undefined || !batch) return [];
    return [caseId({ suite: 'speed', m, n, k, traits: { data: 'exact', ...sizeTraits(batch, common.varied) } })];
  });
  return [...new Set(ids)];
}
