// Times captured work on the device, between two timestamps.

import { KernelError } from '../../../../src/errors.js';
import type { RealGpu } from '../../../model/subject.js';
import type { Work } from './capture.js';

/** All is encoded before anything is submitted, so that the device never waits for the host. */
function encoded(device: GPUDevice, work: readonly Work[], repeats: number, querySet?: GPUQuerySet, to?: GPUBuffer) {
  const actions: (() => void)[] = [];
  let encoder = device.createCommandEncoder();
  const flush = () => {
    const list = encoder.finish();
    actions.push(() => device.queue.submit([list]));
    encoder = device.createCommandEncoder();
  };
  if (querySet) encoder.beginComputePass({ timestampWrites: { querySet, beginningOfPassWriteIndex: 0 } }).end();
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const one of work) {
      if ('encode' in one) one.encode(encoder);
      else {
        flush();
        actions.push(() => one.write(device.queue));
      }
    }
  }
  if (querySet && to) {
    encoder.beginComputePass({ timestampWrites: { querySet, endOfPassWriteIndex: 1 } }).end();
    encoder.resolveQuerySet(querySet, 0, 2, to, 0);
  }
  flush();
  return actions;
}

async function spanOf(device: GPUDevice, stamps: GPUBuffer): Promise<number> {
  const staging = device.createBuffer({ size: 16, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(stamps, 0, staging, 0, 16);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const [start, end] = new BigInt64Array(staging.getMappedRange());
  staging.destroy();
  return start > 0n ? Number(end - start) / 1e6 : 0;
}

/** Milliseconds for `repeats` runs of the work. Where a device gives no timestamps, the host's clock stands in. */
export async function replayTime(device: GPUDevice, work: readonly Work[], repeats: number, { onWait }: RealGpu) {
  device.pushErrorScope('validation');
  const querySet = device.features.has('timestamp-query')
    ? device.createQuerySet({ type: 'timestamp', count: 2 })
    : undefined;
  const stamps =
    querySet && device.createBuffer({ size: 16, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
  const actions = encoded(device, work, repeats, querySet, stamps);
  const start = performance.now();
  for (const act of actions) act();
  const done = device.queue.onSubmittedWorkDone();
  onWait(done.catch(() => {}));
  await done;
  const onHost = performance.now() - start;
  const onDevice = stamps ? await spanOf(device, stamps) : 0;
  stamps?.destroy();
  querySet?.destroy();
  const error = await device.popErrorScope();
  if (error) throw new KernelError('trap', `its work could not be submitted again for timing: ${error.message}`);
  return onDevice > 0 ? onDevice : onHost;
}
