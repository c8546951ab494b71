// Two small direct kernels for tests of what a command selects and reports.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './folders.js';

export const gemmSource = (result = 'sum') => `
export function gemm(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
  for (let i = 0; i < m; i++) for (let j = 0; j < n; j++) {
    let sum: f32 = 0;
    for (let p = 0; p < k; p++) sum += load<f32>(a + 4 * (i * k + p)) * load<f32>(b + 4 * (p * n + j));
    store<f32>(c + 4 * (i * n + j), ${result});
  }
}`;

export const gemmManifest = (source, more) =>
  JSON.stringify({ source, tile: { mr: 1, nr: 1 }, args: ['m', 'n', 'k', 'a', 'b', 'c'], ...more });

/** `ok` is right. `bad` is wrong, and takes no size past 8. */
export const OK_AND_BAD = {
  'ok.ts': gemmSource(),
  'ok.kernel.json': gemmManifest('ok.ts'),
  'bad.ts': gemmSource('sum + 1'),
  'bad.kernel.json': gemmManifest('bad.ts', { shape: { m: { max: 8 }, n: { max: 8 }, k: { max: 8 } } }),
};

export function folderWith(files) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}
