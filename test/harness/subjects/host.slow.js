// A small engine as a host kernel: right, and with a fault in each of the parts that host code has.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { nodePlatform } from '#harness/node/platform.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { variant } from '../../support/direct-kernels.js';

/** Past every border of the engine. Larger shapes would only take longer. */
const keys = { shape: { m: { max: 72 }, n: { max: 72 }, k: { max: 2100 } } };

/** The first fault among the cases that `choose` gives, in a new process, with no shrinking. */
async function faultOf(kernel, choose) {
  const judge = nodePlatform.startJudge();
  try {
    await judge.open(kernel);
    return (await judge.judge(await choose(judge), { seed: 1, stopAtFirstFailure: true })).at(-1);
  } finally {
    judge.close();
  }
}

test('the engine passes with nothing unchecked, on every adapter', async () => {
  const { kernels } = await checkKernels(variant('host/engine', { keys }), { seed: 1 });
  const [{ status, notChecked, warnings, notes, failures }] = kernels;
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
    'no-subgroups',
  ],
};

for (const [name, [edit, kind, file, line = /./, adapter]] of Object.entries(FAULTS)) {
  test(`a fault in ${name} fails with its kind and its place`, async () => {
    const kernel = await loadKernel(variant('host/engine', { edit, keys }));
    const options = { seed: 1, quick: true, suites: ['variants', 'sanitized'], adapter };
    const { id, fault } = await faultOf(kernel, async (judge) => (await judge.plan(options)).ids);
    const { places } = fault;
    assert.match(fault.kind, kind, fault.message);
    assert.match(places[0].file, file);
    assert.ok(
      places.some((place) => line.test(place.frame)),
      places.map(({ frame }) => frame).join('\n'),
    );
    assert.ok(places.some((place) => place.file.endsWith('engine.js')));
    // These two depend on what came before them in the process: a dirty pool, and the choice of the adapter.
    if (kind === 'state' || adapter) assert.match((await faultOf(kernel, () => [id])).fault.kind, kind, id);
  });
}

test.run();
