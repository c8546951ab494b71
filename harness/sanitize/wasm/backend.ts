// A wasm backend whose launches run through the sanitizer.

import type { DeviceBuffer, WasmBackend, WasmBuffer, WasmLaunch } from '../../../src/backend.js';
import { PAGE_BYTES, readWasm } from '../../../src/wasm/binary/module.js';
import { asKernelError, instantiate } from '../../../src/wasm/instance.js';
import { ownMemory, type Region } from '../../model/regions.js';
import type { Fault, NotChecked } from '../../model/verdict.js';
import { type SanitizedCall, type WasmChecks, WasmSanitizer } from './sanitizer.js';

export interface SanitizedWasmBackend extends WasmBackend {
  /** The checks that `prepare` and `run` apply from now on. `time` applies none. */
  checks: WasmChecks & {
    /** Claims this many threads, and runs their tasks one at a time, the last first. */
    threads?: number;
  };
  /** The checks that were left out, in the modules prepared or run so far. */
  readonly notChecked: NotChecked[];
  /** Narrows a buffer, all of which may otherwise be read and written. Addresses count from its start. */
  declare(buffer: DeviceBuffer, regions: readonly Region[]): void;
  /** The faults of checked runs since the last call. A run stops at its first. */
  takeFaults(): Fault[];
}

/** After each buffer, so that an access which runs off its end does not land in the next. */
const GAP_BYTES = 4096;

interface Variant {
  call: SanitizedCall;
  own: Region;
}

export function sanitizeWasmBackend(
  inner: WasmBackend,
  sourceMapOf?: (module: Uint8Array) => string | undefined,
): SanitizedWasmBackend {
  const buffers = new Map<DeviceBuffer, readonly Region[]>();
  const variants = new WeakMap<Uint8Array, Map<string, Variant>>();
  const faults: Fault[] = [];
  const withGaps = new WeakMap<DeviceBuffer, DeviceBuffer>();
  const wholeOf = (buffer: DeviceBuffer) => withGaps.get(buffer) ?? buffer;

  function variantOf(bytes: Uint8Array): Variant {
    const known = variants.get(bytes) ?? new Map<string, Variant>();
    variants.set(bytes, known);
    const key = `${!!backend.checks.memory}/${backend.checks.relaxed}`;
    let variant = known.get(key);
    if (!variant) {
      const module = readWasm(bytes);
      const sanitizer = new WasmSanitizer(module, { ...backend.checks, sourceMap: sourceMapOf?.(bytes) });
      const unseen = sanitizer.notChecked.filter(({ name }) => !backend.notChecked.some((seen) => seen.name === name));
      backend.notChecked.push(...unseen);
      const call = sanitizer.connect(instantiate(sanitizer.compiled, inner.memory));
      variant = { call, own: ownMemory((module.memories[0]?.initial ?? 0) * PAGE_BYTES) };
      known.set(key, variant);
    }
    return variant;
  }

  function runChecked({ module, entry, args, tasks }: WasmLaunch): boolean {
    const { call, own } = variantOf(module);
    const regions = [...buffers.values(), [own]].flat();
    for (let task = (tasks ?? 1) - 1; task >= 0; task--) {
      const fault = call(entry, tasks === undefined ? args : [...args, task, task % backend.threads], regions);
      if (!fault) continue;
      faults.push(fault);
      return false;
    }
    return true;
  }

  /** The work is done before this returns its promise, so that it keeps its place among writes and reads. */
  async function eachLaunch(launches: readonly WasmLaunch[], work: (launch: WasmLaunch) => unknown): Promise<void> {
    const loads: Promise<void>[] = [];
    try {
      launches.every((launch) => {
        // Modules share the pages for their own data, and the wrapped backend keeps track of whose are there.
        loads.push(inner.prepare([launch]));
        return work(launch);
      });
    } catch (error) {
      throw asKernelError(error);
    } finally {
      await Promise.all(loads);
    }
  }

  const backend: SanitizedWasmBackend = {
    kind: 'wasm',
    memory: inner.memory,
    relaxedSimd: inner.relaxedSimd,
    get threads() {
      return backend.checks.threads ?? inner.threads;
    },
    checks: {},
    notChecked: [],
    get bytesInUse() {
      return inner.bytesInUse;
    },
    allocate(byteLength) {
      const whole = inner.allocate(byteLength + GAP_BYTES);
      const buffer = {
        address: whole.address,
        byteLength,
        get disposed() {
          return whole.disposed;
        },
        dispose() {
          buffers.delete(buffer);
          whole.dispose();
        },
      };
      // NaN in every float type, as scratch may hold when a plan runs again.
      inner.write(whole, 0, new Uint8Array(byteLength).fill(0xff));
      withGaps.set(buffer, whole);
      backend.declare(buffer, [{ name: 'scratch', address: 0, bytes: byteLength, writable: true }]);
      return buffer;
    },
    declare(buffer, regions) {
      const base = (buffer as WasmBuffer).address;
      const placed = regions.map((region) => ({ ...region, address: base + region.address }));
      buffers.set(buffer, placed);
    },
    takeFaults: () => faults.splice(0),
    write: (buffer, byteOffset, bytes) => inner.write(wholeOf(buffer), byteOffset, bytes),
    read: (buffer, byteOffset = 0, byteLength = buffer.byteLength - byteOffset) =>
      inner.read(wholeOf(buffer), byteOffset, byteLength),
    prepare: (launches) => eachLaunch(launches, ({ module }) => variantOf(module)),
    run: (launches) => eachLaunch(launches, runChecked),
    time: (launches, repeats) => inner.time(launches, repeats),
    dispose: () => inner.dispose(),
  };
  return backend;
}
