// Lets the branches count that a shader takes on the device, at shapes too large to interpret whole.

import type { WgslBackend, WgslLaunch } from '../../src/backend.js';
import { clamp } from '../../src/integers.js';
import type { Job } from '../model/subject.js';
import type { BranchLog } from '../sanitize/wgsl/branches.js';
import { glance } from '../sanitize/wgsl/glance.js';
import { overriding } from './overriding.js';

const MOST_BYTES = 2 ** 26;

/** The search's cases are always looked at, and the large ones while some branch has not run. */
const isWanted = ({ trace, testCase: { suite } }: Job) =>
  trace && (suite === 'aimed' || suite === 'explore' || (suite === 'large' && !trace.isWhole));

/** The device, or one that also calls `ran` with a glance at each launch. */
export function glancing(
  device: WgslBackend,
  job: Job,
  ran: (log: BranchLog, launch: WgslLaunch) => void,
): WgslBackend {
  if (!isWanted(job)) return device;
  const subgroupSize = clamp(32, ...(device.adapter.subgroupSizes ?? [32, 32]));
  async function runOne(launch: WgslLaunch): Promise<void> {
    const { bindings } = launch;
    if (bindings.reduce((sum, { byteLength }) => sum + byteLength, 0) > MOST_BYTES) return device.run([launch]);
    // The queue keeps the order, so these reads see the buffers as the launch finds them.
    const reads = bindings.map(({ buffer, byteOffset, byteLength }) => device.read(buffer, byteOffset, byteLength));
    const [contents] = await Promise.all([Promise.all(reads), device.run([launch])]);
    const log = glance(launch, contents, subgroupSize);
    if (log) ran(log, launch);
  }
  return overriding(device, {
    async run(launches) {
      await Promise.all(launches.map(runOne));
    },
  });
}
