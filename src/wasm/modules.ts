// Finds the module of a named kernel: precompiled by the build, or else compiled where a compiler is at hand.

import { UnavailableError } from '../errors.js';
import { HANDS } from './kernel.js';
import { designOf, moduleNameOf, parseName } from './names.js';
import { linkPackers, sourceTypeOf } from './packers.js';

export interface KernelModule {
  module: Uint8Array;
  loopSource?: string;
  /** Precompiled modules come without. */
  sourceMap?: string;
}

let compileModule = async (name: string): Promise<KernelModule> => {
  throw new UnavailableError(`${name} is not precompiled, and the compiler runs only in Node`);
};

/** Lets `loadModule` build kernels that are not shipped. */
export function provideCompiler(compile: typeof compileModule): void {
  compileModule = compile;
}

/** Kernels with one module and the same types share one array, so that a backend compiles it once. */
const linked = new Map<string, KernelModule>();

export async function loadModule(kernelName: string): Promise<KernelModule> {
  const [name, design] = [moduleNameOf(kernelName), designOf(parseName(kernelName))];
  const key = [name, ...HANDS.map((hand) => sourceTypeOf(design, hand))].join();
  const known = linked.get(key);
  if (known) return known;
  const { default: precompiled } = await import('./compiled/kernels.index.js');
  const built = await (precompiled[name]?.() ?? compileModule(name));
  const ready = linked.get(key) ?? { ...built, module: linkPackers(built.module, design) };
  linked.set(key, ready);
  return ready;
}
