// The backends and the compiler that subjects use in Node.

import { createBackend } from '../../src/node/index.js';
import type { Host } from '../model/subject.js';

export const nodeHost: Host = {
  openBackend: createBackend,
  compileWasm: async (source) => (await import('../../src/node/wasm-source.js')).compileWasmText(source),
};
