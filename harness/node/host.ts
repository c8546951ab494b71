// The backends and the compiler that subjects use in Node.

import { createBackend } from '../../src/node/index.js';
import type { Host } from '../model/subject.js';

export const nodeHost: Host = {
  openBackend: createBackend,
  hostRuntime: async () => (await import('./host-runtime.js')).hostRuntime,
  compileWasm: async (source) => (await import('../../src/node/wasm-source.js')).compileWasmText(source),
};
