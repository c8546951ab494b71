// Instantiates a kernel's module, and turns whatever stops it into a KernelError.

import { instantiateSync } from '@assemblyscript/loader';
import { KernelError, messageOf } from '../errors.js';

export type Entry = (...args: (number | bigint)[]) => unknown;

export interface HostOptions {
  /** Imports besides `env.memory`, `env.abort` and `env.trace`. Any other function traps when it is called. */
  imports?: WebAssembly.Imports;
  /** Takes each line of AssemblyScript's `trace`. By default it goes to the console's error stream. */
  onTrace?: (line: string) => void;
}

/** The import of `env.memory` as it is encoded. Its flags follow. */
const MEMORY_IMPORT = new TextEncoder().encode('\x03env\x06memory\x02');
const [HAS_MAXIMUM, SHARED] = [1, 2];

/** For a shared memory. One bit differs, so offsets and source maps still hold. The import must state a maximum. */
export function withSharedMemory(module: Uint8Array): Uint8Array {
  const copy = Uint8Array.from(module);
  const at = copy.findIndex((_, start) => MEMORY_IMPORT.every((byte, index) => copy[start + index] === byte));
  const flags = at + MEMORY_IMPORT.length;
  if (at >= 0 && copy[flags] & HAS_MAXIMUM) copy[flags] |= SHARED;
  return copy;
}

// (module (import "env" "memory" (memory 0 65536)) (export "memory" (memory 0)))
const MEMORY_EXPORTER = Uint8Array.from([
  0, 97, 115, 109, 1, 0, 0, 0, 2, 18, 1, 3, 101, 110, 118, 6, 109, 101, 109, 111, 114, 121, 2, 1, 0, 128, 128, 4, 7, 10,
  1, 6, 109, 101, 109, 111, 114, 121, 2, 0,
]);

// The same with no maximum, which a kernel's own memory need not have.
const UNBOUNDED_EXPORTER = Uint8Array.from([
  0, 97, 115, 109, 1, 0, 0, 0, 2, 15, 1, 3, 101, 110, 118, 6, 109, 101, 109, 111, 114, 121, 2, 0, 0, 7, 10, 1, 6, 109,
  101, 109, 111, 114, 121, 2, 0,
]);

/** The loader reads strings only from an exported memory, and a kernel imports its own. */
function stringAt(memory: WebAssembly.Memory | undefined, address: number): string {
  if (!memory) return '(a string of a module that has not started)';
  try {
    const exporter = memory.buffer instanceof ArrayBuffer ? UNBOUNDED_EXPORTER : withSharedMemory(MEMORY_EXPORTER);
    return instantiateSync(new WebAssembly.Module(exporter.slice()), { env: { memory } }).exports.__getString(address);
  } catch {
    return `(no string at address ${address})`;
  }
}

/** Every function that the module imports. `memory` is asked for only when a string is read. */
export function importsFor(
  module: WebAssembly.Module,
  memory: () => WebAssembly.Memory | undefined,
  host: HostOptions,
) {
  const text = (address: number) => stringAt(memory(), address >>> 0);
  const offered: WebAssembly.Imports = { ...host.imports };
  offered.env = {
    abort(message: number, file: number, line: number, column: number) {
      const place = { file: text(file), line, column };
      const what = message ? `abort: ${text(message)}` : 'abort';
      if (!file) throw new KernelError('trap', what);
      throw new KernelError('trap', `${what} at ${place.file}:${line}:${column}`, [place]);
    },
    trace(message: number, count: number, ...values: number[]) {
      (host.onTrace ?? console.error)(`trace: ${text(message)} ${values.slice(0, count).join(', ')}`.trimEnd());
    },
    ...offered.env,
  };
  // Only own properties count: an import named `constructor` must not reach a function of the host.
  const own = <T>(table: Record<string, T> = {}, key: string) => (Object.hasOwn(table, key) ? table[key] : undefined);
  const imports: WebAssembly.Imports = Object.create(null);
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    const missing = () => {
      throw new KernelError('trap', `the kernel called ${from}.${name}, an import that tilecheck does not provide`);
    };
    imports[from] ??= Object.create(null);
    const found = own(own(offered, from), name);
    if (found !== undefined || kind === 'function') imports[from][name] = found ?? missing;
  }
  return imports;
}

/** The returned function finds an export by its name. */
export function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory, host: HostOptions = {}) {
  const given = { ...host.imports, env: { memory, ...host.imports?.env } };
  const imports = importsFor(module, () => memory, { ...host, imports: given });
  return entryFinder(new WebAssembly.Instance(module, imports).exports);
}

export function entryFinder(exports: WebAssembly.Exports) {
  return (name: string): Entry => {
    const entry = exports[name];
    if (typeof entry !== 'function') throw new KernelError('compile', `the module exports no function '${name}'`);
    return entry as Entry;
  };
}

/** A trap's message, with the function in which it happened where the engine tells. */
export function asKernelError(error: unknown): Error {
  if (error instanceof WebAssembly.CompileError || error instanceof WebAssembly.LinkError) {
    return new KernelError('compile', error.message);
  }
  // An overflowing stack is a RangeError. Anything else was thrown by an import, and is its owner's to catch.
  if (error instanceof Error && !(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) {
    return error;
  }
  const where = /^\s*at (\S+) \(wasm:/m.exec((error as Error).stack ?? '')?.[1];
  const trap = new KernelError('trap', where ? `${messageOf(error)} in ${where}` : messageOf(error));
  trap.cause = error;
  return trap;
}
