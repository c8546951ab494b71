// Holds each format to the numbers that its owner's code made of the same bytes.
//
// A JSON file here has the samples of one project. `buffers` are random bytes, or what the owner's quantizer made of
// random numbers. `values` are f32s, column by column, from the function named under `by`. Both are in base 64.
// `group` is the group size, for a format that lets it vary.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Scope } from '#src/manifest/expression.js';
import { readBuffer } from '#src/manifest/fields/buffers.js';
import { codecOf } from '#src/manifest/fields/field-type.js';
import { LoopNest } from '#src/manifest/fields/loops.js';
import { DECODE_INDICES } from '#src/manifest/fields/storage.js';
import { DESCRIBED_NAMES, isFormat, keysOfFormat } from '#src/manifest/formats/index.js';
import { parseOverFields } from '#src/manifest/syntax.js';
import { readDirectSpec } from '#src/node/load-kernel.js';
import { writeFiles } from '../../../support/direct-kernels.js';
import { bytesOf, SAMPLES } from '../../../support/owners-samples.js';

function evaluate(storage, scope, arrays, indices, text) {
  const nest = new LoopNest(storage, [], indices);
  const values = [];
  nest.compile(`out[count] = ${nest.value(parseOverFields(text))} + 0;`)(scope, arrays, values);
  return values;
}

/** The last matrix of `side`, lane by lane. Those before it in the batch hold only zero bytes. */
function decoded(keys, side, batch, { n, k, buffers }) {
  const named = Object.entries(buffers).map(([name, text]) => [side + name.slice(1), bytesOf(text)]);
  const others = ['m', 'n', 'k', side === 'a' ? 'b' : 'a', 'c', ...(batch > 1 ? ['batch'] : [])];
  const args = [...others, ...named.map(([name]) => name)];
  const manifest = { source: 'gemm.ts', tile: { mr: 1, nr: 1 }, args, ...keys };
  const { storage } = readDirectSpec(writeFiles({ 'gemm.kernel.json': manifest }));
  const scope = new Scope({ m: n, n, k, batch }, storage.defines);
  const arrays = Object.fromEntries(Object.entries(storage.fields).map(([name, { values }]) => [name, values]));
  for (const [name, bytes] of named) {
    const all = new Uint8Array(batch * bytes.length);
    all.set(bytes, all.length - bytes.length);
    Object.assign(arrays, readBuffer(storage, name, scope, all));
  }
  for (const [name, { type, over, is }] of Object.entries(storage.fields).filter(([, { is }]) => is)) {
    const { toBits } = codecOf(type);
    assert.equal(evaluate(storage, scope, arrays, over, is).map(toBits), Array.from(arrays[name], toBits), name);
  }
  const values = evaluate(storage, scope, arrays, DECODE_INDICES[side], storage.decode[side]);
  return values.slice(-n * k).map(Math.fround);
}

for (const sample of SAMPLES) {
  const { format, by, group } = sample;
  const expected = Array.from(new Float32Array(bytesOf(sample.values).buffer), (value) => value + 0);
  const definesFor = (side) => (group ? { defines: { [`${side}_group`]: group } } : {});

  test(`${format}, as printed and by name, decodes as ${by} does`, () => {
    assert.equal(decoded({ ...keysOfFormat(format), ...definesFor('b') }, 'b', 1, sample), expected);
    if (!isFormat(format)) return;
    assert.equal(decoded({ types: { b: format }, ...definesFor('b') }, 'b', 1, sample), expected, 'as B');
    assert.equal(decoded({ types: { a: format }, ...definesFor('a') }, 'a', 2, sample), expected, 'as a batched A');
  });
}

test('every format has a sample', () => {
  assert.equal([...new Set(SAMPLES.map(({ format }) => format))].sort(), DESCRIBED_NAMES.toSorted());
});

test.run();
