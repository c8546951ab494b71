// Runs one shader on Dawn and on the sanitizer.

import * as assert from 'uvu/assert';
import { openWgslBackend } from '#src/node/dawn.js';
import { INVOCATIONS, randomShader } from './random-expressions.js';
import { runShader, sanitize } from './run-shader.js';

/** The sanitizer's `results` and Dawn's. */
export async function resultsOf(source, data, features = []) {
  const dawn = await openWgslBackend({ features });
  try {
    const subgroupSize = features.some((name) => name.includes('subgroup')) ? dawn.adapter.subgroupSizes[0] : undefined;
    const { results, faults, notChecked } = await sanitize(source, { data }, { subgroupSize });
    assert.equal([faults, notChecked], [[], []]);
    assert.ok(new Set(results.results).size > 20, 'the results are too alike to compare');
    return [[...results.results], [...(await runShader(dawn, source, { data })).results]];
  } finally {
    dawn.dispose();
  }
}

export const OUTPUT = '@group(0) @binding(1) var<storage, read_write> results';
export const counting = (length, change = (index) => index) => Array.from({ length }, (_, index) => change(index));

export async function compareRandomExpressions(seed, features = []) {
  const { source, expressions, data } = randomShader(seed, 250, { f16: features.length > 0 });
  const [mine, dawns] = await resultsOf(source, data, features);
  const differs = (_, row) =>
    counting(INVOCATIONS, (lane) => row * INVOCATIONS + lane).some((at) => mine[at] !== dawns[at]);
  assert.equal(expressions.filter(differs), []);
}
