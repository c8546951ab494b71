// Finds which stretches of a fused wasm module a case runs.

import type { WasmModule } from '../../src/wasm/binary/module.js';
import { RecordingEditor } from '../sanitize/wasm/recording-code.js';
import { stretchesOf } from '../sanitize/wasm/stretches.js';

export interface TracedModule {
  /** Its record has a byte for each stretch of straight code, which is 1 if that has run. */
  bytes: Uint8Array;
  /** Where each stretch starts in the original, ascending. */
  starts: number[];
}

export function traced(module: WasmModule): TracedModule {
  const editor = new RecordingEditor(module);
  const starts: number[] = [];
  for (const owner of module.functions) {
    for (const stretch of stretchesOf(module, owner).filter(({ instructions }) => instructions.length > 0))
      starts[editor.flag(owner, stretch)] = stretch.start;
  }
  return { bytes: editor.finish(), starts };
}
