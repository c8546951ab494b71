// Opens a direct kernel for the judge.

import type { DirectKernel } from '../../../src/manifest/direct/kernel.js';
import type { Host, Subject } from '../../model/subject.js';
import { checkPackers, type Packers } from './operands.js';
import { DirectWasmSubject } from './wasm-subject.js';
import { DirectWgslSubject } from './wgsl-subject.js';

/** `packers` lay out operands in ways that a manifest cannot say. */
export async function openDirectSubject(kernel: DirectKernel, host: Host, packers?: Packers): Promise<Subject> {
  checkPackers(kernel, packers);
  if (kernel.backend === 'wasm') return new DirectWasmSubject(kernel, host.compileWasm, packers);
  const backend = await host.openBackend('wgsl', { features: kernel.features, limits: kernel.contract.limits });
  try {
    return new DirectWgslSubject(kernel, backend, packers);
  } catch (error) {
    backend.dispose();
    throw error;
  }
}
