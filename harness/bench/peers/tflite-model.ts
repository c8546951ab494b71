// Writes the TFLite model of one product, as a FULLY_CONNECTED with constant weights. Slots are those of schema.fbs.

import type { Shape } from '../../../src/kernel/info.js';

/** The part of the package `flatbuffers` that is used. Tables and vectors are known by their offsets. */
interface Builder {
  prep(alignment: number, bytesToFollow: number): void;
  createByteVector(bytes: Uint8Array): number;
  createString(text: string): number;
  startVector(elementBytes: number, count: number, alignment: number): void;
  addInt32(value: number): void;
  addOffset(offset: number): void;
  endVector(): number;
  startObject(slots: number): void;
  addFieldInt8(slot: number, value: number, usual: number): void;
  addFieldInt32(slot: number, value: number, usual: number): void;
  addFieldOffset(slot: number, offset: number, usual: number): void;
  endObject(): number;
  finish(root: number, identifier: string): void;
  asUint8Array(): Uint8Array;
}

export interface FlatBuffers {
  Builder: new (bytes: number) => Builder;
}

type Field = [kind: 'Int8' | 'Int32' | 'Offset', value: number];

const SCHEMA_VERSION = 3;
const FULLY_CONNECTED = { operator: 9, options: 8 };
const NO_BIAS = -1;
const DATA_ALIGNMENT = 16;
const BYTES_BESIDE_WEIGHTS = 1024;

/** `weights` are n×k. Every tensor is of the schema's default type, which is f32. */
export function fullyConnectedModel({ Builder }: FlatBuffers, { m, n, k }: Shape, weights: Float32Array): Uint8Array {
  const builder = new Builder(weights.byteLength + BYTES_BESIDE_WEIGHTS);
  const vector = (kind: 'Int32' | 'Offset', values: number[]): Field => {
    builder.startVector(4, values.length, 4);
    for (const value of values.toReversed()) builder[`add${kind}`](value);
    return ['Offset', builder.endVector()];
  };
  const integers = (...values: number[]) => vector('Int32', values);
  const tables = (...offsets: number[]) => vector('Offset', offsets);
  const table = (slots: Record<number, Field>) => {
    builder.startObject(Math.max(-1, ...Object.keys(slots).map(Number)) + 1);
    for (const [slot, [kind, value]] of Object.entries(slots)) builder[`addField${kind}`](Number(slot), value, 0);
    return builder.endObject();
  };
  const tensor = (name: string, lengths: number[], buffer = 0) =>
    table({ 0: integers(...lengths), 2: ['Int32', buffer], 3: ['Offset', builder.createString(name)] });

  builder.prep(DATA_ALIGNMENT, weights.byteLength);
  const data = builder.createByteVector(new Uint8Array(weights.buffer, weights.byteOffset, weights.byteLength));
  // The first buffer is the empty one of every tensor that is not constant.
  const buffers = tables(table({}), table({ 0: ['Offset', data] }));
  const tensors = tables(tensor('a', [m, k]), tensor('b', [n, k], 1), tensor('c', [m, n]));
  const [a, b, c] = [0, 1, 2];
  const operator = table({
    1: integers(a, b, NO_BIAS),
    2: integers(c),
    3: ['Int8', FULLY_CONNECTED.options],
    4: ['Offset', table({})],
  });
  const graph = table({ 0: tensors, 1: integers(a), 2: integers(c), 3: tables(operator) });
  const code = table({ 0: ['Int8', FULLY_CONNECTED.operator], 3: ['Int32', FULLY_CONNECTED.operator] });
  builder.finish(table({ 0: ['Int32', SCHEMA_VERSION], 1: tables(code), 2: tables(graph), 4: buffers }), 'TFL3');
  return builder.asUint8Array();
}
