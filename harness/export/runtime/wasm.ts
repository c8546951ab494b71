// The run-time code of a wasm export: one instance on one thread, around the library's lowering and packing.
// The build bundles this file, and every byte of it is in each export.

import {
  bufferOf,
  type DeviceBuffer,
  type WasmBackend,
  type WasmBuffer,
  type WasmLaunch,
} from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import { Allocator } from '../../../src/wasm/allocator.js';
import { PAGE_BYTES } from '../../../src/wasm/binary/module.js';
import { hasRelaxedSimd } from '../../../src/wasm/features.js';
import type { FusedWasmKernel } from '../../../src/wasm/kernel.js';
import { lowerWasm } from '../../../src/wasm/lower.js';
import { packMatrix } from '../../../src/wasm/sides.js';
import { type Arguments, checkWhole, classOf, shown } from './arguments.js';
import { matmulOf, productsOn, resultOf } from './products.js';
import type { ExportSpec } from './spec.js';

type Spec = ExportSpec<FusedWasmKernel>;
type Source = URL | string | BufferSource | WebAssembly.Module;

const MOST_PAGES = 65536;

/** Node's process, reached with no import, which a browser's bundler would refuse. */
interface NodeProcess {
  versions?: { node?: string };
  execArgv?: string[];
  getBuiltinModule?(name: 'fs'): { readFileSync(path: URL): BufferSource };
}
const node = (globalThis as { process?: NodeProcess }).process;

function checkEngine({ name, kernel, relaxedDot }: Spec): void {
  const isNode20 = node?.versions?.node?.startsWith('20.');
  // Node 20's baseline compiler gets the relaxed dot product wrong.
  const miscompiles = relaxedDot && isNode20 && !node?.execArgv?.includes('--no-liftoff');
  if (!kernel.features.includes('relaxed-simd') || (hasRelaxedSimd() && !miscompiles)) return;
  const flags = `start Node with --experimental-wasm-relaxed-simd${relaxedDot ? ' --no-liftoff' : ''}`;
  throw new UnavailableError(
    `${name} needs relaxed SIMD, which this engine lacks. Use a kernel without it, or ${isNode20 ? flags : 'a newer engine'}.`,
  );
}

async function compile(source: Source): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL) && typeof source !== 'string') return WebAssembly.compile(source as BufferSource);
  if (node?.getBuiltinModule && String(source).startsWith('file:'))
    return compile(node.getBuiltinModule('fs').readFileSync(new URL(source)));
  const response = await fetch(source);
  if (!response.ok) throw new UnavailableError(`Cannot load ${source}: the status is ${response.status}.`);
  return compile(await response.arrayBuffer());
}

/** A user's k loop may call `trace`, which does nothing here, and `abort`. Other imports are never called. */
function importsOf(module: WebAssembly.Module, memory: WebAssembly.Memory): WebAssembly.Imports {
  const imports: WebAssembly.Imports = { env: { memory } };
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    imports[from] ??= {};
    imports[from][name] ??= (_message: number, _file: number, line: number) => {
      if (name !== 'trace') throw new WebAssembly.RuntimeError(`The kernel called ${name} at line ${line}.`);
    };
  }
  return imports;
}

async function open(spec: Spec, source: Source) {
  checkEngine(spec);
  const module = await compile(source);
  // The first page is left to the module's own data.
  const memory = new WebAssembly.Memory({ initial: 1, maximum: MOST_PAGES });
  const { exports } = await WebAssembly.instantiate(module, importsOf(module, memory));
  const allocator = new Allocator(memory, PAGE_BYTES, MOST_PAGES * PAGE_BYTES);
  // Growing the memory empties every view of it, so none is kept.
  const bytesOf = (buffer: DeviceBuffer) =>
    new Uint8Array(memory.buffer, (buffer as WasmBuffer).address, buffer.byteLength);
  let bytesInUse = 0;

  const parts: Partial<WasmBackend> = {
    threads: 1,
    memory,
    allocate(byteLength) {
      const address = allocator.allocate(byteLength);
      bytesInUse += byteLength;
      return bufferOf({ address, byteLength }, () => {
        bytesInUse -= byteLength;
        allocator.release(address, byteLength);
      });
    },
    write: (buffer, byteOffset, bytes) => bytesOf(buffer).set(bytes, byteOffset),
    // It has finished, or thrown, by the time that it returns.
    run(launches: readonly WasmLaunch[]) {
      for (const { entry, args, tasks } of launches) {
        const call = exports[entry] as CallableFunction;
        for (let task = 0; task < (tasks ?? 1); task++) call(...args, task, 0);
      }
      return Promise.resolve();
    },
  };
  const backend = parts as WasmBackend;
  const buffers = new WeakMap<object, { buffer: DeviceBuffer; array: string }>();
  const products = productsOn(spec, {
    backend,
    bufferOf(value, name, { array }) {
      const own = buffers.get(value as object);
      if (own?.buffer.disposed) throw new UsageError(`The buffer ${name} has been disposed.`);
      if (own && own.array !== array) throw new UsageError(`${name} must hold ${array}, but holds ${own.array}.`);
      return own?.buffer;
    },
    pack: (b) => packMatrix(backend, spec.kernel, b),
    lower: (program) => lowerWasm(backend, spec.kernel, [program]),
  });

  /** The call itself may grow the memory, and so empty an argument that is a view of it. */
  function withoutViews(given: Arguments): Arguments {
    const views = Object.entries(given ?? {}).filter(([, value]) => (value as Uint8Array)?.buffer === memory.buffer);
    const copies = views.map(([name, view]) => [name, (view as Uint8Array).slice()]);
    return copies.length > 0 ? { ...given, ...Object.fromEntries(copies) } : given;
  }

  return {
    get bytesInUse() {
      return bytesInUse;
    },
    pack: (given: Arguments) => products.pack(withoutViews(given)),
    run(given: Arguments) {
      const { lowered, c, dispose } = products.lower(withoutViews(given), false);
      try {
        lowered.run();
        return resultOf(spec, bytesOf(c).slice());
      } finally {
        dispose();
      }
    },
    prepare(given: Arguments) {
      const { lowered, checkLive, dispose } = products.lower(withoutViews(given), true);
      const run = () => {
        checkLive();
        lowered.run();
      };
      return { run, dispose };
    },
    allocate(View: Float32ArrayConstructor, length: number) {
      if (!View?.BYTES_PER_ELEMENT)
        throw new UsageError(`allocate takes a typed array's class, but got ${shown(View)}.`);
      const buffer = backend.allocate(checkWhole('length', length) * View.BYTES_PER_ELEMENT);
      const own = {
        get array() {
          if (buffer.disposed) throw new UsageError('The buffer has been disposed.');
          return new View(memory.buffer, buffer.address, length);
        },
        dispose: buffer.dispose,
      };
      buffers.set(own, { buffer, array: classOf(own.array) });
      return own;
    },
  };
}

/** `beside` gives the address of the module's own `.wasm`. */
export function exportsOf(spec: Spec, beside: () => URL) {
  const load = (source: Source = beside()) => open(spec, source);
  let shared: ReturnType<typeof load> | undefined;
  const matmul = matmulOf(spec, () => {
    shared ??= load().catch((error) => {
      shared = undefined;
      throw error;
    });
    return shared;
  });
  return { load, matmul };
}
