// Symmetric quantization, with one scale for a tensor or for each block, and its storage forms.

import type { Backend } from '../backend.js';
import { UsageError } from '../errors.js';
import { ceilDiv, roundUp } from '../integers.js';
import { decode, encode } from './codec.js';
import { Descriptor } from './descriptor.js';
import { Tensor } from './device-tensor.js';
import { checkElementType, ELEMENT_TYPES, type ElementType } from './element-type.js';
import { HostTensor } from './host-tensor.js';
import { checkedExtent, countOf, listed } from './lengths.js';

/** What a block's greatest magnitude becomes. Integers leave their least value unused, to stay symmetric. */
const GREATEST = { i8: 127, i4: 7, e4m3: 448, e5m2: 57344, e2m1: 6 } as const;
const STORES = ['native', 'packed-native', 'packed-u32'] as const;
/** WGSL may flush a smaller scale to zero. */
const LEAST_NORMAL_F32 = 2 ** -126;
/** Far enough below the greatest f32 that a scale which rounds up still dequantizes to a finite value. */
const MOST_MAGNITUDE = 2 ** 128 * (1 - 2 ** -22);

export type QuantizedType = keyof typeof GREATEST;

export interface QuantizationScheme {
  type: QuantizedType;
  /** A block's lengths along the last axes: `[32]` scales each 32 values of a row. Without it there is one scale. */
  block?: readonly number[];
  /** One value a byte (the default), two 4-bit values a byte, or as many as fit in a u32. */
  store?: (typeof STORES)[number];
}

export interface DeviceQuantizedTensor<R extends number = number> {
  /** The stored values, of the lengths `host.storageLengths`. A u32 is held as the i32 with the same bits. */
  readonly data: Tensor;
  readonly scales: Tensor<'f32', R>;
  readonly host: QuantizedTensor<R>;
  dispose(): void;
}

function storageOf({ type, store = 'native' }: QuantizationScheme): [QuantizedTensor['storageType'], factor: number] {
  checkElementType(type, Object.keys(GREATEST));
  if (!STORES.includes(store)) throw new UsageError(`The store must be one of ${STORES.join(', ')}, but got ${store}.`);
  const { bits } = ELEMENT_TYPES[type];
  if (store === 'packed-u32') return ['u32', 32 / bits];
  if (store === 'native') return [type === 'i4' ? 'i8' : type === 'e2m1' ? 'u8' : type, 1];
  if (bits === 4) return ['u8', 2];
  const message = `packed-native puts two 4-bit values in a byte, but ${type} has 8 bits. Use native or packed-u32.`;
  throw new UsageError(message);
}

/** A block's length along every axis. */
function blockLengths(lengths: readonly number[], block: readonly number[] | undefined): number[] {
  if (block === undefined) return lengths.map((length) => length || 1);
  if (checkedExtent('block lengths', block).includes(0) || block.length === 0 || block.length > lengths.length) {
    const axes = `the last 1 to ${lengths.length} axes of ${listed(lengths)}`;
    throw new UsageError(`The block ${listed(block)} needs a length of at least 1 for each of ${axes}.`);
  }
  return lengths.map((_, axis) => block.at(axis - lengths.length) ?? 1);
}

export class QuantizedTensor<R extends number = number> {
  readonly scheme: Readonly<QuantizationScheme>;
  /** The logical shape. */
  readonly lengths: HostTensor<ElementType, R>['lengths'];
  /** One for each block. A block of zeros has the scale 1. */
  readonly scales: HostTensor<'f32', R>;
  /** The values that are stored, before packing. */
  readonly quants: HostTensor<QuantizedType, R>;
  readonly storageType: 'i8' | 'u8' | 'e4m3' | 'e5m2' | 'u32';
  /** Values in each element of storage. */
  readonly packingFactor: number;
  /** Packing runs along the last axis, and each row is padded with zeros to a whole element. */
  readonly storageLengths: readonly number[];
  readonly #block: readonly number[];

  constructor(
    readonly original: HostTensor<ElementType, R>,
    scheme: QuantizationScheme,
  ) {
    const { lengths, values } = original;
    [this.storageType, this.packingFactor] = storageOf({ ...scheme });
    this.#block = blockLengths(lengths, scheme.block);
    this.scheme = { store: 'native', ...structuredClone(scheme) };
    this.lengths = lengths;
    const last = lengths.length - 1;
    this.storageLengths = lengths.map((length, axis) => (axis === last ? ceilDiv(length, this.packingFactor) : length));
    this.scales = this.#chooseScales();
    const scaled = new Float64Array(values).map((value, position) => value / this.#scaleAt(position));
    this.quants = new HostTensor(scheme.type, lengths, decode(scheme.type, encode(scheme.type, scaled), scaled.length));
  }

  /** Each stored value times its scale, in f32. */
  dequantize(): HostTensor<'f32', R> {
    const values = new Float64Array(this.quants.values).map((quant, position) => quant * this.#scaleAt(position));
    return new HostTensor('f32', this.lengths, values);
  }

  /** The storage, row-major. The first value of a packed element is in its lowest bits. */
  bytes(): Uint8Array {
    const { values } = this.quants;
    const width = this.lengths.at(-1) ?? 1;
    // A native e2m1 has a byte to itself, so a zero follows it as the upper half.
    const spacing = this.storageType === 'u8' && this.packingFactor === 1 ? 2 : 1;
    const pitch = roundUp(width, this.packingFactor) * spacing;
    const padded = new Float64Array(countOf(this.lengths.slice(0, -1)) * pitch);
    values.forEach((value, position) => {
      padded[Math.floor(position / width) * pitch + (position % width) * spacing] = value;
    });
    return encode(this.storageType === 'i8' ? 'i8' : this.scheme.type, padded);
  }

  device(backend: Backend): DeviceQuantizedTensor<R> {
    const type = this.storageType === 'u32' ? 'i32' : this.storageType;
    const data = Tensor.allocate(backend, Descriptor.packedRight(type, this.storageLengths), this.bytes());
    const scaleBytes = encode('f32', this.scales.values);
    const scales = Tensor.allocate(backend, Descriptor.packedRight('f32', this.scales.lengths), scaleBytes);
    const dispose = () => {
      data.dispose();
      scales.dispose();
    };
    return { data, scales, host: this, dispose };
  }

  #chooseScales(): HostTensor<'f32', R> {
    const lengths = this.lengths.map((length, axis) => ceilDiv(length, this.#block[axis]));
    const greatest = new Float64Array(countOf(lengths));
    this.original.values.forEach((value, position) => {
      if (!Number.isFinite(Math.fround(value))) {
        const message = `Only values that are finite in f32 can be quantized, but element ${position} is ${value}.`;
        throw new UsageError(message);
      }
      const block = this.#blockAt(position);
      greatest[block] = Math.max(greatest[block], Math.abs(value));
    });
    const scales = greatest.map((value) =>
      value === 0 ? 1 : Math.max(Math.min(value, MOST_MAGNITUDE) / GREATEST[this.scheme.type], LEAST_NORMAL_F32),
    );
    return new HostTensor<'f32', R>('f32', lengths as readonly number[] as this['lengths'], scales);
  }

  #scaleAt(position: number): number {
    return this.scales.values[this.#blockAt(position)];
  }

  /** The row-major position of the block that holds an element. */
  #blockAt(position: number): number {
    let block = 0;
    for (let axis = this.lengths.length - 1, rest = position, stride = 1; axis >= 0; axis--) {
      block += Math.floor((rest % this.lengths[axis]) / this.#block[axis]) * stride;
      stride *= ceilDiv(this.lengths[axis], this.#block[axis]);
      rest = Math.floor(rest / this.lengths[axis]);
    }
    return block;
  }
}
