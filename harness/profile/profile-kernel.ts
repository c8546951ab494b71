// Takes one kernel to its profile. It needs no GPU, and a kernel that cannot be counted gets a reason.

import { messageOf } from '../../src/errors.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import type { Host } from '../model/subject.js';
import { Finding } from '../sanitize/wgsl/findings.js';
import type { Profile } from './profile.js';
import { type Product, productFor } from './shapes.js';
import { loopAdvice } from './wasm/advice.js';
import { loopCounts, tallyLoop } from './wasm/count.js';
import { shaderAdvice } from './wgsl/advice.js';
import { shaderCounts, tallyShader } from './wgsl/count.js';

export interface ProfileOptions {
  /** The first that the kernel takes is counted. */
  shapes?: readonly Shape[];
  vectorRegisters: number;
  host: Host;
}

async function findingsOf(kernel: KernelInfo, product: Product, { host, vectorRegisters }: ProfileOptions) {
  if (kernel.backend === 'wasm') {
    const tally = await tallyLoop(kernel, product, host);
    return { loop: tally.loop, counts: loopCounts(tally, vectorRegisters), advice: loopAdvice(tally, vectorRegisters) };
  }
  const tally = await tallyShader(kernel, product);
  const counts = shaderCounts(tally);
  const loop = tally.loop && { place: tally.loop };
  return { loop, pass: tally.pass, counts, advice: shaderAdvice({ kernel, tally, counts }) };
}

export const uncounted = ({ name, backend }: Pick<KernelInfo, 'name' | 'backend'>, reason: string): Profile => ({
  kernel: name,
  backend,
  counts: {},
  advice: [],
  reason,
});

export async function profileKernel(kernel: KernelInfo, options: ProfileOptions): Promise<Profile> {
  if (kernel.abi === 'host')
    return uncounted(kernel, 'a host kernel makes its own shaders; give one a manifest of its own to have it counted');
  try {
    const product = productFor(kernel, options.shapes);
    const { m, n, k } = product;
    const findings = await findingsOf(kernel, product, options);
    return { kernel: kernel.name, backend: kernel.backend, shape: { m, n, k }, ...findings };
  } catch (error) {
    const isFault = error instanceof Finding;
    return uncounted(
      kernel,
      isFault
        ? `on operands of zeros the sanitizer stopped it (${error.kind}); see \`tilecheck test\``
        : messageOf(error),
    );
  }
}
