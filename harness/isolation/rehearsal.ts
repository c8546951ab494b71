// A worker can be ended, but a shader that it gave to a browser's GPU runs on, and freezes every tab. So there a small
// case of a user's shader is first *rehearsed* in the sanitizer, and reaches the GPU only if it was seen to end.

import { roundUp } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { Examination } from '../judge/judge.js';
import { batchOf, type Case } from '../model/case.js';
import { sanitized } from '../sanitize/wgsl/cases.js';

/** Multiplications, counting the idle lanes of edge tiles. The sanitizer takes some tens of milliseconds over them. */
const MOST_WORK = 2 ** 16;

function isSmall({ tile: { mr, nr, kr } }: KernelInfo, testCase: Case): boolean {
  const { m, n, k, traits } = testCase;
  if (Object.values(traits).some((value) => value === 'huge' || value === 'vast')) return false;
  // However large the tile is, two turns of one count as small.
  return batchOf(testCase) * roundUp(m, mr) * roundUp(n, nr) * (k + 1) <= Math.max(MOST_WORK, mr * nr * (2 * kr + 2));
}

/** The case to rehearse, if any. A host kernel's plan interprets each variant right after its first case. */
export function rehearsalOf(kernel: KernelInfo, testCase: Case, isFirst: boolean): Case | undefined {
  const isOnGpu = kernel.backend === 'wgsl' && !['sanitized', 'sampled'].includes(testCase.traits.run);
  const isWanted = isOnGpu && kernel.origin && (isFirst || kernel.abi !== 'host');
  return isWanted && isSmall(kernel, testCase) ? sanitized(testCase) : undefined;
}

/** Whether the rehearsal's verdict stands in place of the case's. An engine may be wrong in its first call alone. */
export const endsCase = (kernel: KernelInfo, { verdict, observation }: Examination): boolean =>
  verdict.fault !== undefined && (kernel.abi === 'host' || Object.keys(observation?.outputs ?? {}).length === 0);
