// Kernels that compile at once and take only a few small shapes, so that a page is soon done with them.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../support/folders.js';

const SHAPE = { m: { max: 2 }, n: { max: 2 }, k: { max: 4 } };

/** One row times one column. */
const dot = (operation) => `(module (memory (export "memory") 1)
  (func (export "dot") (param $k i32) (param $a i32) (param $b i32) (param $c i32) (local $sum f32)
    (loop $turn
      (local.set $sum (${operation} (local.get $sum) (f32.mul (f32.load (local.get $a)) (f32.load (local.get $b)))))
      (local.set $a (i32.add (local.get $a) (i32.const 4)))
      (local.set $b (i32.add (local.get $b) (i32.const 4)))
      (br_if $turn (local.tee $k (i32.sub (local.get $k) (i32.const 1)))))
    (f32.store (local.get $c) (local.get $sum))))`;

export const wasmKernel = (operation = 'f32.add') => ({
  extension: 'wat',
  text: dot(operation),
  keys: { entry: 'dot', shape: { m: { max: 1 }, n: { max: 1 }, k: { min: 1, max: 4096 } }, args: ['k', 'a', 'b', 'c'] },
});

export const faultyKernel = () => wasmKernel('f32.sub');

/** `before` is a statement, on line 8. */
export const shader = (before = '', shape = SHAPE) => ({
  extension: 'wgsl',
  text: `@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@group(0) @binding(3) var<uniform> size: vec3u;
@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var sum = 0.0;
  ${before}
  for (var p = 0u; p < size.z; p++) { sum += A[id.y * size.z + p] * B[p * size.y + id.x]; }
  C[id.y * size.y + id.x] = sum;
}`,
  keys: { shape, bindings: { A: 'a', B: 'b', C: 'c', size: ['m', 'n', 'k'] }, dispatch: ['n', 'm'] },
});

/** It never ends at an odd k above 1, so not in its first case. */
export const endlessShader = () => shader('for (var q = 0u; size.z > 1u && q != size.z; q += 2u) { sum = 0.0; }');

/** Adds kernels, by name, to a folder, and gives its path. */
export function writeKernels(kernels, folder = scratchFolder()) {
  for (const [name, { extension, text, keys }] of Object.entries(kernels)) {
    const source = `${name}.${extension}`;
    writeFileSync(join(folder, source), text);
    writeFileSync(join(folder, `${name}.kernel.json`), JSON.stringify({ source, ...keys }, null, 2));
  }
  return folder;
}
