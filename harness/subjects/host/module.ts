// What loading a host kernel's module takes on every platform.

import { UsageError } from '../../../src/errors.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { suggest } from '../../../src/suggest.js';
import type { HostFunction } from '../../model/subject.js';

/** Node 20 has no `navigator`, and later versions have one without `gpu`. */
export function provideGpu(gpu: GPU): void {
  if (!globalThis.navigator) Object.assign(globalThis, { navigator: { userAgent: 'Node.js' } });
  Object.defineProperty(globalThis.navigator, 'gpu', { value: gpu, configurable: true });
}

/** The exports of a CommonJS module may all lie in its default. */
export function entryIn(module: Record<string, unknown>, { file, entry }: HostKernel): HostFunction {
  const exported: Record<string, unknown> = { ...Object(module.default), ...module };
  if (typeof exported[entry] === 'function') return exported[entry] as HostFunction;
  const functions = Object.keys(exported).filter((name) => typeof exported[name] === 'function');
  const what = entry === 'default' ? 'no default function. Name one as "entry"' : `no function "${entry}"`;
  throw new UsageError(`${file} exports ${what}. ${suggest(entry, functions)}`);
}
