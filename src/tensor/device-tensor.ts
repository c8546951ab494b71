// A tensor in a backend's memory, and views of it.

import type { Backend, DeviceBuffer } from '../backend.js';
import { UsageError } from '../errors.js';
import { decode, encode } from './codec.js';
import { Descriptor } from './descriptor.js';
import { blockLengthOf, bytesFor, ELEMENT_TYPES, type ElementType, isBlock } from './element-type.js';
import { flatValues, HostTensor, type TensorData } from './host-tensor.js';
import { forEachOffset, gather, isRowMajor, overlaps } from './strided.js';
import type { TensorView } from './tensor.js';

/** The fewest elements that take whole bytes. */
const granuleOf = (type: ElementType): number =>
  isBlock(type) ? blockLengthOf(type) : Math.ceil(8 / ELEMENT_TYPES[type].bits);

/** The bytes of the whole space, with `values` in their places and zeros in the gaps. */
export function encodeSpace(descriptor: Descriptor, values: ArrayLike<number>): Uint8Array {
  if (isRowMajor(descriptor)) return encode(descriptor.type, values);
  const space = new Float64Array(descriptor.elementSpace);
  forEachOffset(descriptor, (offset, position) => {
    space[offset] = values[position];
  });
  return encode(descriptor.type, space);
}

export function decodeSpace<T extends ElementType, R extends number>(descriptor: Descriptor<T, R>, bytes: Uint8Array) {
  const { type, lengths, elementSpace } = descriptor;
  const space = decode(type, bytes, elementSpace);
  return new HostTensor<T, R>(type, lengths, isRowMajor(descriptor) ? space : gather(descriptor, space));
}

export function checkLive({ buffer, descriptor }: TensorView): void {
  if (buffer.disposed)
    throw new UsageError(`The tensor ${descriptor} was used after it, or a view of it, was disposed.`);
}

export class Tensor<T extends ElementType = ElementType, R extends number = number> implements TensorView {
  /** A view of a buffer that the caller has allocated. */
  constructor(
    readonly backend: Backend,
    readonly descriptor: Descriptor<T, R>,
    readonly buffer: DeviceBuffer,
    readonly byteOffset = 0,
  ) {
    checkLive(this);
    const alignment = bytesFor(descriptor.type, 1);
    if (!(byteOffset >= 0 && byteOffset % alignment === 0)) {
      const message = `The byte offset of ${descriptor} must be a multiple of ${alignment}, but got ${byteOffset}.`;
      throw new UsageError(message);
    }
    const end = byteOffset + descriptor.spaceInBytes;
    if (end > buffer.byteLength) {
      throw new UsageError(`${descriptor} would end at byte ${end} of a buffer that has ${buffer.byteLength}.`);
    }
  }

  /** Holds zeros, or the given bytes of its whole space, such as weights from a GGUF file. */
  static allocate<T extends ElementType, R extends number>(
    backend: Backend,
    descriptor: Descriptor<T, R>,
    bytes?: Uint8Array,
  ): Tensor<T, R> {
    checkBackend(backend);
    if (bytes && !(bytes instanceof Uint8Array && bytes.length === descriptor.spaceInBytes)) {
      const given = `${bytes.length} in a ${bytes.constructor.name}`;
      throw new UsageError(`${descriptor} takes a Uint8Array of ${descriptor.spaceInBytes} bytes, but got ${given}.`);
    }
    const buffer = backend.allocate(descriptor.spaceInBytes);
    if (bytes) backend.write(buffer, 0, bytes);
    return new Tensor(backend, descriptor, buffer);
  }

  get type(): T {
    return this.descriptor.type;
  }

  get lengths(): Descriptor<T, R>['lengths'] {
    return this.descriptor.lengths;
  }

  async read(): Promise<HostTensor<T, R>> {
    return decodeSpace(this.descriptor, await this.readBytes());
  }

  /** The whole space, gaps included. */
  async readBytes(): Promise<Uint8Array> {
    checkLive(this);
    return this.backend.read(this.buffer, this.byteOffset, this.descriptor.spaceInBytes);
  }

  /** Replaces every value of a tensor that has its bytes to itself. */
  write(data: TensorData): void {
    checkLive(this);
    const { descriptor } = this;
    const { elementCount, elementSpace } = descriptor;
    if (elementCount !== elementSpace || overlaps(descriptor) || elementCount % granuleOf(this.type) !== 0) {
      const message = `write needs whole bytes with no gaps or overlaps, unlike ${descriptor}. Build it with input().`;
      throw new UsageError(message);
    }
    this.backend.write(this.buffer, this.byteOffset, encodeSpace(descriptor, flatValues(data, this.lengths)));
  }

  transpose(): Tensor<T, R> {
    return this.#view(this.descriptor.transpose());
  }

  permute(axes: readonly number[]): Tensor<T, R> {
    return this.#view(this.descriptor.permute(axes));
  }

  broadcastTo<const L extends readonly number[]>(lengths: L): Tensor<T, L['length']> {
    return this.#view(this.descriptor.broadcastTo(lengths));
  }

  /** Positions `start` to `end`, the end excluded, along one axis. */
  slice(axis: number, start: number, end: number): Tensor<T, R> {
    const { type, lengths, strides } = this.descriptor;
    if (!(Number.isInteger(start) && start >= 0 && start <= end && end <= lengths[axis])) {
      throw new UsageError(`Positions ${start} to ${end} along axis ${axis} lie outside ${this.descriptor}.`);
    }
    const descriptor = new Descriptor(type, lengths.with(axis, end - start), strides) as Descriptor<T, R>;
    return this.#view(descriptor, descriptor.elementCount > 0 ? start * strides[axis] : 0);
  }

  /** One position along an axis, without that axis: a matrix of a batch, or a row or column of a matrix. */
  select(axis: number, position: number): Tensor<T> {
    const slice = this.slice(axis, position, position + 1);
    const { type, lengths, strides } = slice.descriptor;
    return slice.#view(new Descriptor(type, lengths.toSpliced(axis, 1), strides.toSpliced(axis, 1)));
  }

  /** Frees the buffer, which all views of a tensor share. */
  dispose(): void {
    this.buffer.dispose();
  }

  #view<Rank extends number>(descriptor: Descriptor<T, Rank>, offset = 0): Tensor<T, Rank> {
    checkLive(this);
    const granule = granuleOf(this.type);
    if (offset % granule !== 0) {
      throw new UsageError(`A view of ${this.type} must start at a multiple of ${granule} elements, not at ${offset}.`);
    }
    return new Tensor(this.backend, descriptor, this.buffer, this.byteOffset + bytesFor(this.type, offset));
  }
}

export function checkBackend(backend: Backend): void {
  if (typeof backend?.allocate !== 'function') {
    throw new UsageError(`Expected a backend, as \`await createBackend('wasm')\` gives, but got ${backend}.`);
  }
}
