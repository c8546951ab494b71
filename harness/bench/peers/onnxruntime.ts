// onnxruntime-web as a peer: a one-node model, whose weights it packs when the session starts.

import { PEER_PACKAGES } from '../../peer-packages.js';
import { hostTime } from '../measure.js';
import { matmulModel, ZERO_POINT } from './onnx-model.js';
import type { Peer, PeerOperands, PeerProduct } from './peer.js';

interface Tensor {
  getData(): Promise<ArrayLike<number>>;
}

interface Session {
  run(feeds: { a: Tensor }, fetches?: { c: Tensor }): Promise<{ c: Tensor }>;
  release(): Promise<void>;
}

interface Ort {
  env: { logLevel: string; wasm: { numThreads: number }; webgpu: { device: GPUDevice | Promise<GPUDevice> } };
  InferenceSession: { create(model: Uint8Array, options: object): Promise<Session> };
  Tensor: {
    new (data: Float32Array | Uint8Array, lengths: number[]): Tensor;
    fromGpuBuffer(buffer: GPUBuffer, options: { dataType: 'float32'; dims: number[] }): Tensor;
  };
}

/** Under Node it leaves a global `Worker` behind, which jax-js would take for a browser's. */
async function startSession(ort: Ort, model: Uint8Array, provider: string): Promise<Session> {
  const hadWorker = 'Worker' in globalThis;
  try {
    return await ort.InferenceSession.create(model, { executionProviders: [provider] });
  } finally {
    if (!hadWorker) Reflect.deleteProperty(globalThis, 'Worker');
  }
}

/** It has no tensors that stay in its wasm memory, so each call copies A in and C out. */
async function openOnWasm(ort: Ort, operands: PeerOperands): Promise<PeerProduct> {
  const { a, b, m, k, type } = operands;
  const model = matmulModel(operands, type === 'i8' ? new Int8Array(b) : new Float32Array(b));
  const session = await startSession(ort, model, 'wasm');
  const feeds = a.map((values) => {
    const data = type === 'i8' ? new Uint8Array(values.map((value) => value + ZERO_POINT)) : new Float32Array(values);
    return { a: new ort.Tensor(data, [m, k]) };
  });
  const outputs: Tensor[] = [];
  return {
    time: (repeats, inputs) =>
      hostTime(async () => {
        for (let call = 0; call < repeats; call++) outputs[inputs] = (await session.run(feeds[inputs])).c;
      }),
    read: (inputs) => outputs[inputs].getData(),
    dispose: () => session.release(),
  };
}

async function download(device: GPUDevice, buffer: GPUBuffer, count: number): Promise<Float32Array> {
  const staging = device.createBuffer({ size: buffer.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const values = new Float32Array(staging.getMappedRange()).slice(0, count);
  staging.destroy();
  return values;
}

async function openOnWebGpu(ort: Ort, operands: PeerOperands): Promise<PeerProduct> {
  const { a, b, m, n, k } = operands;
  const model = matmulModel(operands, new Float32Array(b));
  const session = await startSession(ort, model, 'webgpu');
  const device = await ort.env.webgpu.device;
  const matrix = (dims: [number, number]) => {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const buffer = device.createBuffer({ size: 16 * Math.ceil((dims[0] * dims[1]) / 4), usage });
    return { buffer, tensor: ort.Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims }) };
  };
  const sets = a.map((values) => {
    const left = matrix([m, k]);
    device.queue.writeBuffer(left.buffer, 0, new Float32Array(values));
    return { left, output: matrix([m, n]) };
  });
  return {
    time: (repeats, inputs) =>
      hostTime(async () => {
        const { left, output } = sets[inputs];
        for (let call = 0; call < repeats; call++) await session.run({ a: left.tensor }, { c: output.tensor });
        await device.queue.onSubmittedWorkDone();
      }),
    read: (inputs) => download(device, sets[inputs].output.buffer, m * n),
    dispose() {
      for (const { buffer } of sets.flatMap(({ left, output }) => [left, output])) buffer.destroy();
      return session.release();
    },
  };
}

export const onnxruntime: Peer = {
  packages: PEER_PACKAGES['onnxruntime-web'],
  types: { wasm: ['f32', 'i8'], wgsl: ['f32'] },
  threaded: true,

  async start({ backend, threads, load }) {
    // Its thread count is fixed when it starts, so each count has its own instance.
    const file = backend === 'wasm' ? 'ort.node.min.js' : 'ort.min.mjs';
    const ort = await load<Ort>(`onnxruntime-web/dist/${file}`, { fresh: true });
    ort.env.logLevel = 'error';
    ort.env.wasm.numThreads = threads;
    if (backend === 'wasm') return (operands) => openOnWasm(ort, operands);
    return (operands) => openOnWebGpu(ort, operands);
  },
};
