import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';

async function sanitized(...paths) {
  const kernels = paths.map((path) => fileURLToPath(new URL(`../../../kernels/${path}`, import.meta.url)));
  return (await checkKernels(kernels, { seed: 1, quick: true, suites: ['sanitized'] })).kernels;
}

test('right kernels of every style pass, with nothing left unchecked', async () => {
  // f16.slow.js has the one that needs shader-f16.
  const reports = (await sanitized('styles', 'good/staged_f32_8x8.kernel.json')).filter(
    ({ name }) => name !== 'q4_in_halves',
  );
  assert.is(reports.length, 6);
  for (const { name, status, cases, notChecked } of reports)
    assert.equal([name, status, cases > 0, notChecked], [name, 'pass', true, []]);
});

const FAULTY = [
  ['faulty/neighbour_race', 'race', [32, 34]],
  ['faulty/no_barrier_after_use', 'race', [28, 25]],
  ['faulty/load_past_k', 'stray-read', [23]],
  ['faulty/store_past_last_row', 'stray-write', [31]],
  ['sanitizer/assumes_narrow_subgroups', 'portability', undefined],
];

test('faulty kernels fail at their lines', async () => {
  const reports = await sanitized(...FAULTY.map(([path]) => `${path}.kernel.json`));
  for (const [path, kind, lines] of FAULTY) {
    const [first] = reports.find(({ name }) => path.endsWith(`/${name}`)).failures;
    assert.equal([path, first.kind, first.places?.map(({ line }) => line)], [path, kind, lines]);
  }
});

test.run();
