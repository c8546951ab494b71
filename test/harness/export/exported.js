// Exports a kernel into a new folder, checks it, and runs one product on it and on the library.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as assert from 'uvu/assert';
import { runExport } from '#harness/export/node/export.js';
import { input, packB, runOps } from '#src/index.js';
import { storageArrayOf } from '#src/tensor/codec.js';
import { isBlock, isInteger } from '#src/tensor/element-type.js';
import { rejection } from '../../support/assertions.js';
import { scratchFolder } from '../../support/folders.js';
import { json } from '../../support/host-kernels.js';

const unwarned = (message) => assert.unreachable(message);

export const fails = async (work, message) => assert.match((await rejection(work)).message, message);

export const exportTo = (dir, kernel, options, warn = unwarned) => runExport(kernel, { dir, ...options }, warn);

export async function exported(kernel, options) {
  const report = await exportTo(join(scratchFolder(), 'out'), kernel, options);
  return { report, ...(await import(pathToFileURL(report.module))) };
}

const CASES = ['m=5,n=9,k=256', 'm=4,n=8,k=0'].flatMap((sizes) => ['--case', `matmul/${sizes}`]);

export const check = ({ manifest }, ...more) => json(['test', manifest, ...CASES, ...more]);

export function edit(path, change) {
  const text = readFileSync(path, 'utf8');
  assert.is.not(change(text), text);
  writeFileSync(path, change(text));
}

/** A product with `col-add` and `relu` must have the very bits that the library gives with the same kernel. */
export async function assertSameAsLibrary(backend, kernel, loaded, { m, n, k }, order) {
  const { types } = kernel;
  const random = (lengths, type, seed, byColumns) => {
    const shaped = byColumns ? input(lengths).type(type).columnMajor() : input(lengths).type(type);
    return shaped.uniform(seed, ...(isInteger(type) ? [-9, 9] : [-1, 1])).device(backend);
  };
  const tensors = [
    random([m, k], types.a, 1),
    random([k, n], types.b, 2, isBlock(types.b) || order === 'col-major'),
    random([n], types.acc, 3),
    random([m, n], types.c, 4),
  ];
  const [a, b, bias, c] = tensors;
  const arrayOf = async (tensor) => new (storageArrayOf(tensor.type))((await tensor.readBytes()).buffer);
  const packed = await packB(backend, b, { kernel });
  const ops = [{ op: 'matmul', a, b: packed }, { op: 'col-add', x: bias }, { op: 'relu' }, { op: 'store', c }];
  await runOps(backend, { m, n, ops });
  const expected = await arrayOf(c);
  assert.ok(m * n < 20 || new Set(expected).size > 2);

  const weights = await loaded.pack({ n, k, b: await arrayOf(b), order });
  const found = await loaded.run({ m, a: await arrayOf(a), b: weights, bias: await arrayOf(bias) });
  assert.equal(found, expected, `${kernel.name} at ${m}×${n}×${k}`);
  for (const each of [weights, packed, ...tensors]) each.dispose();
  assert.is(loaded.bytesInUse, 0);
}
