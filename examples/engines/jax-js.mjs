// jax-js on WebGPU.

import { init, numpy } from '@jax-js/jax';

const device = 'webgpu';

export async function matmul({ m, n, k, a, b }) {
  await init(device);
  return numpy.matmul(numpy.array(a, { shape: [m, k], device }), numpy.array(b, { shape: [k, n], device })).data();
}
