// Reads from the device the buffers that some commands use.

import { roundUp } from '../../../../src/integers.js';
import { USAGE } from './buffer.js';
import type { Command, WatchedBuffer } from './commands.js';
import { real } from './stand-in.js';

export type Contents = Map<WatchedBuffer, Uint8Array>;

function buffersIn(command: Command): WatchedBuffer[] {
  if (command.kind === 'other') return [];
  if (command.kind !== 'dispatch') return command.kind === 'copy' ? [command.from, command.to] : [command.to];
  return [
    ...command.bindings.map(({ buffer }) => buffer),
    ...(Array.isArray(command.grid) ? [] : [command.grid.buffer]),
  ];
}

/** A buffer that is there to be read back cannot be copied from, and is left out. */
export async function download(device: GPUDevice, commands: readonly Command[]): Promise<Contents> {
  const buffers = [...new Set(commands.flatMap(buffersIn))].filter(({ usage }) => !(usage & USAGE.MAP_READ));
  const encoder = device.createCommandEncoder();
  const stagings = buffers.map((buffer) => {
    const size = buffer.size - (buffer.size % 4);
    const staging = device.createBuffer({ size, usage: USAGE.MAP_READ | USAGE.COPY_DST });
    encoder.copyBufferToBuffer(real(buffer), 0, staging, 0, size);
    return staging;
  });
  device.queue.submit([encoder.finish()]);
  const copies = stagings.map(async (staging, index) => {
    const bytes = new Uint8Array(roundUp(buffers[index].size, 4));
    await staging.mapAsync(USAGE.MAP_READ);
    bytes.set(new Uint8Array(staging.getMappedRange()));
    staging.destroy();
    return [buffers[index], bytes] as const;
  });
  return new Map(await Promise.all(copies));
}
