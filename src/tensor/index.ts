// The public API of tensors.

export { decode, encode, roundTo } from './codec.js';
export { Descriptor } from './descriptor.js';
export { Tensor } from './device-tensor.js';
export type { ElementType } from './element-type.js';
export type { HostTensor, TensorData } from './host-tensor.js';
export { type Input, type InputBuilder, input } from './input.js';
export type { Nested } from './lengths.js';
export { fromMatMulNBits, type MatMulNBits } from './matmul-nbits.js';
export type { DeviceQuantizedTensor, QuantizationScheme, QuantizedTensor, QuantizedType } from './quantize.js';
