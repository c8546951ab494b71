// jax-js as a peer: a jitted matmul, for which it generates wasm or WGSL.

import { PEER_PACKAGES } from '../../peer-packages.js';
import { hostTime } from '../measure.js';
import { type Peer, withBetterLayout } from './peer.js';

/** Passing an array to a function consumes one reference to it, and `ref` adds one. */
interface JaxArray {
  readonly ref: JaxArray;
  transpose(): JaxArray;
  blockUntilReady(): Promise<unknown>;
  data(): Promise<Float32Array>;
  dispose(): void;
}

type Product = (...arrays: JaxArray[]) => JaxArray;

const CALLS_IN_A_CHAIN = 16;

interface Jax {
  init(device: string): Promise<string[]>;
  jit(product: Product): Product & { dispose(): void };
  numpy: { matmul: Product; array(values: Float32Array, options: { shape: number[]; device: string }): JaxArray };
}

export const jaxJs: Peer = {
  packages: PEER_PACKAGES['jax-js'],
  types: { wasm: ['f32'], wgsl: ['f32'] },
  threaded: false,

  async start({ backend, load }) {
    const device = backend === 'wasm' ? 'wasm' : 'webgpu';
    const { init, jit, numpy } = await load<Jax>('@jax-js/jax');
    if (!(await init(device)).includes(device)) throw new Error(`its ${device} backend did not start`);

    return (operands) =>
      withBetterLayout(operands, async (weights, transposed) => {
        const { a, m, n, k } = operands;
        const right = numpy.array(weights, { shape: transposed ? [n, k] : [k, n], device });
        const lefts = a.map((values) => numpy.array(new Float32Array(values), { shape: [m, k], device }));
        const product = jit((left, stored) => numpy.matmul(left, transposed ? stored.transpose() : stored));
        const outputs: JaxArray[] = [];
        // A result that nothing waits for is never computed, and each wait costs a mapped buffer on WebGPU. Passing
        // the previous result as an unused argument lets one wait start a whole chain of products.
        const chain = (calls: number, left: JaxArray) => {
          let output = product(left.ref, right.ref);
          for (let call = 1; call < calls; call++) output = product(left.ref, right.ref, output);
          return output;
        };
        const longest = backend === 'wasm' ? 1 : CALLS_IN_A_CHAIN;
        return {
          time: (repeats, inputs) =>
            hostTime(async () => {
              for (let done = 0; done < repeats; done += longest) {
                outputs[inputs]?.dispose();
                outputs[inputs] = chain(Math.min(longest, repeats - done), lefts[inputs]);
                await outputs[inputs].blockUntilReady();
              }
            }),
          read: (inputs) => outputs[inputs].ref.data(),
          dispose() {
            for (const owned of [product, right, ...lefts, ...outputs]) owned?.dispose();
          },
        };
      });
  },
};
