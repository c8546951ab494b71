// The wasm backend: one memory that every module imports, and launches that run before their call returns.

import { bufferOf, type DeviceBuffer, type WasmBackend, type WasmBuffer, type WasmLaunch } from '../backend.js';
import { KernelError, UnavailableError, UsageError } from '../errors.js';
import { ceilDiv } from '../integers.js';
import { Allocator } from './allocator.js';
import { PAGE_BYTES, readWasm, SECTION_IDS } from './binary/module.js';
import { hasRelaxedSimd } from './features.js';
import { asKernelError, type Entry, type HostOptions, instantiate, withSharedMemory } from './instance.js';
import { Pool, startWebWorker, type TaskWorker } from './pool.js';

export interface WasmBackendOptions extends HostOptions {
  /** Threads that share a large product, the caller's among them. By default 1. */
  threads?: number;
  /** False keeps kernel choice to plain SIMD on an engine that has relaxed SIMD. */
  relaxedSimd?: boolean;
  /** The most that the memory may grow to. By default 4 GiB, all that wasm can address. */
  maximumBytes?: number;
  /** Bytes at the bottom of the memory that are left to modules' own data. By default one page. */
  reservedBytes?: number;
}

const MOST_BYTES = 2 ** 32;
const MOST_THREADS = 256;

interface Loaded {
  module: WebAssembly.Module;
  /** Instantiating it writes to the reserved pages. */
  hasData: boolean;
  find: (name: string) => Entry;
}

function checkWhole(name: string, value: number, least: number, greatest: number): void {
  if (Number.isInteger(value) && value >= least && value <= greatest) return;
  throw new UsageError(`${name} must be a whole number from ${least} to ${greatest}, not ${value}`);
}

class MemoryBackend implements WasmBackend {
  readonly kind = 'wasm';
  readonly memory: WebAssembly.Memory;
  readonly relaxedSimd: boolean;
  readonly threads: number;
  readonly #host: HostOptions;
  readonly #reservedPages: number;
  readonly #allocator: Allocator;
  readonly #pool?: Pool;
  readonly #buffers = new WeakSet<DeviceBuffer>();
  readonly #modules = new WeakMap<Uint8Array, Loaded>();
  /** The module whose data is in the reserved pages now. */
  #resident?: Loaded;
  #bytesInUse = 0;
  #disposed = false;

  constructor(options: WasmBackendOptions, startWorker: () => TaskWorker) {
    const { threads = 1, relaxedSimd = true, maximumBytes = MOST_BYTES, reservedBytes = PAGE_BYTES } = options;
    checkWhole('threads', threads, 1, MOST_THREADS);
    checkWhole('reservedBytes', reservedBytes, 0, MOST_BYTES - PAGE_BYTES);
    this.#reservedPages = Math.max(1, ceilDiv(reservedBytes, PAGE_BYTES));
    checkWhole('maximumBytes', maximumBytes, (this.#reservedPages + 1) * PAGE_BYTES, MOST_BYTES);
    if (threads > 1 && typeof SharedArrayBuffer === 'undefined') {
      throw new UnavailableError('wasm threads need shared memory: serve the page with COOP and COEP headers');
    }
    const maximum = Math.floor(maximumBytes / PAGE_BYTES);
    this.memory = new WebAssembly.Memory({ initial: this.#reservedPages, maximum, shared: threads > 1 });
    this.relaxedSimd = relaxedSimd && hasRelaxedSimd();
    this.threads = threads;
    this.#host = options;
    this.#allocator = new Allocator(this.memory, this.#reservedPages * PAGE_BYTES, maximum * PAGE_BYTES);
    if (threads > 1) this.#pool = new Pool(this.memory, threads, startWorker);
  }

  get bytesInUse(): number {
    return this.#disposed ? 0 : this.#bytesInUse;
  }

  allocate(byteLength: number): WasmBuffer {
    this.#checkOpen();
    checkWhole("a buffer's size", byteLength, 0, Number.MAX_SAFE_INTEGER);
    const address = this.#allocator.allocate(byteLength);
    this.#bytesInUse += byteLength;
    const buffer = bufferOf({ address, byteLength }, () => {
      this.#bytesInUse -= byteLength;
      this.#allocator.release(address, byteLength);
    });
    this.#buffers.add(buffer);
    return buffer;
  }

  write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void {
    this.#view(buffer, byteOffset, bytes.length).set(bytes);
  }

  async read(buffer: DeviceBuffer, byteOffset = 0, byteLength = buffer.byteLength - byteOffset): Promise<Uint8Array> {
    return this.#view(buffer, byteOffset, byteLength).slice();
  }

  async prepare(launches: readonly WasmLaunch[]): Promise<void> {
    this.#guarded(() => {
      for (const launch of launches) {
        const { module, hasData, find } = this.#load(launch.module);
        find(launch.entry);
        if (launch.tasks && !hasData) this.#pool?.load(module);
      }
    });
    await this.#pool?.started;
  }

  async run(launches: readonly WasmLaunch[]): Promise<void> {
    this.#guarded(() => {
      for (const launch of launches) this.#launch(launch);
    });
  }

  async time(launches: readonly WasmLaunch[], repeats: number): Promise<number> {
    return this.#guarded(() => {
      for (const { module } of launches) this.#load(module);
      const start = performance.now();
      for (let turn = 0; turn < repeats; turn++) for (const launch of launches) this.#launch(launch);
      return performance.now() - start;
    });
  }

  dispose(): void {
    this.#disposed = true;
    this.#pool?.stop();
  }

  #launch({ module: bytes, entry: name, args, tasks }: WasmLaunch): void {
    const { module, hasData, find } = this.#load(bytes);
    const entry = find(name);
    if (tasks === undefined) entry(...args);
    // Static data may be scratch, which threads cannot share.
    else if (this.#pool && tasks > 1 && !hasData) this.#pool.run(module, name, entry, tasks, args);
    else for (let task = 0; task < tasks; task++) entry(...args, task, 0);
  }

  #load(bytes: Uint8Array): Loaded {
    let loaded = this.#modules.get(bytes);
    if (!loaded) {
      loaded = this.#compile(bytes);
      this.#modules.set(bytes, loaded);
    } else if (loaded.hasData && loaded !== this.#resident) {
      // Every module puts its data at the same addresses, and a new instance writes it again.
      loaded.find = instantiate(loaded.module, this.memory, this.#host);
    }
    if (loaded.hasData) this.#resident = loaded;
    return loaded;
  }

  #compile(bytes: Uint8Array): Loaded {
    const adapted = this.#pool ? withSharedMemory(bytes) : bytes;
    const module = new WebAssembly.Module(adapted as BufferSource);
    const { memories, sections } = readWasm(bytes);
    const [needed, reserved] = [(memories[0]?.initial ?? 0) * PAGE_BYTES, this.#reservedPages * PAGE_BYTES];
    if (needed > reserved) {
      const sizes = `${needed} bytes, and ${reserved} are reserved for it`;
      throw new KernelError('limit', `the module's own data takes ${sizes}`);
    }
    const hasData = sections.some(({ id, start }) => id === SECTION_IDS.data && bytes[start] !== 0);
    return { module, hasData, find: instantiate(module, this.memory, this.#host) };
  }

  #guarded<T>(work: () => T): T {
    this.#checkOpen();
    try {
      return work();
    } catch (error) {
      throw asKernelError(error);
    }
  }

  #view(buffer: DeviceBuffer, byteOffset: number, byteLength: number): Uint8Array {
    this.#checkOpen();
    if (!this.#buffers.has(buffer)) throw new UsageError('the buffer belongs to another backend');
    if (buffer.disposed) throw new UsageError('the buffer has been disposed');
    checkWhole('the byte offset', byteOffset, 0, buffer.byteLength);
    checkWhole('the number of bytes', byteLength, 0, buffer.byteLength - byteOffset);
    return new Uint8Array(this.memory.buffer, (buffer as WasmBuffer).address + byteOffset, byteLength);
  }

  #checkOpen(): void {
    if (this.#disposed) throw new UsageError('the wasm backend has been disposed');
  }
}

export function createWasmBackend(options: WasmBackendOptions = {}, startWorker = startWebWorker): WasmBackend {
  return new MemoryBackend(options, startWorker);
}
