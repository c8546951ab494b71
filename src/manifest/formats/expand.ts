// Turns a format that `types` names into the manifest's own fields.

import type { ManifestDocument } from '../document.js';
import type { Value } from '../expression.js';
import type { Side } from '../fields/storage.js';
import type { DirectManifest, FieldKeys, WrittenManifest } from '../schema.js';
import { type Format, formatNamed, isFormat } from './index.js';

const mapEntries = <From, To>(table: Record<string, From> = {}, change: (name: string, value: From) => [string, To]) =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => change(name, value)));

/**
 * The format's keys for one side. Its fields gain the side's name, as in `b.q`. For A, columns become rows. Unless the
 * matrix is shared, every field but a table gains the batch as its first index.
 */
function keysFor(format: Format, side: Side, batched: boolean) {
  const word = (name: string) => (side === 'a' ? ({ j: 'i', n: 'm' }[name] ?? name.replace(/^b(?=_|$)/, 'a')) : name);
  const hasCopies = (field: FieldKeys) => batched && !field.values;
  const rewrite = (text: string) =>
    text.replace(/\b([A-Za-z_]\w*)(\s*\[)?/g, (_, name: string, bracket = '') => {
      if (!Object.hasOwn(format.fields, name)) return word(name) + bracket;
      const copy = hasCopies(format.fields[name]) ? 'h' : '';
      return `${side}.${name}[${bracket ? copy && `${copy}, ` : `${copy}]`}`;
    });
  const value = (given: Value) => (typeof given === 'string' ? rewrite(given) : given);
  const bytesOf = (buffer: string) =>
    format.block ? `n * k / ${format.block.length} * ${format.block.bytes}` : format.buffers?.[buffer]?.bytes;

  const fields = mapEntries(format.fields, (name, field): [string, FieldKeys] => {
    const { over, at, range, is } = field;
    const copies = hasCopies(field);
    const start = copies ? `h * 8 * (${bytesOf(field.in ?? name)}) + ` : '';
    const keys = {
      ...field,
      over: { ...(copies && { h: 'batch' }), ...mapEntries(over, (index, extent) => [word(index), value(extent)]) },
      in: field.in && word(field.in),
      at: at === undefined ? undefined : rewrite(`${start}(${at})`),
      range: range && ([value(range[0]), value(range[1])] as [Value, Value]),
      is: is && rewrite(is),
    };
    return [`${side}.${name}`, keys];
  });
  const stated = format.block ? { b: { ...format.buffers?.b, bytes: bytesOf('b') } } : format.buffers;
  const buffers = mapEntries(stated, (name, { bytes, fill }) => [
    word(name),
    { fill, bytes: bytes === undefined ? undefined : rewrite(`${batched ? 'batch * ' : ''}(${bytes})`) },
  ]);
  const defines = mapEntries(format.defines, (name, given) => [word(name), given]);
  const multipleOf = value(format.multipleOf ?? format.block?.length ?? 1);
  return { fields, buffers, defines, multipleOf, decode: rewrite(format.decode.b ?? '') };
}

export function withFormats(document: ManifestDocument, written: WrittenManifest): DirectManifest {
  const named = Object.entries(written.types ?? {}).filter(([, type]) => isFormat(type));
  const plain = Object.entries(written.types ?? {}).filter(([, type]) => !isFormat(type));
  let manifest = { ...written, types: written.types && Object.fromEntries(plain) } as DirectManifest;
  for (const [side, name] of named) {
    if (side !== 'a' && side !== 'b')
      throw document.error(['types', side], `${name} runs along k, so only a and b can have it.`);
    if (manifest.decode?.[side] !== undefined)
      throw document.error(['decode', side], `"types" gives ${side} the format ${name}. Remove one of the two.`, 'key');
    const format = formatNamed(name);
    const { fields, buffers, defines, multipleOf, decode } = keysFor(format, side, !manifest.shared?.includes(side));
    const unset = Object.entries(defines).filter(([define]) => !Object.hasOwn(manifest.vary ?? {}, define));
    const own = mapEntries(manifest.buffers, (buffer, keys) => [buffer, { ...buffers[buffer], ...keys }]);
    manifest = {
      ...manifest,
      fields: { ...fields, ...manifest.fields },
      decode: { ...manifest.decode, [side]: decode },
      buffers: { ...buffers, ...own },
      defines: { ...Object.fromEntries(unset), ...manifest.defines },
      formats: { ...manifest.formats, [side]: { name, block: format.block, multipleOf } },
    };
  }
  return manifest;
}
