// Loads a host kernel's module in Node, with WebGPU's globals set as in a browser.

import { readFileSync } from 'node:fs';
import { register } from 'node:module';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { KernelError, messageOf, UnavailableError } from '../../src/errors.js';
import type { HostKernel } from '../../src/manifest/host.js';
import { openGpu } from '../../src/node/dawn.js';
import { acceptSharedViews } from '../../src/node/shared-views.js';
import { correctRelaxedDot, enableRelaxedSimd, OPTIMIZING_TIER_FLAGS } from '../../src/node/wasm-flags.js';
import { placeIn } from '../../src/text/code-frame.js';
import { readWasm, relaxedInstructionsOf } from '../../src/wasm/binary/module.js';
import type { HostRuntime } from '../model/subject.js';
import { orElse } from '../or-else.js';
import { isPeerPackage } from '../peer-packages.js';
import { entryIn, provideGpu } from '../subjects/host/module.js';
import type { PeerHookData } from './peer-hooks.js';
import { lacksPackage, peersFolder } from './peers-folder.js';

const OWN_FRAME = /[\\/]harness[\\/](?:subjects|judge|isolation|node|bench)[\\/]|^node:/;

/** A minified bundle is one long line, which no frame can show. */
const MOST_FRAMED_LENGTH = 2 ** 22;

const redirected = new Set<string>();

function findPeers({ missingPackages }: HostKernel): void {
  const packages = missingPackages.filter((name) => isPeerPackage(name) && !redirected.has(name));
  for (const name of packages) redirected.add(name);
  const data: PeerHookData = { packages, parentURL: pathToFileURL(join(peersFolder(), 'package.json')).href };
  if (packages.length > 0) register('./peer-hooks.js', import.meta.url, { data });
}

/** A host kernel's process starts with no flags, and on Node 20 a .wasm of its own with relaxed SIMD needs some. */
function allowRelaxedSimd({ origin }: HostKernel): void {
  for (const file of origin?.files.filter((path) => path.endsWith('.wasm')) ?? []) {
    const relaxed = orElse(() => relaxedInstructionsOf(readWasm(readFileSync(file))), new Set());
    if (relaxed.size > 0) enableRelaxedSimd();
    if (!relaxed.has('i32x4.relaxed_dot_i8x16_i7x16_add_s')) continue;
    correctRelaxedDot();
    // An export looks here to learn whether its dot product will be right.
    process.execArgv.push(...OPTIMIZING_TIER_FLAGS);
  }
}

async function load(kernel: HostKernel, gpu: GPU) {
  const { file } = kernel;
  provideGpu(gpu);
  findPeers(kernel);
  allowRelaxedSimd(kernel);
  // Otherwise the worker would end with no word of the cause.
  process.exit = (code) => {
    throw new Error(`it called process.exit(${code ?? ''})`);
  };
  const module = await import(pathToFileURL(file).href).catch((error) => {
    const missing = /^Cannot find (?:package|module) '((?:@[^/']+\/)?\w[\w.-]*)[/']/.exec(messageOf(error))?.[1];
    if (missing) throw new UnavailableError(lacksPackage(missing));
    throw new KernelError('compile', `${file} does not load: ${messageOf(error)}`, [{ file }]);
  });
  return entryIn(module, kernel);
}

const texts = new Map<string, string | undefined>();

function placeOf(address: string, line: number, column: number) {
  if (OWN_FRAME.test(address)) return undefined;
  const path = address.startsWith('file:') ? fileURLToPath(address) : address;
  const text = texts.has(path) ? texts.get(path) : orElse(() => readFileSync(path, 'utf8'), undefined);
  texts.set(path, text);
  const file = text === undefined ? path : relative('', path);
  return text && text.length <= MOST_FRAMED_LENGTH ? placeIn(file, text, line, column) : { file, line, column };
}

export const hostRuntime: HostRuntime = {
  async openGpu() {
    const real = await openGpu();
    acceptSharedViews();
    return real;
  },
  load,
  placeOf,
  onStrayError(handler) {
    process.on('uncaughtException', handler).on('unhandledRejection', handler);
  },
};
