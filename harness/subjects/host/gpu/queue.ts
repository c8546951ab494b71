// A GPUQueue that reports to the running call. In an interpreted call its work waits for the interpreter.

import { USAGE } from './buffer.js';
import type { CommandList, WatchedBuffer } from './commands.js';
import { current, type DeviceOptions } from './recording.js';
import { overriding, real } from './stand-in.js';

function requireUsage(buffer: WatchedBuffer, usage: 'COPY_SRC' | 'COPY_DST', use: string): void {
  if (!(buffer.usage & USAGE[usage]))
    current.recording.breaches.push(
      `the buffer ${JSON.stringify(buffer.label)} is ${use}, and its usage lacks ${usage}.`,
    );
}

function bytesOf(data: GPUAllowSharedBufferSource, offset = 0, size?: number): Uint8Array {
  const unit = 'BYTES_PER_ELEMENT' in data ? Number(data.BYTES_PER_ELEMENT) : 1;
  const all = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
  const end = size === undefined ? all.length : (offset + size) * unit;
  if (end > all.length || end < offset * unit)
    throw new DOMException('writeBuffer reaches past the end of its data.', 'OperationError');
  return all.subarray(offset * unit, end);
}

export function watchedQueue(device: GPUDevice, used: () => void, { dry, onWait }: DeviceOptions): GPUQueue {
  const { queue } = device;
  return overriding(queue, {
    writeBuffer(buffer: WatchedBuffer, offset: number, ...source: Parameters<typeof bytesOf>) {
      const { recording } = current;
      used();
      requireUsage(buffer, 'COPY_DST', 'written by writeBuffer');
      const bytes = recording.interpreter ? bytesOf(...source).slice() : bytesOf(...source);
      recording.inOrder(() => {
        recording.interpreter?.wrote(buffer, offset, bytes.length);
        if (!dry) queue.writeBuffer(real(buffer), offset, bytes);
      });
    },
    submit(given: Iterable<CommandList & GPUCommandBuffer>) {
      const { recording } = current;
      const lists = [...given];
      const commands = lists.flatMap((list) => list.commands);
      used();
      recording.submitted.push(...lists);
      for (const command of commands) {
        if (command.kind === 'copy') requireUsage(command.from, 'COPY_SRC', 'copied from');
        if ('to' in command) requireUsage(command.to, 'COPY_DST', command.kind === 'copy' ? 'copied to' : 'cleared');
      }
      const onDevice = () => dry || queue.submit(real(lists));
      const { interpreter } = recording;
      recording.inOrder(
        interpreter ? async () => (await interpreter.submit(device, commands)) || onDevice() : onDevice,
      );
    },
    async onSubmittedWorkDone() {
      await current.recording.caughtUp();
      const done = queue.onSubmittedWorkDone();
      onWait(done.catch(() => {}));
      await done;
    },
  });
}
