// The child process that runs asc. There the compiler may crash or hang, and no flag set for kernels slows it.

import { readFileSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import asc from 'assemblyscript/asc';

export interface AscRequest {
  folder: string;
  entry: string;
  /** The text of the project's asconfig.json. A user's own is never read, since it can name JavaScript to run. */
  config: string;
  target: string;
  sources: Record<string, string>;
  /** The most that the files read from disk may hold together. */
  mostBytes: number;
}

export interface AscReply {
  errors: { message: string; file?: string; offset?: number }[];
  module: Uint8Array;
  sourceMap: string;
  /** Every path tried on disk, relative to the folder, with its text or null. */
  read: Record<string, string | null>;
  /** The file with which the imports passed `mostBytes`. */
  excess?: string;
}

const ERROR_CATEGORY = 3;

async function compile({ folder, entry, config, target, sources, mostBytes }: AscRequest): Promise<AscReply> {
  const reply: AscReply = { errors: [], module: new Uint8Array(), sourceMap: '', read: {} };
  let bytesLeft = mostBytes;
  function readOrNull(path: string): string | null {
    try {
      const stats = statSync(path);
      // A device or a pipe tells no size, and may never end.
      if (!stats.isFile()) return null;
      bytesLeft -= stats.size;
      if (bytesLeft >= 0) return readFileSync(path, 'utf8');
      reply.excess ??= path;
    } catch {}
    return null;
  }
  const { error } = await asc.main([`./${entry}`, '--baseDir', folder, '--target', target, '-o', 'module.wasm'], {
    readFile(asked) {
      // On Windows asc asks for some files with backslashes.
      const name = asked.replaceAll(sep, '/');
      if (name === 'asconfig.json') return config;
      if (Object.hasOwn(sources, name)) return sources[name];
      reply.read[name] ??= readOrNull(resolve(folder, name));
      return reply.read[name];
    },
    writeFile(_name, contents) {
      if (typeof contents === 'string') reply.sourceMap = contents;
      else reply.module = contents;
    },
    listFiles: () => [],
    reportDiagnostic({ category, message, range }) {
      if (category !== ERROR_CATEGORY) return;
      reply.errors.push({ message, file: range?.source.normalizedPath, offset: range?.start });
    },
  });
  if (error && reply.errors.length === 0) reply.errors.push({ message: error.message });
  return reply;
}

process.on('message', async (request: AscRequest) => process.send?.(await compile(request)));
