// The profiles that `bench --explain` adds to a report.

import { familyOf, loadShipped } from '../../../src/fused/shipped.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { enableRelaxedSimd } from '../../../src/node/wasm-flags.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { groupBy } from '../../group-by.js';
import { nodeHost } from '../../node/host.js';
import type { Profile } from '../../profile/profile.js';
import { profileKernel } from '../../profile/profile-kernel.js';
import { SQUARE_SHAPE } from '../../profile/shapes.js';
import { paperDevice } from '../../profile/wgsl/launches.js';
import { kernelProfiles } from '../kernel-profiles.js';
import { hasType, shippedTypes } from '../plan.js';
import type { BenchReport } from '../results.js';
import type { BenchOptions } from '../run.js';

const VECTOR_REGISTERS = process.arch === 'x64' ? 16 : 32;

const profileAt = (kernel: KernelInfo, shapes: BenchOptions['shapes']) =>
  profileKernel(kernel, { shapes, host: nodeHost, vectorRegisters: VECTOR_REGISTERS });

/** The library's choice at the first shape that it was timed on. With no adapter, it is the choice for a usual card. */
async function autoProfiles({ results, environment }: BenchReport, options: BenchOptions): Promise<Profile[]> {
  const timed = results.flatMap(({ chosen, ...row }) => (chosen ? [{ ...row, chosen }] : []));
  const firsts = groupBy(timed, ({ kernel, backend, type }) => [kernel, backend, type]).map(([first]) => first);
  const profiles: Profile[] = [];
  for (const row of firsts)
    profiles.push({
      ...(await profileAt(await loadShipped(row.chosen), [row])),
      kernel: row.kernel,
      chosen: row.chosen,
    });
  const isUntimed = options.backends.includes('wgsl') && options.autos.includes('auto') && !environment.adapter;
  const [shape = SQUARE_SHAPE] = options.shapes ?? [];
  for (const types of isUntimed ? shippedTypes('wgsl').filter((one) => hasType(one, options.autoTypes)) : []) {
    const kernel = await familyOf('wgsl').choose(paperDevice(), shape, types, {}, options.precision);
    profiles.push({ ...(await profileAt(kernel, [shape])), kernel: 'auto', chosen: kernel.name });
  }
  return profiles;
}

export async function profilesOf(entries: readonly KernelEntry[], options: BenchOptions, report: BenchReport) {
  enableRelaxedSimd();
  return [...(await autoProfiles(report, options)), ...(await kernelProfiles(entries, options, report, profileAt))];
}
