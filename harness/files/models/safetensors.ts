// Reads the header of a safetensors file: a length, and that many bytes of JSON.

import { UsageError } from '../../../src/errors.js';
import { countOf } from '../../../src/tensor/lengths.js';
import { viewOf } from '../npy.js';
import {
  type ByteSource,
  checkLengths,
  checkPlaces,
  damaged,
  MAX_NAME_BYTES,
  MAX_NESTING,
  MAX_RANK,
  MAX_TENSORS,
  type ModelTensor,
  quote,
} from './header.js';

const LENGTH_BYTES = 8;
/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;
const [QUOTE, BACKSLASH, OPEN_BRACE, OPEN_BRACKET, CLOSE_BRACE, CLOSE_BRACKET] = new TextEncoder().encode('"\\{[}]');

/** Every other dtype is our name in capitals. */
const RENAMED = new Map([
  ['F8_E4M3', 'e4m3'],
  ['F8_E5M2', 'e5m2'],
  ['F8_E8M0', 'e8m0'],
  ['F4', 'e2m1'],
]);

const bitsOf = (dtype: string) => (dtype === 'BOOL' ? 8 : Number(/^(?:BF|[FIUC])(\d+)/.exec(dtype)?.[1]));

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((count) => Number.isInteger(count) && count >= 0);

/** Parsing builds every object first, which for a header made of brackets would take gigabytes. */
function checkBrackets(source: ByteSource, header: Uint8Array): void {
  for (let at = 0, depth = 0, opened = 0, inText = false; at < header.length; at++) {
    const byte = header[at];
    if (byte === QUOTE) inText = !inText;
    else if (inText) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (++depth > MAX_NESTING) throw damaged(source, `its header is nested more than ${MAX_NESTING} deep`);
      if (++opened > 3 * MAX_TENSORS) throw damaged(source, `it has more than the limit of ${MAX_TENSORS} tensors`);
    }
  }
}

function tensorOf(source: ByteSource, start: number, name: string, entry: unknown): ModelTensor {
  if (name.length > MAX_NAME_BYTES) throw damaged(source, `a tensor's name has ${name.length} characters`);
  const { dtype, shape: lengths, data_offsets: span } = Object(entry) as Record<string, unknown>;
  const isType = typeof dtype === 'string' && /^\w{1,32}$/.test(dtype);
  if (!isType || !isCounts(lengths) || lengths.length > MAX_RANK || !isCounts(span) || !(span[0] <= span[1]))
    throw damaged(source, `${quote(name)} has no proper dtype, shape and data_offsets`);
  checkLengths(source, name, lengths);
  const [bytes, needed] = [span[1] - span[0], Math.ceil((countOf(lengths) * bitsOf(dtype)) / 8)];
  if (!Number.isNaN(needed) && bytes !== needed)
    throw damaged(source, `${quote(name)} has ${bytes} bytes, where its shape and dtype take ${needed}`);
  const type = RENAMED.get(dtype) ?? dtype.toLowerCase();
  return { name, type, lengths, file: source.file, offset: start + span[0], bytes };
}

export function readSafetensors(source: ByteSource): ModelTensor[] {
  if (source.size <= LENGTH_BYTES) throw damaged(source, 'the header runs past the end of the file');
  const first = source.read(0, LENGTH_BYTES + 1);
  if (first[LENGTH_BYTES] !== OPEN_BRACE)
    throw new UsageError(`${source.file} is not a safetensors file: it has no JSON header.`);
  const length = Number(viewOf(first).getBigUint64(0, true));
  if (length > Math.min(MAX_HEADER_BYTES, source.size - LENGTH_BYTES))
    throw damaged(source, `it claims a header of ${length} bytes`);
  const header = source.read(LENGTH_BYTES, length);
  checkBrackets(source, header);
  let entries: [string, unknown][];
  try {
    entries = Object.entries(JSON.parse(new TextDecoder().decode(header)));
  } catch {
    throw damaged(source, 'its header is not JSON');
  }
  const tensors = entries
    .filter(([name]) => name !== '__metadata__')
    .map(([name, entry]) => tensorOf(source, LENGTH_BYTES + length, name, entry));
  checkPlaces(source, tensors);
  return tensors;
}
