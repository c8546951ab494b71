// A few right products do not make a right kernel, so a user's kernel must pass the quick checks before it is timed.

import type { Shape } from '../../src/kernel/info.js';
import type { CheckOptions, KernelEntry } from '../check/check-kernel.js';
import { type Platform, runChecks } from '../check/run.js';
import type { KernelReport } from '../model/report.js';
import { pasteable } from '../report/replay.js';
import { entryOf, type Selection } from './plan.js';
import type { Measurement } from './score.js';

interface AdmitOptions extends Pick<CheckOptions, 'seed' | 'timeout'> {
  shapes?: readonly Shape[];
  onProgress?(doing: string): void;
}

/** Why a kernel did not pass, in one line. */
export function refusalIn({ failures: [failure], reason }: KernelReport): string {
  if (!failure) return reason ?? 'it cannot run here';
  return `${failure.kind}: ${failure.message.split('\n')[0]}; see \`${pasteable(failure.replay)}\``;
}

/** The build for timing is made while the one for checking runs, by a compiler that is still warm. */
function withTimedBuild(entry: KernelEntry) {
  let build: ReturnType<KernelEntry['load']> | undefined;
  const timed = () => {
    build ??= entry.load({ optimize: true });
    return build;
  };
  const load = async () => {
    const kernel = await entry.load();
    // Its error is raised only if the kernel passes.
    timed().catch(() => {});
    return kernel;
  };
  return { ...entry, load, timed };
}

/** The kernels to time, built for it, and the rows of those that get no time. */
export async function admit(entries: readonly KernelEntry[], options: AdmitOptions, platform: Platform) {
  const { seed, timeout } = options;
  const all = entries.map(withTimedBuild);
  const own = all.filter(({ info }) => info.origin);
  const onProgress = ({ name }: { name: string }) => options.onProgress?.(`checking ${name}`);
  const checks = { seed, timeout, quick: true, bail: true, onProgress };
  const reports = own.length > 0 ? (await runChecks(own, checks, platform)).kernels : [];
  const kernels: Selection['kernels'][number][] = [];
  const refused: (Measurement & { outcome: { why: string } })[] = [];
  for (const entry of all) {
    const report = reports[own.indexOf(entry)];
    if (!entry.info.origin || report.status === 'pass') {
      kernels.push({ kernel: await entry.timed(), optional: entry.optional });
      continue;
    }
    const [failure] = report.failures;
    const { mr: m, nr: n, kr: k } = report.tile;
    const outcome = { status: failure ? 'failed' : 'unavailable', why: refusalIn(report) } as const;
    const shapes = options.shapes ?? [failure?.m ? failure : { m, n, k }];
    refused.push(...shapes.map((shape) => ({ entry: entryOf(entry.info, shape), outcome })));
  }
  return { kernels, refused };
}
