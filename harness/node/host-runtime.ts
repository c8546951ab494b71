// Loads a host kernel's module in Node, with WebGPU's globals set as in a browser.

import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { KernelError, messageOf, UnavailableError, UsageError } from '../../src/errors.js';
import type { HostKernel } from '../../src/manifest/host.js';
import { openGpu } from '../../src/node/dawn.js';
import { suggest } from '../../src/suggest.js';
import type { HostFunction, HostRuntime } from '../model/subject.js';
import { orElse } from '../or-else.js';

/** A bundle is one long line, which no frame can show. */
const MOST_FRAMED_LENGTH = 2 ** 21;

/** Node 20 has no `navigator`, and later versions have one without `gpu`. */
export function provideGpu(gpu: GPU): void {
  if (!globalThis.navigator) Object.assign(globalThis, { navigator: { userAgent: 'Node.js' } });
  Object.defineProperty(globalThis.navigator, 'gpu', { value: gpu, configurable: true });
}

async function load({ file, entry }: HostKernel, gpu: GPU): Promise<HostFunction> {
  provideGpu(gpu);
  const module: Record<string, unknown> = await import(pathToFileURL(file).href).catch((error) => {
    const missing = /^Cannot find package '([^']+)'/.exec(messageOf(error))?.[1];
    if (missing)
      throw new UnavailableError(`${file} needs the package ${missing}, which is not installed. Install it with npm.`);
    throw new KernelError('compile', `${file} does not load: ${messageOf(error)}`, [{ file }]);
  });
  const found = module[entry];
  if (typeof found === 'function') return found as HostFunction;
  const functions = Object.keys(module).filter((name) => typeof module[name] === 'function');
  const what = entry === 'default' ? 'no default function. Name one as "entry"' : `no function "${entry}"`;
  throw new UsageError(`${file} exports ${what}. ${suggest(entry, functions)}`);
}

const texts = new Map<string, string | undefined>();

function fileAt(address: string): { file: string; text?: string } {
  const path = address.startsWith('file:') ? fileURLToPath(address) : address;
  if (!texts.has(path))
    texts.set(
      path,
      orElse(() => readFileSync(path, 'utf8'), undefined),
    );
  const text = texts.get(path);
  return {
    file: text === undefined ? path : relative('', path),
    text: text && text.length <= MOST_FRAMED_LENGTH ? text : undefined,
  };
}

export const hostRuntime: HostRuntime = { openGpu, load, fileAt };
