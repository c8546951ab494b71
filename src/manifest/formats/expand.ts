// Turns a format that `types` names into the manifest's own fields.

import { suggest } from '../../suggest.js';
import type { ManifestDocument } from '../document.js';
import type { Value } from '../expression.js';
import { FIELD_TYPE_PATTERN, type FieldType, isFloatField } from '../fields/field-type.js';
import type { Side } from '../fields/storage.js';
import type { DirectManifest, FieldKeys, WrittenManifest } from '../schema.js';
import { type Format, formatNamed, isFormat } from './index.js';

const mapEntries = <From, To>(table: Record<string, From> = {}, change: (name: string, value: From) => [string, To]) =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => change(name, value)));

/**
 * The format's keys for one side. Its fields gain the side's name, as in `b.q`. For A, columns become rows. Unless the
 * matrix is shared, every field but a table gains the batch as its first index.
 */
export function keysFor(format: Format, side: Side, batched: boolean) {
  const word = (name: string) => (side === 'a' ? ({ j: 'i', n: 'm' }[name] ?? name.replace(/^b(?=_|$)/, 'a')) : name);
  const hasCopies = (field: FieldKeys) => batched && !field.values;
  const rewrite = (text: string) =>
    text.replace(/\b([A-Za-z_]\w*)(\s*\[)?/g, (_, name: string, bracket = '') => {
      if (!Object.hasOwn(format.fields, name)) return word(name) + bracket;
      const copy = hasCopies(format.fields[name]) ? 'h' : '';
      if (!bracket) return `${side}.${name}${copy && `[${copy}]`}`;
      return `${side}.${name}[${copy && `${copy}, `}`;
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

/** A rule that the manifest states stands. One that the format cannot meet is refused where its fields are tried. */
function withLanes({ shape }: DirectManifest, side: Side, multipleOf?: number): DirectManifest['shape'] {
  const axis = side === 'a' ? 'm' : 'n';
  const stated = shape?.[axis] ?? {};
  return multipleOf && typeof stated === 'object' ? { ...shape, [axis]: { multipleOf, ...stated } } : shape;
}

/** `"b.scale": "f16"` under `types`. Only a dense array can change its width and leave the other fields in place. */
function withFieldType(document: ManifestDocument, manifest: DirectManifest, name: string, type: string) {
  const fields = manifest.fields ?? {};
  const arrays = Object.keys(fields).filter((one) => one.includes('.') && fields[one].in && !fields[one].at);
  if (!arrays.includes(name)) {
    const message = `no format of this manifest has "${name}" as an array of its own. ${suggest(name, arrays)}`;
    throw document.error(['types', name], message, 'key');
  }
  const isFloat = isFloatField(fields[name].type as FieldType);
  if (!FIELD_TYPE_PATTERN.test(type) || isFloatField(type as FieldType) !== isFloat)
    throw document.error(
      ['types', name],
      `this field holds ${isFloat ? 'floats' : 'integers'}, so it cannot be ${type}.`,
    );
  return { ...manifest, fields: { ...fields, [name]: { ...fields[name], type } } };
}

export function withFormats(document: ManifestDocument, written: WrittenManifest): DirectManifest {
  const types = Object.entries(written.types ?? {});
  const ofOperands = types.filter(([name]) => !name.includes('.'));
  const named = ofOperands.filter(([, type]) => isFormat(type));
  const plain = ofOperands.filter(([, type]) => !isFormat(type));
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
      shape: withLanes(manifest, side, format.columnsMultipleOf),
      fields: { ...fields, ...manifest.fields },
      decode: { ...manifest.decode, [side]: decode },
      buffers: { ...buffers, ...own },
      defines: { ...Object.fromEntries(unset), ...manifest.defines },
      formats: { ...manifest.formats, [side]: { name, block: format.block, multipleOf } },
    };
  }
  for (const [name, type] of types) if (name.includes('.')) manifest = withFieldType(document, manifest, name, type);
  return manifest;
}
