// The files behind `--data` and `--dump`.

import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { UsageError } from '../../src/errors.js';
import { digestOf } from '../../src/node/cache.js';
import { causeOf, readLimited } from '../../src/node/read-file.js';
import { readNpz } from '../files/node/read-npz.js';
import { type DataSet, MAX_DATA_BYTES, readMembers, writeNpz, type ZipMember } from '../files/npz.js';

function folderMembers(path: string): ZipMember[] | undefined {
  try {
    if (!statSync(path).isDirectory()) return undefined;
    return readdirSync(path)
      .sort()
      .map((name) => ({
        name,
        size: statSync(join(path, name), { throwIfNoEntry: false })?.size ?? 0,
        read: () => readLimited(join(path, name), MAX_DATA_BYTES),
      }));
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${causeOf(error)}.`);
  }
}

/** Reads an .npz file or a folder of .npy files. */
export function readData(path: string): DataSet {
  const members = folderMembers(path);
  if (!members) return readNpz(readLimited(path, MAX_DATA_BYTES), path);
  const archive = members.find(({ name }) => /\.(?:npz|gguf|safetensors)$/i.test(name));
  if (!archive || members.some(({ name }) => /\.npy$/i.test(name))) return readMembers(members, path);
  throw new UsageError(
    `${path} holds no .npy arrays. Name one of its ${extname(archive.name)} files, such as ${join(path, archive.name)}.`,
  );
}

/** Returns the new file's path. Its name ends in a digest of the case and the seed, and no file is ever replaced. */
export function writeDump(folder: string, kernel: string, dump: Required<Pick<DataSet, 'arrays' | 'origin'>>): string {
  const shape = /m=(\d+),n=(\d+),k=(\d+)/.exec(dump.origin.case)?.slice(1).join('x');
  const digest = digestOf(dump.origin.case, String(dump.origin.seed)).slice(0, 8);
  const stem = join(folder, `${kernel.replace(/[^\w-]+/g, '_').slice(0, 100)}-${shape}-${digest}`);
  const bytes = writeNpz(dump);
  for (let copy = 1; ; copy++) {
    const path = copy === 1 ? `${stem}.npz` : `${stem}-${copy}.npz`;
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(path, bytes, { flag: 'wx' });
      return path;
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code !== 'EEXIST' || syscall !== 'open') throw new UsageError(`Cannot write ${path}: ${causeOf(error)}.`);
    }
  }
}
