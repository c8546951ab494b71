// A GPUBuffer that reports to the running call. It is real, and holds the truth between submissions. Each may be
// copied from and to, for the interpreter's sake, so the device no longer checks those usages, and queue.ts does.

import type { WatchedBuffer } from './commands.js';
import { current, type DeviceOptions } from './recording.js';
import { standIn } from './stand-in.js';

export const USAGE = { MAP_READ: 1, MAP_WRITE: 2, COPY_SRC: 4, COPY_DST: 8 } as const;

function dryBuffer({ size, mappedAtCreation }: GPUBufferDescriptor) {
  const buffer = {
    mapState: mappedAtCreation ? 'mapped' : 'unmapped',
    mapAsync: async () => Object.assign(buffer, { mapState: 'mapped' }),
    getMappedRange: (offset = 0, length = size - offset) => new ArrayBuffer(length),
    unmap: () => Object.assign(buffer, { mapState: 'unmapped' }),
    destroy() {},
  };
  return buffer as unknown as GPUBuffer;
}

export function watchedBuffer(
  device: GPUDevice,
  descriptor: GPUBufferDescriptor,
  { dry, onWait }: DeviceOptions,
): WatchedBuffer {
  const { size, usage, label = '' } = descriptor;
  const copyable = usage & (USAGE.MAP_READ | USAGE.MAP_WRITE) || usage === 0 ? 0 : USAGE.COPY_SRC | USAGE.COPY_DST;
  const buffer = dry ? dryBuffer(descriptor) : device.createBuffer({ ...descriptor, usage: usage | copyable });
  let waiting = false;
  const members = {
    label,
    size,
    usage,
    madeIn: current.recording.number,
    get mapState() {
      return waiting ? 'pending' : buffer.mapState;
    },
    async mapAsync(...request: Parameters<GPUBuffer['mapAsync']>) {
      waiting = true;
      if (current.recording.interpreter) await current.recording.caughtUp();
      waiting = false;
      const mapped = buffer.mapAsync(...request);
      onWait(mapped.catch(() => {}));
      await mapped;
    },
    getMappedRange: (...range: Parameters<GPUBuffer['getMappedRange']>) => buffer.getMappedRange(...range),
    unmap() {
      if (!(usage & USAGE.MAP_READ)) current.recording.interpreter?.wrote(watched, 0, size);
      buffer.unmap();
    },
    destroy: () => current.recording.inOrder(() => buffer.destroy()),
  };
  const watched = standIn('GPUBuffer', members, () => buffer) as unknown as WatchedBuffer;
  return watched;
}
