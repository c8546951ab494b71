// Writes the files of `tilecheck new`. It never replaces one.

import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, extname, join, resolve, sep } from 'node:path';
import type { BackendKind } from '../../../src/backend.js';
import { KernelError, UsageError } from '../../../src/errors.js';
import type { Tile } from '../../../src/kernel/info.js';
import { loadKernel } from '../../../src/node/load-kernel.js';
import { packagePath, pathFrom, pathWithin } from '../../../src/node/paths.js';
import { causeOf } from '../../../src/node/read-file.js';
import { describePlace } from '../../../src/text/code-frame.js';
import { kLoopTemplate as wasmTemplate } from '../../../src/wasm/generate/k-loop.js';
import { kLoopTemplate as wgslTemplate } from '../../../src/wgsl/k-loop-template.js';
import { testCommand } from '../../report/replay.js';
import { Draft, renderManifest } from '../draft.js';
import { HOST_STARTER } from '../host-starter.js';
import { draftFrom } from './draft-manifest.js';

export interface NewOptions {
  backend?: BackendKind;
  tile?: string;
  dir: string;
  from?: string;
  host?: boolean;
}

const STARTERS = {
  wasm: { extension: '.ts', tile: { mr: 4, nr: 8, kr: 1 }, template: wasmTemplate },
  wgsl: { extension: '.wgsl', tile: { mr: 32, nr: 32, kr: 8 }, template: wgslTemplate },
};

/** Only where tilecheck is part of the same project, so that the path holds on other machines. */
function schemaFrom(folder: string): string | undefined {
  const project = packagePath().split(`${sep}node_modules${sep}`)[0];
  if (pathWithin(project, folder) === undefined) return undefined;
  return pathFrom(folder, packagePath('schema/kernel.schema.json'));
}

function parseTile(text: string): Omit<Tile, 'kr'> {
  const [, mr, nr] = /^([1-9]\d{0,3})[x×]([1-9]\d{0,3})$/i.exec(text.trim()) ?? [];
  if (!mr) throw new UsageError(`--tile takes rows and columns, such as 4x8, not "${text}".`);
  return { mr: Number(mr), nr: Number(nr) };
}

/** All of the files, or none. */
function createFiles(folder: string, files: Record<string, string>): string[] {
  const written: string[] = [];
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      const path = join(folder, name);
      if (lstatSync(path, { throwIfNoEntry: false })) {
        throw new UsageError(`${path} exists already, and nothing was written. Choose another name or --dir.`);
      }
      writeFileSync(path, text, { flag: 'wx' });
      written.push(path);
    }
    return written;
  } catch (error) {
    for (const path of written) rmSync(path);
    throw error instanceof UsageError ? error : new UsageError(`Cannot write in ${folder}: ${causeOf(error)}.`);
  }
}

function writeFused(name: string, { backend = 'wasm', tile: size, dir }: NewOptions): string[] {
  const starter = STARTERS[backend];
  const tile = { ...starter.tile, ...(size !== undefined && parseTile(size)) };
  const source = name + starter.extension;
  const [loop, manifest] = createFiles(dir, {
    [source]: starter.template(tile),
    [`${name}.kernel.json`]: renderManifest({ $schema: schemaFrom(dir), name, abi: 'fused', source, tile }),
  });
  return [`Wrote ${loop} and ${manifest}.`, `Edit the k loop, then run: ${testCommand(manifest)}`];
}

function writeHost(name: string, { backend, dir }: NewOptions): string[] {
  if (backend === 'wasm') throw new UsageError('--host writes a module that drives WebGPU. Leave out --backend.');
  const source = `${name}.mjs`;
  const [module, manifest] = createFiles(dir, {
    [source]: HOST_STARTER,
    [`${name}.kernel.json`]: renderManifest({ $schema: schemaFrom(dir), name, abi: 'host', source, entry: 'matmul' }),
  });
  return [`Wrote ${module} and ${manifest}.`, `Call your engine in it, then run: ${testCommand(manifest)}`];
}

/** No report follows here to show where a source is wrong. */
export function withPlaceInMessage(error: unknown): unknown {
  const place = error instanceof KernelError && error.places[0];
  if (!place) return error;
  const where = error.message.includes(place.file) ? '' : `${describePlace(place)}: `;
  return new KernelError(error.kind, [where + error.message, place.frame].join('\n').trimEnd(), error.places);
}

async function writeDraft(name: string, from: string, { backend, tile, dir }: NewOptions): Promise<string[]> {
  const draft = new Draft({ $schema: schemaFrom(dir), name, source: pathFrom(resolve(dir), from) });
  await draftFrom(draft, from, dir).catch((error) => {
    throw withPlaceInMessage(error);
  });
  const found = draft.manifest.bindings ? 'wgsl' : 'wasm';
  if (backend && backend !== found) throw new UsageError(`${from} is a ${found} kernel. Leave out --backend.`);
  if (tile !== undefined) draft.settle('tile', { ...draft.manifest.tile, ...parseTile(tile) });
  const text = draft.toString();
  const [manifest] = createFiles(dir, { [`${name}.kernel.json`]: text });
  const lines = [`Wrote ${manifest}:`, '', text];
  try {
    await loadKernel(manifest);
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof KernelError)) throw error;
    lines.push(`It needs an edit first. ${error.message}`, '');
  }
  return [...lines, `Check each GUESS, then run: ${testCommand(manifest)}`];
}

/** Returns the lines to print. */
export async function newKernel(given: string | undefined, options: NewOptions): Promise<string[]> {
  const { from } = options;
  const stem = from && basename(from, extname(from)).replace(/\.as$/, '');
  const name = given ?? stem?.replace(/^[.-]|[^\p{L}\p{N}_.-]/gu, '_');
  if (!name) throw new UsageError('Give the kernel a name, as in "tilecheck new my_kernel", or use --from FILE.');
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u.test(name)) {
    throw new UsageError(`"${name}" cannot name a kernel. Use letters, digits, _, . and -, and --dir for a folder.`);
  }
  if (options.host) return writeHost(name, options);
  return from === undefined ? writeFused(name, options) : writeDraft(name, from, options);
}
