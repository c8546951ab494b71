// Loads Dawn's native library, or says what this machine lacks for it.

import { messageOf, UnavailableError } from '../errors.js';

const ARCHITECTURES = ['x64', 'arm64'];

/** What the binaries of the pinned webgpu package were built for. */
const REQUIREMENTS: Partial<Record<NodeJS.Platform, string>> = {
  linux: 'It needs glibc 2.34 and GLIBCXX 3.4.30 or later, as in Debian 12 and Ubuntu 22.04. musl will not do.',
  darwin:
    'It is built for macOS 26, and cannot load before macOS 15. If macOS has quarantined it, install again and allow ' +
    "the webgpu package's install script, which lifts the quarantine.",
  win32: "It needs Microsoft's Visual C++ runtime, of 2019 or later.",
};

export function dawnRequirement(error: unknown, { platform, arch }: Pick<NodeJS.Process, 'platform' | 'arch'>): string {
  const requirement = REQUIREMENTS[platform];
  if (!requirement || !ARCHITECTURES.includes(arch)) {
    return `It is built for Linux, macOS and Windows on x64 and arm64, and this is ${platform} on ${arch}.`;
  }
  const missing = String((error as NodeJS.ErrnoException).code).endsWith('MODULE_NOT_FOUND');
  return missing ? 'The package or its binary is missing, so install tilecheck again.' : requirement;
}

export function loadDawn(): Promise<typeof import('webgpu')> {
  return import('webgpu').catch((error) => {
    const [cause] = messageOf(error).split('\n');
    throw new UnavailableError(
      `Dawn (the webgpu package) does not load on this machine. ${dawnRequirement(error, process)} ` +
        `wasm kernels run without it. The loader said: ${cause}`,
    );
  });
}
