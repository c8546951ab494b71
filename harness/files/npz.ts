// A set of named arrays, as an .npz archive or a folder of .npy files holds it.

import { zipSync } from 'fflate';
import { UnavailableError, UsageError } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { Varied } from '../../src/manifest/direct/kernel.js';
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
  /** Set if the arrays are the bytes of a model's weight, around which every other input is drawn. */
  weight?: GivenWeight;
  /** For a model's file, in place of the arrays: the set of each kernel, or why it takes no weight. */
  byKernel?: Map<string, DataSet | string>;
}

export interface GivenWeight {
  name: string;
  type: string;
  n: number;
  k: number;
  /** The m of each case. */
  rows: number[];
  /** The least n that the kernel takes. */
  leastN: number;
  varied: Varied;
  notes: string[];
}

/** Falls back on a name in another case, such as `A` for `a`. */
export function findArray({ arrays }: DataSet, name: string): NpyArray | undefined {
  if (Object.hasOwn(arrays, name)) return arrays[name];
  const matches = Object.keys(arrays).filter((each) => each.toLowerCase() === name.toLowerCase());
  return matches.length === 1 ? arrays[matches[0]] : undefined;
}

export const kernelKey = ({ name, origin }: KernelInfo): string => origin?.manifest ?? name;

/** The data that one kernel runs on. */
export function dataFor(data: DataSet, kernel: KernelInfo): DataSet {
  const own = data.byKernel?.get(kernelKey(kernel)) ?? data;
  if (typeof own === 'string') throw new UnavailableError(own);
  return own;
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

export function writeNpz({ arrays, origin }: Pick<DataSet, 'arrays' | 'origin'>): Uint8Array {
  const members = Object.entries(arrays).map(([name, array]) => [`${name}.npy`, writeNpy(array)]);
  const record = JSON.stringify({ version: RECORD_VERSION, ...origin });
  if (origin) members.push([RECORD_FILE, new TextEncoder().encode(record)]);
  return zipSync(Object.fromEntries(members), { level: 1 });
}
