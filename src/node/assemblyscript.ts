// Compiles AssemblyScript, cached by the content of every file that goes in.

import { type ChildProcess, fork, type StdioOptions } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { KernelError, type SourcePlace, UsageError } from '../errors.js';
import { describePlace, placeAt } from '../text/code-frame.js';
import { MAX_TEXT_LENGTH } from '../text/mapped-text.js';
import type { AscReply, AscRequest } from './asc-process.js';
import { digestOf, readCache, writeCache } from './cache.js';
import { packagePath } from './paths.js';
import { fileReads } from './read-file.js';
import { COMPILER_FLAGS } from './wasm-flags.js';

export interface CompileOptions {
  /**
   * A target of asconfig.json. `as-written` keeps every load, store and call of the source, and like `optimized`
   * exports its memory. `backend` is optimized and imports `env.memory`.
   */
  target?: 'as-written' | 'optimized' | 'backend';
  /** Texts that stand in for files, by their paths from the entry's folder (`driver.ts`). The entry may be one. */
  sources?: Record<string, string>;
}

export interface CompiledSource {
  /** With function names. */
  module: Uint8Array;
  /** JSON. Its sources are paths from the entry's folder, and a generated column is a byte offset in the module. */
  sourceMap: string;
  /** The absolute paths of the files that were read from disk. */
  files: string[];
}

const COMPILE_TIMEOUT_MS = 300_000;
const IDLE_MS = 3000;
const MOST_COMPILERS = Math.min(availableParallelism(), 4);
const MOST_ERRORS_SHOWN = 5;

const idle: { compiler: ChildProcess; timer?: NodeJS.Timeout }[] = [];
const waiting: (() => void)[] = [];
let busy = 0;
let staysWarm = false;

/** For a command that compiles again and again. A compiler's first source takes several times as long as its next. */
export function keepCompilersWarm(): void {
  staysWarm = true;
}

function takeCompiler(): ChildProcess {
  for (let last = idle.pop(); last; last = idle.pop()) {
    clearTimeout(last.timer);
    if (last.compiler.connected) return last.compiler;
  }
  const script = new URL('./asc-process.js', import.meta.url);
  const stdio: StdioOptions = ['ignore', 'ignore', 'ignore', 'ipc'];
  const compiler = fork(script, { execArgv: COMPILER_FLAGS, serialization: 'advanced', stdio });
  // Only a request's own timer keeps this process alive. The child leaves when the channel closes.
  compiler.unref();
  compiler.channel?.unref();
  return compiler;
}

function ask(compiler: ChildProcess, request: AscRequest): Promise<AscReply> {
  const file = resolve(request.folder, request.entry);
  return new Promise<AscReply>((succeed, fail) => {
    const settle = () => {
      clearTimeout(deadline);
      for (const event of ['message', 'exit', 'error']) compiler.removeAllListeners(event);
    };
    const giveUp = (why: string) => {
      settle();
      compiler.kill('SIGKILL');
      fail(new KernelError('compile', `${file}: the AssemblyScript compiler ${why}`, [{ file }]));
    };
    const deadline = setTimeout(() => giveUp(`did not finish in ${COMPILE_TIMEOUT_MS / 1000} s`), COMPILE_TIMEOUT_MS);
    compiler.on('exit', () => giveUp('crashed on this source'));
    compiler.on('error', (error) => giveUp(`could not run: ${error.message}`));
    compiler.on('message', (reply: AscReply) => {
      settle();
      const leave = () => compiler.connected && compiler.disconnect();
      idle.push({ compiler, timer: staysWarm ? undefined : setTimeout(leave, IDLE_MS).unref() });
      succeed(reply);
    });
    compiler.send(request);
  });
}

async function runCompiler(request: AscRequest): Promise<AscReply> {
  while (busy >= MOST_COMPILERS) await new Promise<void>((wake) => waiting.push(wake));
  busy++;
  try {
    return await ask(takeCompiler(), request);
  } finally {
    busy--;
    waiting.shift()?.();
  }
}

function compileError({ folder, entry, sources }: AscRequest, { errors, read }: AscReply): KernelError {
  const places: SourcePlace[] = [];
  const lines = errors.slice(0, MOST_ERRORS_SHOWN).map(({ message, file = entry, offset }) => {
    const text = sources[file] ?? read[file];
    if (text == null || offset === undefined) return `${file}: ${message}`;
    const place = placeAt(resolve(folder, file), text, offset);
    places.push(place);
    return `${describePlace(place)}: ${message}`;
  });
  if (errors.length > lines.length) lines.push(`and ${errors.length - lines.length} more errors`);
  return new KernelError('compile', lines.join('\n'), places);
}

/** Null for all that the compiler would not read. */
function textOf(path: string): string | null {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() && stats.size <= MAX_TEXT_LENGTH ? readFileSync(path, 'utf8') : null;
}

function announceReads(folder: string, { read }: AscReply): void {
  for (const name of Object.keys(read)) fileReads.publish(resolve(folder, name));
}

/** Rejects with a KernelError of kind `compile`, which has a place for each error. */
export async function compileAssemblyScript(entryPath: string, options: CompileOptions = {}): Promise<CompiledSource> {
  const { target = 'as-written', sources = {} } = options;
  const folder = dirname(resolve(entryPath));
  const entry = basename(entryPath);
  const config = readFileSync(packagePath('asconfig.json'), 'utf8');
  const { version } = createRequire(import.meta.url)('assemblyscript/package.json') as { version: string };
  const compiler = `${version} ${MAX_TEXT_LENGTH}`;
  const key = digestOf(compiler, config, target, entry, JSON.stringify(sources), textOf(entryPath) ?? '');

  // Which files the entry imports is known only from a compile, so the entry in the cache lists them.
  let reply = readCache<AscReply>('assemblyscript', key);
  const request = { folder, entry, config, target, sources, mostBytes: MAX_TEXT_LENGTH };
  const isCold = staysWarm && idle.length + busy === 0;
  if (!reply || isCold || Object.entries(reply.read).some(([name, text]) => textOf(resolve(folder, name)) !== text)) {
    reply = await runCompiler(request);
    announceReads(folder, reply);
    if (reply.excess) {
      const limit = `${MAX_TEXT_LENGTH / 2 ** 20} MiB`;
      throw new UsageError(`With ${reply.excess}, the imports pass the limit of ${limit} in all.`);
    }
    if (reply.errors.length > 0) throw compileError(request, reply);
    writeCache('assemblyscript', key, reply);
  } else announceReads(folder, reply);
  const files = Object.entries(reply.read).flatMap(([name, text]) => (text === null ? [] : [resolve(folder, name)]));
  return { module: new Uint8Array(reply.module), sourceMap: reply.sourceMap, files };
}
