// A set of named arrays, as an .npz archive or a folder of .npy files holds it.

import { zipSync } from 'fflate';
import { UsageError } from '../../src/errors.js';
import { MAX_ELEMENTS, type NpyArray, readNpy, writeNpy } from './npy.js';

/** The most bytes of one set, packed or unpacked. */
export const MAX_DATA_BYTES = 512 << 20;

const RECORD_FILE = 'tilecheck.json';
const RECORD_VERSION = 1;

export interface ZipMember {
  name: string;
  /** Bytes, once unpacked. */
  size: number;
  read(): Uint8Array;
}

export interface DataSet {
  /** How messages name it. */
  file: string;
  arrays: Record<string, NpyArray>;
  /** In a dump, the case that it came from. */
  origin?: { case: string; seed: number };
}

function readOrigin(member: ZipMember, file: string): DataSet['origin'] {
  const text = new TextDecoder().decode(member.read());
  try {
    const record = JSON.parse(text);
    const valid = record.version === RECORD_VERSION && typeof record.case === 'string' && Number.isInteger(record.seed);
    if (valid) return { case: record.case, seed: record.seed };
  } catch {
    // Refused below, like any other unknown content.
  }
  throw new UsageError(`${RECORD_FILE} in ${file} is damaged, or from a newer tilecheck. Remove it, or upgrade.`);
}

/** Ignores the folders in names, and files that are not arrays, such as the `._a.npy` that macOS adds. */
export function readMembers(members: ZipMember[], file: string): DataSet {
  const baseName = ({ name }: ZipMember) => name.replace(/.*[\\/]/, '');
  const wanted = members.filter((member) => /^[^.].*\.npy$/i.test(baseName(member)));
  const record = members.find((member) => baseName(member) === RECORD_FILE);
  if (wanted.length === 0) {
    throw new UsageError(`${file} holds no .npy arrays. Write the operands with numpy.savez(file, a=a, b=b).`);
  }
  if (wanted.reduce((sum, { size }) => sum + size, record?.size ?? 0) > MAX_DATA_BYTES) {
    throw new UsageError(`${file} holds more than the limit of ${MAX_DATA_BYTES / 2 ** 20} MiB of arrays.`);
  }
  const arrays = new Map<string, NpyArray>();
  let room = MAX_ELEMENTS;
  for (const member of wanted) {
    const name = baseName(member).slice(0, -'.npy'.length);
    if (arrays.has(name)) throw new UsageError(`${file} holds two arrays named ${name}. Remove one.`);
    const array = readNpy(member.read(), `${member.name} in ${file}`, room);
    arrays.set(name, array);
    room -= array.values.length;
  }
  return { file, arrays: Object.fromEntries(arrays), origin: record && readOrigin(record, file) };
}

export function writeNpz({ arrays, origin }: Omit<DataSet, 'file'>): Uint8Array {
  const members = Object.entries(arrays).map(([name, array]) => [`${name}.npy`, writeNpy(array)]);
  const record = JSON.stringify({ version: RECORD_VERSION, ...origin });
  if (origin) members.push([RECORD_FILE, new TextEncoder().encode(record)]);
  return zipSync(Object.fromEntries(members), { level: 1 });
}
