// Operands for `--data`, and a tiny kernel to run them on.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeNpy } from '#harness/files/npy.js';
import { countOf } from '#src/tensor/lengths.js';
import { scratchFolder } from './folders.js';

export const filled = (lengths, value) => ({
  type: 'f32',
  lengths,
  values: new Float32Array(countOf(lengths)).fill(value),
});

export function dataFolder(arrays) {
  const folder = scratchFolder();
  for (const [name, array] of Object.entries(arrays)) writeFileSync(join(folder, `${name}.npy`), writeNpy(array));
  return folder;
}

/** A kernel for m = n = k = 1 that stores `value`, and has `work` for scratch. */
export function oneCell(value, fields) {
  const folder = scratchFolder();
  const source = `(module (memory (export "memory") 1)
    (func (export "cell") (param $a i32) (param $b i32) (param $c i32) (param $work i32)
      (f32.store (local.get $c) ${value})))`;
  const manifest = {
    source: 'cell.wat',
    tile: { mr: 1, nr: 1 },
    shape: { m: 1, n: 1, k: 1 },
    scratch: { work: 16 },
    args: ['a', 'b', 'c', 'work'],
    ...fields,
  };
  writeFileSync(join(folder, 'cell.wat'), source);
  writeFileSync(join(folder, 'cell.kernel.json'), JSON.stringify(manifest));
  return join(folder, 'cell.kernel.json');
}
