// The profiles of the kernels that a benchmark was given.

import { messageOf } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { KernelEntry } from '../check/check-kernel.js';
import { uniqueNames } from '../model/labels.js';
import type { Profile } from '../profile/profile.js';
import { uncounted } from '../profile/profile-kernel.js';
import type { BenchReport } from './results.js';
import type { BenchOptions } from './run.js';

export type Profiler = (kernel: KernelInfo, shapes: BenchOptions['shapes']) => Promise<Profile>;

export async function kernelProfiles(
  entries: readonly KernelEntry[],
  options: BenchOptions,
  report: BenchReport,
  profileAt: Profiler,
): Promise<Profile[]> {
  const nameOf = uniqueNames(entries, options.autos);
  const profiles: Profile[] = [];
  for (const { info, load } of entries) {
    const name = nameOf(info);
    options.onProgress?.(`counting ${name}`);
    const rows = [...report.results, ...report.micro].filter(({ kernel }) => kernel === name);
    const profile =
      rows.length > 0 && rows.every(({ problem }) => problem)
        ? uncounted(info, 'it must be right before it is made faster')
        : await load({ optimize: true }).then(
            (kernel) => profileAt(kernel, options.shapes),
            (error) => uncounted(info, messageOf(error)),
          );
    profiles.push({ ...profile, kernel: name });
  }
  return profiles;
}
