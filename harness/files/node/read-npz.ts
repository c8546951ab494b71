// Reads an .npz archive. Unlike fflate's zip reader, it checks checksums and stops a member that outgrows its stated size.

import { constants, crc32, inflateRawSync } from 'node:zlib';
import { UsageError } from '../../../src/errors.js';
import { isNpy, viewOf } from '../npy.js';
import { type DataSet, readMembers, type ZipMember } from '../npz.js';

const END_OF_DIRECTORY = 0x06054b50;
const END_LOCATOR_64 = 0x07064b50;
const DIRECTORY_ENTRY = 0x02014b50;
const SEE_ZIP64 = 0xffffffff;
const STORED = 0;
const DEFLATED = 8;
const MAX_MEMBERS = 1024;

/** Turns any failure to decode into one message. */
function orDamaged<T>(file: string, work: () => T | undefined): T {
  try {
    const result = work();
    if (result !== undefined) return result;
  } catch (error) {
    if (error instanceof UsageError) throw error;
  }
  throw new UsageError(`${file} is damaged or cut short. Copy or save it again.`);
}

function memberAt(bytes: Uint8Array, entry: number, file: string): ZipMember {
  const view = viewOf(bytes);
  const [u16, u32] = [(at: number) => view.getUint16(at, true), (at: number) => view.getUint32(at, true)];
  const name = new TextDecoder().decode(bytes.subarray(entry + 46, entry + 46 + u16(entry + 28)));
  // Sizes too large for their fields follow in the extra field numbered 1.
  let extra = entry + 46 + u16(entry + 28);
  const extraEnd = extra + u16(entry + 30);
  while (extra < extraEnd && u16(extra) !== 1) extra += 4 + u16(extra + 2);
  let wide = 0;
  const [size, packedSize, header] = [24, 20, 42].map((field) =>
    u32(entry + field) === SEE_ZIP64 ? Number(view.getBigUint64(extra + 4 + 8 * wide++, true)) : u32(entry + field),
  );
  const method = u16(entry + 10);
  const read = () => {
    if (u16(entry + 8) & 1 || (method !== STORED && method !== DEFLATED)) {
      throw new UsageError(`${file} is encrypted, or compressed other than by deflate. Write it with numpy.savez.`);
    }
    const start = header + 30 + u16(header + 26) + u16(header + 28);
    const packed = bytes.subarray(start, start + packedSize);
    // One chunk holds the whole member, which spares a copy.
    const limits = { maxOutputLength: size + 1, chunkSize: size + constants.Z_MIN_CHUNK };
    const content = method === STORED ? packed : inflateRawSync(packed, limits);
    return content.length === size && crc32(content) === u32(entry + 16) ? content : undefined;
  };
  return { name, size, read: () => orDamaged(file, read) };
}

function zipMembers(bytes: Uint8Array, file: string): ZipMember[] {
  return orDamaged(file, () => {
    const view = viewOf(bytes);
    let end = bytes.length - 22;
    while (view.getUint32(end, true) !== END_OF_DIRECTORY) if (--end < bytes.length - 22 - 0xffff) return undefined;
    let [count, entry] = [view.getUint16(end + 10, true), view.getUint32(end + 16, true)];
    if (end >= 20 && view.getUint32(end - 20, true) === END_LOCATOR_64) {
      const end64 = Number(view.getBigUint64(end - 12, true));
      [count, entry] = [32, 48].map((field) => Number(view.getBigUint64(end64 + field, true)));
    }
    if (count > MAX_MEMBERS) throw new UsageError(`${file} has more than the limit of ${MAX_MEMBERS} members.`);
    const members: ZipMember[] = [];
    while (members.length < count) {
      if (view.getUint32(entry, true) !== DIRECTORY_ENTRY) return undefined;
      members.push(memberAt(bytes, entry, file));
      entry += 46 + [28, 30, 32].reduce((sum, field) => sum + view.getUint16(entry + field, true), 0);
    }
    return members;
  });
}

export function readNpz(bytes: Uint8Array, file: string): DataSet {
  if (isNpy(bytes)) {
    throw new UsageError(`${file} is a single array. Give the folder that holds a.npy and b.npy, or an .npz of both.`);
  }
  if (bytes[0] !== 0x50 || bytes[1] !== 0x4b) {
    throw new UsageError(`${file} is not an .npz file. Write the operands with numpy.savez(file, a=a, b=b).`);
  }
  return readMembers(zipMembers(bytes, file), file);
}
