// Starts an untrusted module, with nothing of the host's but a memory, `abort` and `trace`.

import { KernelError, messageOf } from '../../../src/errors.js';
import { ceilDiv } from '../../../src/integers.js';
import { PAGE_BYTES, type WasmModule } from '../../../src/wasm/binary/module.js';
import { importsFor } from '../../../src/wasm/instance.js';
import type { SanitizedCall, WasmSanitizer } from '../../sanitize/wasm/sanitizer.js';

/** Where toolchains put a library's constructors. */
const INITIALIZERS = ['_initialize', '__wasm_call_ctors'];

const MOST_TRACE_LINES = 40;
const LONGEST_TEXT = 400;

export interface StartedKernel {
  memory: WebAssembly.Memory;
  /** What the module has once it has started. */
  ownBytes: number;
  call: SanitizedCall;
  exports: WebAssembly.Exports;
}

/** A kernel's own words must not steer or flood a terminal. */
export function harmless(text: string): string {
  const shown = text.slice(0, LONGEST_TEXT).replace(/\p{Cc}/gu, ' ');
  return text.length > LONGEST_TEXT ? `${shown}…` : shown;
}

/** Prints the first lines of `trace`, so that one case shows its own and a whole run is not drowned. */
export class TraceLog {
  #lines = 0;

  get full(): boolean {
    return this.#lines >= MOST_TRACE_LINES;
  }

  print(line: string): void {
    this.#lines++;
    console.error(harmless(line) + (this.full ? '\ntrace: further lines are left out' : ''));
  }
}

function createImport(module: WasmModule, kind: string, index: number): WebAssembly.ImportValue | undefined {
  if (kind === 'memory') return new WebAssembly.Memory(module.memories[index]);
  if (kind !== 'table') return undefined;
  const { element, initial, maximum } = module.tables[index];
  return new WebAssembly.Table({ element: element === 'externref' ? element : 'anyfunc', initial, maximum });
}

/** Runs the module's own start. Without a log, `trace` does nothing. */
export function startKernel(module: WasmModule, sanitizer: WasmSanitizer, log?: TraceLog): StartedKernel {
  let memory: WebAssembly.Memory | undefined;
  // Emscripten's allocator tells its host of each growth.
  const env = { emscripten_notify_memory_growth() {} };
  const imports = importsFor(sanitizer.compiled, () => memory, {
    imports: { env },
    onTrace: (line) => log?.print(line),
  });
  const trace = imports.env?.trace;
  if (typeof trace === 'function') imports.env.trace = (...values: number[]) => log && !log.full && trace(...values);
  for (const { module: from, name, kind, index } of module.imports) {
    const value = createImport(module, kind, index);
    if (value) imports[from][name] = value;
    if (value instanceof WebAssembly.Memory) memory = value;
  }
  const { exports, call } = sanitizer.instantiate(imports);
  memory ??= Object.values(exports).find((value) => value instanceof WebAssembly.Memory) as WebAssembly.Memory;
  const initializer = INITIALIZERS.find((name) => typeof exports[name] === 'function');
  const fault = initializer && call(initializer, []);
  if (fault) throw new KernelError('trap', `while the module starts, ${fault.message}`, fault.places);
  return { memory, ownBytes: memory.buffer.byteLength, call, exports };
}

export function growTo({ memory }: StartedKernel, bytes: number): void {
  try {
    memory.grow(Math.max(0, ceilDiv(bytes - memory.buffer.byteLength, PAGE_BYTES)));
  } catch (error) {
    const taken = `the module took ${memory.buffer.byteLength} bytes as it started`;
    throw new KernelError('limit', `${taken}, which leaves no room for the operands (${messageOf(error)})`);
  }
}
