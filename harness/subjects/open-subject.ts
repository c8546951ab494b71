// The subject for any kernel.

import type { KernelInfo } from '../../src/kernel/info.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import type { HostKernel } from '../../src/manifest/host.js';
import type { Host, Subject } from '../model/subject.js';

export async function openSubject(kernel: KernelInfo, host: Host): Promise<Subject> {
  if (kernel.abi === 'host')
    return (await import('./host/subject.js')).openHostSubject(kernel as HostKernel, await host.hostRuntime?.());
  if (kernel.abi === 'direct')
    return (await import('./direct/subject.js')).openDirectSubject(kernel as DirectKernel, host);
  return (await import('./fused/subject.js')).openFusedSubject(kernel, host);
}
