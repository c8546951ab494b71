// Only compiled, never run: each line must be accepted, or refused where marked.

import type { Backend } from '#src/backend.js';
import { compile, type GraphNode, graph } from '#src/graph/index.js';
import { type ElementType, type Input, input, type QuantizedTensor, type Tensor } from '#src/tensor/index.js';

declare const backend: Backend;
declare const unknownRank: number[];

const batch = graph.input('x', 'f16', [5, 2, 3]);
const weights = graph.ones('f16', [3, 4]);
const bias = graph.rand('f16', [4]);
const layer = batch.matmul(weights).add(bias).max(0);

layer satisfies GraphNode<'f16', 3>;
bias.add(layer) satisfies GraphNode<'f16', 3>;
batch.axpby(weights, bias, { productScale: 2 }) satisfies GraphNode<'f16', 3>;
graph.ones('f16', unknownRank).matmul(weights) satisfies GraphNode<'f16'>;
// @ts-expect-error: the rank is 3
layer satisfies GraphNode<'f16', 2>;
// @ts-expect-error: the type is f16
layer satisfies GraphNode<'f32', 3>;
// @ts-expect-error: types do not mix
layer.add(graph.ones('f32', [4]));
// @ts-expect-error: nor in a product
batch.matmul(graph.ones('i32', [3, 4]));
// @ts-expect-error: a vector on the right
batch.matmul(bias);
// @ts-expect-error: a vector on the left
bias.matmul(weights);
// @ts-expect-error: graphs have no f64
graph.ones('f64', [2]);

const results = await (await compile(backend, { layer, count: graph.ones('i32', []) })).run();
results.layer.nested() satisfies number[][][];
results.count.nested() satisfies number;
results.count.values satisfies Int32Array;
// @ts-expect-error: three levels, not two
results.layer.nested() satisfies number[][];
(await (await compile(backend, [layer, bias])).run())[1].nested() satisfies number[];
(await (await compile(backend, bias)).run({})).nested() satisfies number[];

const tensor = input([2, 3]).type('i8').columnMajor().arange().device(backend);
tensor.transpose() satisfies Tensor<'i8', 2>;
(await compile(backend, bias)).run({ tensor, host: await tensor.read(), nested: [[1], [2]] });
// @ts-expect-error: the rank is 2
tensor satisfies Tensor<'i8', 3>;
input([4]).arange() satisfies Input<ElementType, number>;
input([4]).arange().quantize({ type: 'i8' }) satisfies QuantizedTensor;
