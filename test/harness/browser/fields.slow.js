import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { groupKernel, randomBytes, randomOf, writeSafetensors } from '../../support/model-files.js';

test("a browser judges kernels with fields on a model's weight", async () => {
  const model = writeSafetensors([
    ['l.weight', 'U32', [4, 16], randomBytes(256)],
    ['l.scales', 'F16', [4, 2], randomOf('f16', 8)],
    ['l.biases', 'F16', [4, 2], randomOf('f16', 8)],
  ]);
  const flags = ['--data', model, '--browser', '--jobs', '1', '--json'];
  const { stdout, stderr } = await tilecheck(['test', groupKernel(), groupKernel(7), ...flags]);
  assert.equal(
    JSON.parse(stdout).kernels?.map(({ status }) => status),
    ['pass', 'fail'],
    stdout + stderr,
  );
});

test.run();
