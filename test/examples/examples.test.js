import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertKernel } from '#harness/node/index.js';

const DIRECT = [
  'assemblyscript',
  'batched-quantized',
  'embedded-shader',
  'own-format',
  'preprocessed',
  'tutorial-shader',
];
/** built.slow.js checks c-int8 and fused, faster.slow.js checks faster, and CI lints the workflows and checks an engine.
 * walkthrough.test.js checks walkthrough. Rust's wasm32 target is not needed to run the tests. */
const OTHERS = ['c-int8', 'ci', 'engines', 'faster', 'fused', 'library', 'rust', 'walkthrough'];

test('no example is forgotten', () => {
  const folders = readdirSync('examples', { withFileTypes: true }).filter((entry) => entry.isDirectory());
  assert.equal(folders.map(({ name }) => name).sort(), [...DIRECT, ...OTHERS].sort());
});

test('the direct kernels pass', async () => {
  const folders = DIRECT.map((name) => `examples/${name}`);
  const { kernels } = await assertKernel(folders, { seed: 1, quick: true, suites: ['matmul', 'sanitized'] });
  assert.ok(kernels.length >= DIRECT.length);
  assert.equal(
    kernels.flatMap(({ notChecked }) => notChecked),
    [],
  );
});

for (const file of readdirSync('examples/library').filter((name) => name.endsWith('.js'))) {
  test(`library/${file} runs`, () => {
    const output = execFileSync(process.execPath, [`examples/library/${file}`], { encoding: 'utf8' });
    assert.match(output, /passed [1-9]\d* cases|pass [1-9]/);
  });
}

test.run();
