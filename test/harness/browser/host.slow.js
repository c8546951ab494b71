// Host kernels in a browser, where they must be bundled first.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { variant } from '../../support/direct-kernels.js';
import { hostKernel } from '../../support/host-kernels.js';

test('they run if they can be bundled, with their own lines in a finding, and say why if not', async () => {
  const kernels = [
    variant('host/engine', { keys: { name: 'right' } }),
    variant('host/engine', {
      keys: { name: 'racy' },
      edit: ['shaders.js', "workgroupBarrier(); // before the next turn's stores", ''],
    }),
    hostKernel(`import 'node:fs'; export default naive;`, { name: 'for-node' }),
  ];
  const cases = ['matmul/m=2,n=3,k=4,data=exact', 'sanitized/m=24,n=24,k=9,data=exact,run=sanitized'];
  const flags = ['--browser', '--json', '--seed', '1', ...cases.flatMap((id) => ['--case', id])];
  const { stdout, stderr } = await tilecheck(['test', ...kernels, ...flags]);
  assert.ok(stdout, stderr);
  const [right, racy, forNode] = JSON.parse(stdout).kernels;
  assert.equal([right.status, right.notChecked], ['pass', []], JSON.stringify(right));
  const [{ kind, places }] = racy.failures;
  assert.is(kind, 'race');
  assert.match(places.find(({ file }) => file.endsWith('engine.js')).frame, />.*dispatchWorkgroups/);
  assert.is(forNode.status, 'unavailable');
  assert.match(forNode.reason, /cannot be bundled.*node:fs/);
});

test.run();
