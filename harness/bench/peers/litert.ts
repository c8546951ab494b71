// LiteRT.js as a peer: a one-operator model, which it hands to XNNPACK in its build with relaxed SIMD.

import { PEER_PACKAGES } from '../../peer-packages.js';
import { hostTime, type Timer } from '../measure.js';
import { type Peer, transpose } from './peer.js';
import { type FlatBuffers, fullyConnectedModel } from './tflite-model.js';

interface Tensor {
  data(): Promise<Float32Array>;
  delete(): void;
}

interface CompiledModel {
  run(inputs: Tensor[]): Promise<Tensor[]>;
  delete(): void;
}

interface LiteRt {
  loadLiteRt(path: string): Promise<unknown>;
  loadAndCompile(model: Uint8Array, options: { accelerator: 'wasm' }): Promise<CompiledModel>;
  Tensor: new (values: Float32Array, lengths: number[]) => Tensor;
}

const RUNTIME = '@litertjs/core/wasm/litert_wasm_internal.js';

/** It loads only in a browser, so while it does, this process passes for a worker that has run the runtime's script. */
async function loadRuntime(liteRt: LiteRt, ModuleFactory: unknown, log: (line: string) => void): Promise<void> {
  const silent = () => {};
  const globals = {
    self: { ModuleFactory, Module: { print: log, printErr: log } },
    importScripts: silent,
    // It warns that there is no WebGPU.
    console: { ...console, warn: silent },
  };
  const before = Object.keys(globals).map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)] as const);
  Object.assign(globalThis, globals);
  try {
    await liteRt.loadLiteRt(RUNTIME);
  } finally {
    for (const [name, property] of before) {
      if (property) Object.defineProperty(globalThis, name, property);
      else Reflect.deleteProperty(globalThis, name);
    }
  }
}

export const litert: Peer = {
  packages: PEER_PACKAGES.litert,
  types: { wasm: ['f32'], wgsl: [] },
  threaded: false,

  async start({ load }) {
    const liteRt = await load<LiteRt>('@litertjs/core/dist/index.js', { format: 'module' });
    // Only its log tells of a model that it could not prepare, which then runs and leaves C unwritten.
    const errors: string[] = [];
    await loadRuntime(liteRt, await load(RUNTIME, { format: 'commonjs' }), (line) => {
      if (line.startsWith('ERROR')) errors.push(line);
    });
    const flatBuffers = await load<FlatBuffers>('flatbuffers');

    return async (operands) => {
      const { a, b, m, n, k } = operands;
      const bytes = fullyConnectedModel(flatBuffers, operands, transpose(b, k, n));
      errors.length = 0;
      const model = await liteRt.loadAndCompile(bytes, { accelerator: 'wasm' });
      const lefts = a.map((values) => new liteRt.Tensor(new Float32Array(values), [m, k]));
      const outputs: Tensor[] = [];
      const time: Timer = (repeats, inputs) =>
        hostTime(async () => {
          for (let call = 0; call < repeats; call++) {
            outputs[inputs]?.delete();
            [outputs[inputs]] = await model.run([lefts[inputs]]);
            if (errors.length > 0) throw new Error(`it could not run the product: ${errors.splice(0)[0]}`);
          }
        });
      return {
        time,
        read: (inputs) => outputs[inputs].data(),
        dispose() {
          for (const owned of [...outputs, ...lefts, model]) owned?.delete();
        },
      };
    };
  },
};
