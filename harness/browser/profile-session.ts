// Counts what a kernel does, inside a Web Worker, since that runs the kernel's code.

import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import type { CallContext } from '../isolation/channel.js';
import type { Host } from '../model/subject.js';
import { profileKernel } from '../profile/profile-kernel.js';

const MOST_SECONDS = 60;

/** A page is not told its processor, but only on x86 does an invalid operation give a NaN whose sign bit is set. */
function isX86(): boolean {
  const float = Float32Array.of(Infinity);
  float[0] -= float[0];
  return new Int32Array(float.buffer)[0] < 0;
}

export const profileSession = (host: Host) => ({
  async profile({ kernel, shapes }: { kernel: KernelInfo; shapes?: readonly Shape[] }, context: CallContext) {
    await context.allow(MOST_SECONDS);
    return profileKernel(kernel, { shapes, host, vectorRegisters: isX86() ? 16 : 32 });
  },
});

export type ProfileSession = ReturnType<typeof profileSession>;
