// The work of `tilecheck list --formats`.

import { UsageError } from '../../src/errors.js';
import { DESCRIBED_NAMES, formatNamed, keysOfFormat } from '../../src/manifest/formats/index.js';
import { suggest } from '../../src/suggest.js';
import { alignColumns } from '../report/columns.js';

function describe(name: string) {
  if (!DESCRIBED_NAMES.includes(name))
    throw new UsageError(`There is no format "${name}". ${suggest(name, DESCRIBED_NAMES)}`);
  const { about, block, fields } = formatNamed(name);
  const buffers = [...new Set(Object.values(fields).flatMap((field) => field.in ?? []))];
  return { name, about, block, buffers, keys: keysOfFormat(name) };
}

const onOneLine = (value: unknown) => JSON.stringify(value, null, 1).replace(/\n */g, ' ');

/** As a person would write it: a line for each key, and for each field. */
function printKeys({ name, about, keys }: ReturnType<typeof describe>): string {
  const linesOf = (table: object, indent: string): string =>
    Object.entries(table)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => {
        const text = value === keys.fields ? `{\n${linesOf(value, '    ')}\n  }` : onOneLine(value);
        return `${indent}"${key}": ${text}`;
      })
      .join(',\n');
  return `// ${name}: ${about}\n{\n${linesOf(keys, '  ')}\n}`;
}

export function listFormats(names: readonly string[], json = false): string {
  const formats = (names.length > 0 ? names : DESCRIBED_NAMES).map(describe);
  if (json) return JSON.stringify({ schema: 1, formats }, null, 2);
  if (names.length > 0) return formats.map(printKeys).join('\n\n');
  const rows = formats.map(({ name, buffers, about }) => [name, buffers.join(', '), about]);
  return alignColumns([['format', 'buffers', 'what it is'], ...rows]).join('\n');
}
