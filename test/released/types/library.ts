// Only compiled, never run: every type and signature of `tilecheck` that Node and a browser share.

import * as t from 'tilecheck';

const options: t.BackendOptions = { threads: 2, relaxedSimd: false, features: ['shader-f16'], limits: { x: 1 } };
const wasm: t.WasmBackend = await t.createBackend('wasm', options);
const wgsl: t.WgslBackend = await t.createBackend('wgsl');
declare const kind: t.BackendKind;
['wasm', 'wgsl'] satisfies t.BackendKind[];
const backend: t.Backend = await t.createBackend(kind);
wasm satisfies { kind: 'wasm'; memory: WebAssembly.Memory; relaxedSimd: boolean; threads: number };
wgsl satisfies { kind: 'wgsl'; adapter: t.AdapterInfo; features: ReadonlySet<string>; limits: Record<string, number> };
wgsl.adapter satisfies { vendor: string; architecture: string; description: string; software: boolean };
wgsl.adapter.subgroupSizes satisfies readonly [number, number] | undefined;
wgsl.adapter.subgroupMatrices satisfies readonly string[] | undefined;
const buffer = wasm.allocate(16);
buffer satisfies { address: number; byteLength: number; disposed: boolean; dispose(): void };
backend.write(buffer, 0, await backend.read(buffer, 0, 4));
backend.bytesInUse satisfies number;
const call = { module: new Uint8Array(), entry: 'f', args: [1, 2n], tasks: 2 };
await Promise.all([wasm.prepare([call]), wasm.run([call])]);
(await wasm.time([call], 1)) satisfies number;
const bindings = [{ group: 0, binding: 0, buffer: wgsl.allocate(4), byteOffset: 0, byteLength: 4 }];
await wgsl.run([{ source: '', entry: 'main', constants: { x: 1 }, bindings, grid: [1, 1, 1] }]);
backend.dispose();

[new t.UsageError('why'), new t.UnavailableError('why')] satisfies Error[];
const error = new t.KernelError('compile', 'why', [{ file: 'f', line: 1, column: 1, frame: '' }]);
[error, new t.KernelError('limit', 'why'), new t.KernelError('trap', 'why')] satisfies Error[];
[error.kind, error.places[0].file] satisfies string[];

['f64', 'f32', 'f16', 'bf16', 'e4m3', 'e5m2', 'e2m1'] satisfies t.ElementType[];
['i32', 'i16', 'i8', 'u8', 'i4', 'q4_0', 'q8_0'] satisfies t.ElementType[];
t.decode('f16', t.encode('f16', [t.roundTo('f16', 0.1)]), 1) satisfies Float64Array;

const descriptor: t.Descriptor<'f32', 2> = t.Descriptor.packedRight('f32', [2, 3]);
[t.Descriptor.packedLeft('i8', [2]), t.Descriptor.columnMajor('i8', [2, 3])] satisfies t.Descriptor<'i8'>[];
new t.Descriptor('f32', [2], [1]) satisfies { type: 'f32'; lengths: readonly number[]; strides: readonly number[] };
descriptor satisfies { rank: 2; elementCount: number; elementSpace: number; spaceInBytes: number };
descriptor.permute([1, 0]).transpose().broadcastTo([4, 2, 3]) satisfies t.Descriptor<'f32', 3>;
descriptor.spaceDescriptor().offsetOf([0]) satisfies number;

const builder: t.InputBuilder<'f32', 2> = t.input([2, 3]).rowMajor().columnMajor().strides([3, 1]);
const data: t.TensorData[] = [1, [1], [[1]], new Float32Array(6), builder.zeros().host()];
[builder.fill(1), builder.eye(), builder.arange(), builder.arange(2), builder.linspace(0, 1)] satisfies t.Input<
  'f32',
  2
>[];
[builder.uniform(1), builder.uniform(1, 0, 1), builder.bernoulli(1), builder.bernoulli(1, 0.5)] satisfies t.Input<
  'f32',
  2
>[];
[builder.normal(1), builder.normal(1, 0, 1), builder.custom(data[0])] satisfies t.Input<'f32', 2>[];
builder.type('i8').zeros().descriptor satisfies t.Descriptor<'i8', 2>;
builder.zeros().both(backend) satisfies { device: t.Tensor<'f32', 2>; host: t.HostTensor<'f32', 2> };

const tensor: t.Tensor<'f32', 2> = builder.zeros().device(backend);
[
  t.Tensor.allocate(backend, descriptor),
  t.Tensor.allocate(backend, descriptor, await tensor.readBytes()),
] satisfies t.Tensor[];
[
  new t.Tensor(backend, descriptor, buffer),
  new t.Tensor(tensor.backend, tensor.descriptor, tensor.buffer, tensor.byteOffset),
] satisfies t.Tensor[];
tensor satisfies { type: 'f32'; lengths: readonly number[]; dispose(): void };
tensor.transpose().permute([1, 0]).slice(0, 0, 1).broadcastTo([1, 2, 3]) satisfies t.Tensor<'f32', 3>;
tensor.select(0, 1).write(data[0]);
await Promise.all([t.fill(tensor, 1), t.eye(tensor), t.arange(tensor), t.arange(tensor, { start: 1, step: 2 })]);
const host: t.HostTensor<'f32', 2> = await tensor.read();
host satisfies { type: 'f32'; lengths: readonly number[]; values: Float32Array };
[host.at(0, 1), host.toF32(), host.toBooleans()] satisfies [number, Float32Array, boolean[]];
const nested: t.Nested<2> = host.nested();
nested satisfies number[][];

['i8', 'i4', 'e4m3', 'e5m2', 'e2m1'] satisfies t.QuantizedType[];
['native', 'packed-native', 'packed-u32'] satisfies t.QuantizationScheme['store'][];
const quantized: t.QuantizedTensor<2> = builder.zeros().quantize({ type: 'i4', block: [1, 3], store: 'native' });
quantized satisfies { original: t.HostTensor; scheme: t.QuantizationScheme; lengths: readonly number[] };
quantized satisfies { scales: t.HostTensor<'f32', 2>; quants: t.HostTensor; storageType: t.ElementType | 'u32' };
quantized satisfies { packingFactor: number; storageLengths: readonly number[] };
[quantized.dequantize(), quantized.bytes()] satisfies [t.HostTensor<'f32', 2>, Uint8Array];
const onDevice: t.DeviceQuantizedTensor<2> = quantized.device(backend);
onDevice satisfies { data: t.Tensor; scales: t.Tensor<'f32', 2>; host: t.QuantizedTensor<2>; dispose(): void };

const tile: t.Tile = { mr: 1, nr: 1, kr: 1 };
const types: t.KernelTypes = { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' };
const shape: t.Shape = { m: 1, n: 1, k: 1 };
({ name: 'x', abi: 'direct', backend: kind, tile, types, features: [] }) satisfies t.KernelInfo;
const kernel: t.KernelInfo = t.shippedKernels()[0];
kernel satisfies {
  name: string;
  abi: 'fused' | 'direct';
  tile: t.Tile;
  types: t.KernelTypes;
  features: readonly string[];
};
kernel.origin satisfies { manifest: string; files: readonly string[] } | undefined;

const choice: t.KernelChoice = { kernel };
const packing: t.PackOptions = { kernel: 'wasm_f32_4x8', m: shape.m };
const packed: t.PackedMatrix = await t.packB(backend, tensor, packing);
packed satisfies { packedFor: string; type: t.ElementType; k: number; n: number; dispose(): void };
declare const binary: 'add' | 'mul' | 'min' | 'max' | 'sub' | 'rsub' | 'requantize';
declare const bare: 'gelu' | 'silu' | 'sigmoid' | 'tanh' | 'clear';
declare const policy: 'zero' | 'away' | 'minus-inf' | 'plus-inf' | 'even' | 'odd';
policy satisfies t.RoundingPolicy;
const ops: t.Op[] = [
  { op: 'matmul', a: tensor, b: tensor },
  { op: 'matmul', a: tensor, b: await t.packB(backend, tensor) },
  { op: `scalar-${binary}`, x: 1 },
  { op: `row-${binary}`, x: tensor },
  { op: `col-${binary}`, x: tensor },
  { op: 'leaky-relu', x: 1 },
  { op: bare },
  { op: 'add-outer', rows: tensor, cols: tensor },
  { op: 'add-unicast', d: tensor },
  { op: 'add-unicast', d: tensor, scale: 2 },
  { op: 'q-scale', mult: 1, shift: 1, policy },
  { op: 'shift-right', shift: 1, policy },
  { op: 'shift-left', shift: 1 },
  { op: 'load-tile', tile: tensor },
  { op: 'store', c: tensor },
];
ops[0].op satisfies t.OpName;
const program: t.Program = { m: 2, n: 3, ops };
await Promise.all([t.runOps(backend, program), t.runOps(backend, program, choice), t.lowerProgram(backend, program)]);
const plan: t.Plan = await t.lowerProgram(backend, program, choice);
plan satisfies {
  prepare(): Promise<void>;
  run(): Promise<void>;
  time(repeats: number): Promise<number>;
  dispose(): void;
};

['f32', 'i32', 'f16', 'bf16'] satisfies t.GraphType[];
const x: t.GraphNode<'f32', 2> = t.graph.input('x', 'f32', [2, 2]);
[t.graph.fill('f16', [2], 1), t.graph.ones('f16', [2]), t.graph.arange('f16', [2], 0, 1)] satisfies t.GraphNode<
  'f16',
  1
>[];
[
  t.graph.rand('f32', [2]),
  t.graph.rand('f32', [2], 1),
  t.graph.randn('f32', [2]),
  t.graph.randn('f32', [2], 0, 1, 7),
] satisfies t.GraphNode[];
const scales: t.AxpbyScales = { productScale: 1, existingScale: 2 };
x.add(x).sub(1).mul(x).div(2).min(x).max(0).neg().sqrt().matmul(x).axpby(x, x).axpby(x, x, scales) satisfies typeof x;
x satisfies { type: 'f32'; lengths: readonly number[]; operands: readonly t.GraphNode[]; definition: { op: string } };
[x, [x], { x }] satisfies t.GraphOutputs[];
const compileOptions: t.CompileOptions = { fuse: false, kernel };
const compiled: t.CompiledGraph<{ x: typeof x }> = await t.compile(backend, { x }, compileOptions);
const inputs: t.GraphInputs = { x: tensor, y: data[0] };
const results: t.GraphResults<{ x: typeof x }> = await compiled.run(inputs);
results.x.nested() satisfies number[][];
(await (await t.compile(backend, [x])).run())[0] satisfies t.HostTensor<'f32', 2>;
[compiled.plan, await compiled.time(), await compiled.time(3)] satisfies [string, number, number];
compiled.dispose();
