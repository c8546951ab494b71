// Records the branches of a user's k loop in a fused wasm kernel.

import type { WasmBackend, WasmLaunch } from '../../../src/backend.js';
import type { SourcePlace } from '../../../src/errors.js';
import { includedPath } from '../../../src/text/includes.js';
import { readWasm } from '../../../src/wasm/binary/module.js';
import type { FusedWasmKernel } from '../../../src/wasm/kernel.js';
import type { Trace } from '../../model/coverage.js';
import { WasmBranches } from '../../sanitize/wasm/branches.js';
import { COLLECT } from '../../sanitize/wasm/recording-code.js';
import { overriding } from '../overriding.js';

/** What a recording module has run on that backend since the last call. */
export async function collectRecord(backend: WasmBackend, module: Uint8Array, bytes: number): Promise<Uint8Array> {
  const buffer = backend.allocate(bytes);
  try {
    await backend.run([{ module, entry: COLLECT, args: [buffer.address] }]);
    return await backend.read(buffer);
  } finally {
    buffer.dispose();
  }
}

/** Gives the backend on which the kernel tells a trace what ran. A shipped kernel has no user's code, and tells nothing. */
export function recorderOf(kernel: FusedWasmKernel, backend: WasmBackend): (trace?: Trace) => WasmBackend {
  const { module, sourceMap, origin } = kernel;
  let made: WasmBranches | undefined;
  return (trace) => {
    if (!trace || !origin || !sourceMap) return backend;
    const source = origin.files.find((file) => file.endsWith('.ts')) ?? origin.manifest;
    const locate = (place: SourcePlace) => ({ ...place, file: includedPath(source, place.file) });
    made ??= new WasmBranches(readWasm(module), { sourceMap, locate });
    const branches = made;
    const swap = (launch: WasmLaunch) => (launch.module === module ? { ...launch, module: branches.module } : launch);
    return overriding(backend, {
      prepare: (launches) => backend.prepare(launches.map(swap)),
      async run(launches) {
        await backend.run(launches.map(swap));
        branches.tell(trace, await collectRecord(backend, branches.module, branches.recordBytes));
      },
    });
  };
}
