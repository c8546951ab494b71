// A direct kernel's module, rewritten to record its branches.

import type { SourcePlace } from '../../../src/errors.js';
import type { WasmBuild } from '../../../src/manifest/direct/kernel.js';
import { includedPath } from '../../../src/text/includes.js';
import { type MappedText, placeOf } from '../../../src/text/mapped-text.js';
import type { WasmModule } from '../../../src/wasm/binary/module.js';
import type { Trace } from '../../model/coverage.js';
import { WasmBranches } from '../../sanitize/wasm/branches.js';
import { COLLECT } from '../../sanitize/wasm/recording-code.js';
import { growTo, type StartedKernel } from './wasm-instance.js';

export interface Recording {
  build: WasmBuild;
  /** What ran since the instance started, or since the last call, goes to the trace if there is one. */
  collect(instance: StartedKernel, trace?: Trace): void;
}

/** `filled` is the source of a build for one shape. Nothing if the module cannot be rewritten. */
export function recordingOf(module: WasmModule, build: WasmBuild, filled?: MappedText): Recording | undefined {
  const { file, sourceMap } = build;
  const locate = (place: SourcePlace): SourcePlace => {
    const path = sourceMap ? includedPath(file, place.file) : place.file;
    // Columns move with the numbers that are filled in, so a branch is named by its place in the template.
    const isFilled = filled && path === includedPath('', file) && file.endsWith('.ts');
    return isFilled ? placeOf(filled, place.line ?? 1, place.column) : { ...place, file: path };
  };
  const branches = new WasmBranches(module, { sourceMap, locate });
  if (!WebAssembly.validate(branches.module as BufferSource)) return undefined;
  return {
    build: { file, module: branches.module },
    collect(instance, trace) {
      growTo(instance, branches.recordBytes);
      const record = new Uint8Array(instance.memory.buffer, 0, branches.recordBytes);
      const own = record.slice();
      instance.call(COLLECT, [0]);
      if (trace) branches.tell(trace, record);
      record.set(own);
    },
  };
}
