// Changes the values of defines in a manifest's file, and no other byte of it.

import { readFileSync, writeFileSync } from 'node:fs';
import { applyEdits, modify } from 'jsonc-parser';
import type { Defines } from '../../../src/kernel/info.js';

export function writeDefines(path: string, defines: Defines): void {
  const bytes = readFileSync(path);
  const mark = bytes.toString('hex', 0, 3);
  const isBigEndian = mark.startsWith('feff');
  // Latin-1 has a character for each byte, so UTF-8 and older encodings alike come back as they were.
  const encoding = isBigEndian || mark.startsWith('fffe') ? 'utf16le' : 'latin1';
  const start = encoding === 'utf16le' ? 2 : mark === 'efbbbf' ? 3 : 0;
  const inOrder = (body: Buffer) => (isBigEndian ? body.swap16() : body);
  let text = inOrder(bytes.subarray(start)).toString(encoding);
  for (const [name, value] of Object.entries(defines)) {
    const spelt = typeof value === 'string' && encoding === 'latin1' ? Buffer.from(value).toString(encoding) : value;
    text = applyEdits(text, modify(text, ['defines', name], spelt, {}));
  }
  // In place, which keeps the file's links and permissions.
  writeFileSync(path, Buffer.concat([bytes.subarray(0, start), inOrder(Buffer.from(text, encoding))]));
}
