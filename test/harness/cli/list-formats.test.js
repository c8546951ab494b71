// `tilecheck list --formats`, and the formats of listed kernels.

import { readFileSync } from 'node:fs';
import { parse } from 'jsonc-parser';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { listFormats } from '#harness/node/list-formats.js';
import { DESCRIBED_NAMES, keysOfFormat } from '#src/manifest/formats/index.js';
import { tilecheck } from '../../support/cli.js';

const EXAMPLE = 'examples/own-format/as_q4_1.kernel.json';

test('the list has each format with its buffers', async () => {
  const { stdout } = await tilecheck(['list', '--formats']);
  assert.match(stdout, /^q4_0 +b +GGUF/m);
  assert.match(stdout, /^gptq4_gidx +b, b_scales, b_zeros, b_groups +GPTQ/m);
});

// owners.test.js loads these keys, and holds them to the same numbers as the format's name.
test('a format is printed as its keys, as text and as JSON', () => {
  const { formats } = JSON.parse(listFormats([], true));
  for (const [index, name] of DESCRIBED_NAMES.entries()) {
    const keys = JSON.parse(JSON.stringify(keysOfFormat(name)));
    const errors = [];
    assert.equal([parse(listFormats([name]), errors), errors, formats[index].keys], [keys, [], keys], name);
  }
});

test('an unknown format is refused with the nearest', async () => {
  const { code, stderr } = await tilecheck(['list', '--formats', 'Q4_K']);
  assert.is(code, 2);
  assert.match(stderr, 'Did you mean "q4_k"?');
});

test('a kernel is listed with its format', async () => {
  assert.match((await tilecheck(['list', EXAMPLE])).stdout, 'f32·q4_1 → f32');
});

test('bench selects a kernel by its format', async () => {
  const { code, stderr } = await tilecheck(['bench', EXAMPLE, '--type', 'f32']);
  assert.is(code, 2);
  assert.match(stderr, 'There are f32/q4_1.');
});

test('the docs name every format', () => {
  const page = readFileSync('docs/quantized.md', 'utf8');
  assert.equal(
    DESCRIBED_NAMES.filter((name) => !page.includes(`\`${name}\``)),
    [],
  );
});

test.run();
