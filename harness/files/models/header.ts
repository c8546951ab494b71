// What the header of a model's file says of its tensors, and the checks that both formats share.

import { UsageError } from '../../../src/errors.js';

/** A file that is read a part at a time. */
export interface ByteSource {
  file: string;
  size: number;
  read(offset: number, length: number): Uint8Array;
}

export interface ModelTensor {
  name: string;
  /** As a manifest names it, where one can. */
  type: string;
  /** Outermost first. */
  lengths: number[];
  file: string;
  offset: number;
  /** 0 for a type that is not known here. */
  bytes: number;
}

export const MAX_TENSORS = 2 ** 18;
export const MAX_NAME_BYTES = 1024;
export const MAX_RANK = 8;
export const MAX_NESTING = 8;
const MAX_LENGTH = 2 ** 31 - 1;

/** A name comes from the file, and may hold anything. */
export const quote = (name: string): string => JSON.stringify(name);

export const damaged = ({ file }: ByteSource, cause: string): UsageError =>
  new UsageError(`${file} is damaged or cut short: ${cause}. Copy or download it again.`);

export function checkLengths(source: ByteSource, name: string, lengths: readonly number[]): void {
  const count = lengths.reduce((product, length) => product * length, 1);
  if (count > Number.MAX_SAFE_INTEGER || lengths.some((length) => length > MAX_LENGTH))
    throw damaged(source, `the tensor ${quote(name)} claims to be ${lengths.join('×')}`);
}

/** Each tensor must lie within the file, and clear of the others. */
export function checkPlaces(source: ByteSource, tensors: readonly ModelTensor[]): void {
  let last: ModelTensor | undefined;
  for (const tensor of tensors.toSorted((left, right) => left.offset - right.offset)) {
    const { name, offset, bytes } = tensor;
    if (offset + bytes > source.size)
      throw damaged(source, `the tensor ${quote(name)} ends at byte ${offset + bytes}, and the file at ${source.size}`);
    if (bytes === 0) continue;
    if (last && offset < last.offset + last.bytes)
      throw damaged(source, `the tensors ${quote(last.name)} and ${quote(name)} overlap`);
    last = tensor;
  }
}
