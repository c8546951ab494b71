// A backend holds buffers and runs launches. It knows nothing of matrices.

export type BackendKind = 'wasm' | 'wgsl';

export interface DeviceBuffer {
  readonly byteLength: number;
  readonly disposed: boolean;
  dispose(): void;
}

/** A buffer with these fields, whose first `dispose` calls `release`. */
export function bufferOf<Fields extends { byteLength: number }>(fields: Fields, release = () => {}) {
  const dispose = () => {
    if (!buffer.disposed) release();
    buffer.disposed = true;
  };
  // Node 20 is several times slower to add fields after a spread, and every product makes a dozen buffers.
  const buffer = { disposed: false, dispose, ...fields };
  return buffer;
}

export interface WasmBuffer extends DeviceBuffer {
  readonly address: number;
}

export interface WasmLaunch {
  /** Compiled once for each distinct array. */
  module: Uint8Array;
  entry: string;
  args: readonly (number | bigint)[];
  /**
   * If given, the entry is called this many times, in any order and perhaps at once, with two more arguments: the
   * task's index, and that of the thread which runs it, below the backend's `threads`.
   */
  tasks?: number;
}

export interface WgslBinding {
  group: number;
  binding: number;
  buffer: DeviceBuffer;
  byteOffset: number;
  byteLength: number;
}

export interface WgslLaunch {
  source: string;
  entry: string;
  constants?: Readonly<Record<string, number>>;
  bindings: readonly WgslBinding[];
  grid: readonly [number, number, number];
}

/** Writes, runs and reads take effect in the order of the calls, awaited or not. */
export interface BackendOf<Launch, Buffer extends DeviceBuffer> {
  /** Bytes in buffers that have not been disposed. */
  readonly bytesInUse: number;
  /** A zeroed buffer. */
  allocate(byteLength: number): Buffer;
  write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void;
  /** A copy, by default of the whole buffer. */
  read(buffer: DeviceBuffer, byteOffset?: number, byteLength?: number): Promise<Uint8Array>;
  /** Compiles without running, so that a caller can keep compilation out of a timeout. */
  prepare(launches: readonly Launch[]): Promise<void>;
  /** Rejects with a KernelError if a launch does not compile or stops abnormally. */
  run(launches: readonly Launch[]): Promise<void>;
  /** Milliseconds that `repeats` runs take together, on the device's own clock where it has one. */
  time(launches: readonly Launch[], repeats: number): Promise<number>;
  dispose(): void;
}

export interface WasmBackend extends BackendOf<WasmLaunch, WasmBuffer> {
  readonly kind: 'wasm';
  readonly memory: WebAssembly.Memory;
  readonly relaxedSimd: boolean;
  readonly threads: number;
}

export interface AdapterInfo {
  vendor: string;
  architecture: string;
  description: string;
  software: boolean;
  /** The least and the greatest. */
  subgroupSizes?: readonly [number, number];
  /** Each as `f16:f32:16x16x16`: operand type, result type, m×n×k. */
  subgroupMatrices?: readonly string[];
}

export interface WgslBackend extends BackendOf<WgslLaunch, DeviceBuffer> {
  readonly kind: 'wgsl';
  readonly adapter: AdapterInfo;
  readonly features: ReadonlySet<string>;
  /** The device's WebGPU limits, by their names in the specification. */
  readonly limits: Readonly<Record<string, number>>;
}

export type Backend = WasmBackend | WgslBackend;

/** Launches bound to their backend, with the temporary buffers that they need. It may run many times. */
export interface Plan {
  prepare(): Promise<void>;
  run(): Promise<void>;
  time(repeats: number): Promise<number>;
  dispose(): void;
}

export function planOf<Launch>(
  backend: BackendOf<Launch, DeviceBuffer>,
  launches: readonly Launch[],
  temporaries: readonly DeviceBuffer[] = [],
): Plan {
  return {
    prepare: () => backend.prepare(launches),
    run: () => backend.run(launches),
    time: (repeats) => backend.time(launches, repeats),
    dispose() {
      for (const buffer of temporaries) buffer.dispose();
    },
  };
}

export const runOnce = (plan: Plan): Promise<void> => plan.run().finally(() => plan.dispose());
