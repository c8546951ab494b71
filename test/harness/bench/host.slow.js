import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hostKernel, json } from '../../support/host-kernels.js';

test('bench gives the time on the device and that of the whole call', async () => {
  const small = { shape: { m: 8, n: 8, k: 8 } };
  const kernels = [
    hostKernel('export default matmul;', { name: 'device', ...small }),
    hostKernel('export default naive;', { name: 'processor', ...small }),
  ];
  const { code, results } = await json(['bench', ...kernels, '--shape', '8x8x8', '--time', '0.01']);
  const [device, processor] = results;
  assert.equal([code, device.verified, processor.verified], [0, true, true]);
  assert.ok(device.deviceMs > 0 && device.callMs > 0 && processor.callMs > 0);
  assert.equal([device.ms, device.clock], [device.deviceMs, 'device']);
  assert.equal([processor.ms, processor.clock, processor.deviceMs], [processor.callMs, 'host', undefined]);
});

test.run();
