// Host kernels of a few lines, written for one test.

import * as assert from 'uvu/assert';
import { tilecheck } from './cli.js';
import { writeFiles } from './direct-kernels.js';
import { sample } from './repository.js';

/** The path of a manifest whose module is `code`. It may call `naive`, and the `matmul` of the sample engine. */
export function hostKernel(code, keys = {}) {
  const samples = ['package.json', 'naive.js', 'engine.js', 'shaders.js'].map((name) => [name, sample(`host/${name}`)]);
  return writeFiles({
    ...Object.fromEntries(samples),
    'own.js': `import { matmul } from './engine.js';\nimport { naive } from './naive.js';\n${code}`,
    'own.kernel.json': { abi: 'host', source: 'own.js', ...keys },
  });
}

/** A command's JSON on seed 1, with its exit code. */
export async function json(args, options) {
  const { code, stdout, stderr } = await tilecheck([...args, '--json', '--seed', '1'], options);
  assert.ok(stdout, stderr);
  return { code, ...JSON.parse(stdout) };
}
