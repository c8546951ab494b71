// TensorFlow.js on WebGPU.

import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';

// Otherwise small products stay on the processor.
tf.env().set('WEBGPU_CPU_FORWARD', false);

export async function matmul({ m, n, k, a, b }) {
  await tf.ready();
  const c = tf.tidy(() => tf.matMul(tf.tensor(a, [m, k]), tf.tensor(b, [k, n])));
  return c.data().finally(() => c.dispose());
}
