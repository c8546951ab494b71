// A small engine as a host kernel: right, and with a fault in each of the parts that host code has.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { variant } from '../../support/direct-kernels.js';

async function reportOf(edit, options) {
  const { kernels } = await checkKernels(variant('host/engine', { edit }), { seed: 1, ...options });
  return kernels[0];
}

test('the engine passes with nothing unchecked, on every adapter', async () => {
  const { status, notChecked, warnings, notes, failures } = await reportOf();
  assert.equal(
    { status, notChecked, warnings, failures },
    { status: 'pass', notChecked: [], warnings: [], failures: [] },
  );
  assert.ok(notes.includes('3 variants of the code ran'), notes.join());
  assert.ok(notes.includes('with adapter=no-subgroups, a further 1 variant of the code ran'), notes.join());
});

const FAULTS = {
  'a barrier in a variant': [
    ['shaders.js', "workgroupBarrier(); // before the next turn's stores", ''],
    'race',
    /"tiled"/,
    /left\[|right\[/,
  ],
  'a uniform': [
    ['engine.js', '[m, n, k, slices]', '[m, n, k, Math.floor(k / SLICE)]'],
    /race|mismatch/,
    /"split"|engine\.js/,
  ],
  'a dispatch': [['engine.js', 'Math.ceil(n / 8)', 'Math.floor(n / 8)'], 'unwritten', /engine\.js/, /'tiled'/],
  'a pooled buffer': [['engine.js', 'encoder.clearBuffer(parts);', ''], 'state', /"split"/, /out\[group\.y/],
  'a fallback': [
    ['shaders.js', 'share(group.x, group.y, 0u, 1u)', 'share(group.x, group.y, 1u, 1u)'],
    'mismatch',
    /engine\.js/,
    /'split'/,
  ],
};

for (const [name, [edit, kind, file, line = /./]] of Object.entries(FAULTS)) {
  test(`a fault in ${name} fails with its kind and its place, and replays alone`, async () => {
    const { failures } = await reportOf(edit, { suites: ['variants', 'sanitized'], bail: true });
    const [{ case: id, places, ...failure }] = failures;
    assert.match(failure.kind, kind, failure.message);
    assert.match(places[0].file, file);
    assert.ok(
      places.some((place) => line.test(place.frame)),
      places.map(({ frame }) => frame).join('\n'),
    );
    assert.ok(places.some((place) => place.file.endsWith('engine.js')));
    assert.match((await reportOf(edit, { cases: [id] })).failures[0].kind, kind, id);
  });
}

test.run();
