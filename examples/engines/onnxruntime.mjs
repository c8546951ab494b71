// onnxruntime-web on WebGPU.

import * as ort from 'onnxruntime-web/all';

// A model of one MatMul that takes any sizes, as protobuf. The field numbers are those of onnx.proto.
const field = (number, ...parts) => [(number << 3) | 2, parts.flat().length, ...parts.flat()];
const text = (number, value) => field(number, [...new TextEncoder().encode(value)]);
const floats = (number, name) => field(number, text(1, name), field(2, field(1, [8, 1])));
const node = field(1, text(1, 'a'), text(1, 'b'), text(2, 'c'), text(4, 'MatMul'));
const graph = field(7, node, text(2, 'product'), floats(11, 'a'), floats(11, 'b'), floats(12, 'c'));
const model = Uint8Array.of(8, 8, ...graph, ...field(8, [16, 13]));

ort.env.wasm.numThreads = 1;
let session;

export async function matmul({ m, n, k, a, b }) {
  session ??= await ort.InferenceSession.create(model, { executionProviders: ['webgpu'] });
  const { c } = await session.run({ a: new ort.Tensor(a, [m, k]), b: new ort.Tensor(b, [k, n]) });
  return c.data;
}
