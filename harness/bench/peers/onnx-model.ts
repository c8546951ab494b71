// Writes the ONNX model of one product, C = A·B, with B as a constant. Field numbers are those of onnx.proto.

import type { Shape } from '../../../src/kernel/info.js';

/** A message as a list of pieces, so that the weights are copied only once. */
type Message = Uint8Array[];

const DATA_TYPES = { f32: 1, u8: 2, i8: 3, i32: 6 } as const;
type DataType = keyof typeof DATA_TYPES;

/** ONNX Runtime's SIMD kernel wants an unsigned A, so a signed one is stored with this added. */
export const ZERO_POINT = 128;

const sizeOf = (message: Message) => message.reduce((sum, piece) => sum + piece.length, 0);

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

const integer = (field: number, value: number): Message => [Uint8Array.of(field << 3, ...varint(value))];

function nested(field: number, ...parts: Message[]): Message {
  const content = parts.flat();
  return [Uint8Array.of((field << 3) | 2, ...varint(sizeOf(content))), ...content];
}

const text = (field: number, value: string) => nested(field, [new TextEncoder().encode(value)]);

function valueInfo(field: number, name: string, type: DataType, lengths: number[]): Message {
  const shape = nested(2, ...lengths.map((length) => nested(1, integer(1, length))));
  return nested(field, text(1, name), nested(2, nested(1, integer(1, DATA_TYPES[type]), shape)));
}

function initializer(name: string, type: DataType, lengths: number[], data: ArrayBufferView): Message {
  const raw = nested(9, [new Uint8Array(data.buffer, data.byteOffset, data.byteLength)]);
  return nested(5, ...lengths.map((length) => integer(1, length)), integer(2, DATA_TYPES[type]), text(8, name), raw);
}

const node = (op: string, inputs: string[]) =>
  nested(1, ...inputs.map((name) => text(1, name)), text(2, 'c'), text(4, op));

/** Its input is `a` and its output `c`. Integer weights make it a MatMulInteger. */
export function matmulModel({ m, n, k }: Shape, weights: Float32Array | Int8Array): Uint8Array {
  const quantized = weights instanceof Int8Array;
  const graph = nested(
    7,
    quantized ? node('MatMulInteger', ['a', 'b', 'zero']) : node('MatMul', ['a', 'b']),
    text(2, 'product'),
    initializer('b', quantized ? 'i8' : 'f32', [k, n], weights),
    quantized ? initializer('zero', 'u8', [], Uint8Array.of(ZERO_POINT)) : [],
    valueInfo(11, 'a', quantized ? 'u8' : 'f32', [m, k]),
    valueInfo(12, 'c', quantized ? 'i32' : 'f32', [m, n]),
  );
  const irVersion = integer(1, 8);
  const opset = nested(8, integer(2, 13));
  const pieces = [irVersion, graph, opset].flat();
  const bytes = new Uint8Array(sizeOf(pieces));
  let offset = 0;
  for (const piece of pieces) {
    bytes.set(piece, offset);
    offset += piece.length;
  }
  return bytes;
}
