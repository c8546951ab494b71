// The backends and the compiler that subjects use in Node.

import type { Host } from '../model/subject.js';

export const nodeHost: Host = {
  // A direct wasm kernel needs no backend, and loading them all is a good part of its quick check.
  openBackend: (async (...request: Parameters<Host['openBackend']>) =>
    (await import('../../src/node/index.js')).createBackend(...request)) as Host['openBackend'],
  hostRuntime: async () => (await import('./host-runtime.js')).hostRuntime,
  compileWasm: async (source) => (await import('../../src/node/wasm-source.js')).compileWasmText(source),
};
