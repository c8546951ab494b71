// TensorFlow.js as a peer: XNNPACK on wasm, its own shaders on WebGPU.

import { PEER_PACKAGES } from '../../peer-packages.js';
import { hostTime } from '../measure.js';
import { type Peer, type PeerOperands, type PeerProduct, withBetterLayout } from './peer.js';

interface Tensor {
  data(): Promise<Float32Array>;
  dispose(): void;
}

interface GpuBackend {
  device: GPUDevice;
  commandEncoder: GPUCommandEncoder | null;
  endComputePassEncoder(): void;
  submitQueue(): void;
}

interface Core {
  enableProdMode(): void;
  env(): { set(flag: string, value: boolean): void };
  setBackend(name: string): Promise<boolean>;
  backend(): GpuBackend;
  tensor(values: Float32Array, lengths: number[]): Tensor;
  matMul(a: Tensor, b: Tensor, transposeA: boolean, transposeB: boolean): Tensor;
}

/** Its public way to wait is to download a result, which would be charged to it. */
async function drain(gpu: GpuBackend): Promise<void> {
  gpu.endComputePassEncoder();
  if (gpu.commandEncoder) gpu.submitQueue();
  await gpu.device.queue.onSubmittedWorkDone();
}

export const tfjs: Peer = {
  packages: PEER_PACKAGES.tfjs,
  types: { wasm: ['f32'], wgsl: ['f32'] },
  threaded: false,

  async start({ backend, load }) {
    const name = backend === 'wasm' ? 'wasm' : 'webgpu';
    const tf = await load<Core>('@tensorflow/tfjs-core');
    await load(`@tensorflow/tfjs-backend-${name}`);
    tf.enableProdMode();
    if (backend === 'wgsl') tf.env().set('WEBGPU_CPU_FORWARD', false);

    async function open(operands: PeerOperands, weights: Float32Array, transposed: boolean): Promise<PeerProduct> {
      const { a, m, n, k } = operands;
      const right = tf.tensor(weights, transposed ? [n, k] : [k, n]);
      const lefts = a.map((values) => tf.tensor(new Float32Array(values), [m, k]));
      const outputs: Tensor[] = [];
      return {
        time: (repeats, inputs) =>
          hostTime(async () => {
            for (let call = 0; call < repeats; call++) {
              outputs[inputs]?.dispose();
              outputs[inputs] = tf.matMul(lefts[inputs], right, false, transposed);
            }
            if (backend === 'wgsl') await drain(tf.backend());
          }),
        read: (inputs) => outputs[inputs].data(),
        dispose() {
          for (const tensor of [right, ...lefts, ...outputs]) tensor?.dispose();
        },
      };
    }

    return async (operands) => {
      if (!(await tf.setBackend(name))) throw new Error(`its ${name} backend did not start`);
      // Only untransposed weights reach XNNPACK, which packs them once.
      if (backend === 'wasm') return open(operands, new Float32Array(operands.b), false);
      return withBetterLayout(operands, (weights, transposed) => open(operands, weights, transposed));
    };
  },
};
