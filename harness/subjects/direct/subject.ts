// Opens a direct kernel for the judge.

import type { DirectKernel } from '../../../src/manifest/direct/kernel.js';
import { WORKGROUP_BYTES } from '../../../src/wgsl/kernel.js';
import type { Host, Subject } from '../../model/subject.js';
import { checkPackers, type Packers } from './operands.js';

/** `packers` lay out operands in ways that a manifest cannot say. */
export async function openDirectSubject(kernel: DirectKernel, host: Host, packers?: Packers): Promise<Subject> {
  checkPackers(kernel, packers);
  if (kernel.backend === 'wasm') {
    const { DirectWasmSubject } = await import('./wasm-subject.js');
    return new DirectWasmSubject(kernel, host.compileWasm, packers);
  }
  const { DirectWgslSubject } = await import('./wgsl-subject.js');
  const limits = { maxComputeWorkgroupStorageSize: WORKGROUP_BYTES, ...kernel.contract.limits };
  const backend = await host.openBackend('wgsl', { features: kernel.features, limits });
  try {
    return new DirectWgslSubject(kernel, backend, packers);
  } catch (error) {
    backend.dispose();
    throw error;
  }
}
