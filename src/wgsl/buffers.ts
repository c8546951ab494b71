// Device buffers that are written and read at any byte, though WebGPU moves only whole words.

import { bufferOf, type DeviceBuffer } from '../backend.js';
import { UsageError } from '../errors.js';
import { roundDown, roundUp } from '../integers.js';

// Dawn does not put WebGPU's flag objects on the global object.
export const USAGE = {
  mapRead: 1,
  copySource: 4,
  copyTarget: 8,
  uniform: 64,
  storage: 128,
  indirect: 256,
  queryResolve: 512,
};
const TEXTURE_COPY_BOTH_WAYS = 3;
const MAP_READ = 1;
const WORD = 4;

export class BufferStore {
  bytesInUse = 0;
  readonly #handles = new WeakMap<DeviceBuffer, GPUBuffer>();
  #byteTexture: GPUTexture | undefined;

  constructor(private readonly device: GPUDevice) {}

  allocate(byteLength: number): DeviceBuffer {
    const most = this.device.limits.maxBufferSize;
    if (!Number.isInteger(byteLength) || byteLength < 0 || byteLength > most) {
      throw new UsageError(`Cannot allocate ${byteLength} bytes: a buffer on this adapter holds from 0 to ${most}.`);
    }
    const usage = USAGE.storage | USAGE.uniform | USAGE.copySource | USAGE.copyTarget;
    const handle = this.device.createBuffer({ size: roundUp(Math.max(byteLength, 1), 16), usage });
    this.bytesInUse += byteLength;
    const buffer = bufferOf({ byteLength }, () => {
      this.bytesInUse -= byteLength;
      handle.destroy();
    });
    this.#handles.set(buffer, handle);
    return buffer;
  }

  handleOf(buffer: DeviceBuffer): GPUBuffer {
    const handle = this.#handles.get(buffer);
    if (!handle) throw new UsageError('The buffer belongs to another backend.');
    if (buffer.disposed) throw new UsageError('The buffer was used after dispose().');
    return handle;
  }

  write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void {
    const handle = this.#handleOfRange(buffer, byteOffset, bytes.length);
    // Dawn refuses views of shared memory.
    const source = (bytes.buffer instanceof ArrayBuffer ? bytes : new Uint8Array(bytes)) as Uint8Array<ArrayBuffer>;
    const start = Math.min(roundUp(byteOffset, WORD) - byteOffset, source.length);
    const end = start + roundDown(source.length - start, WORD);
    this.#writePartOfWord(handle, byteOffset, source.subarray(0, start));
    if (end > start) this.device.queue.writeBuffer(handle, byteOffset + start, source.subarray(start, end));
    this.#writePartOfWord(handle, byteOffset + end, source.subarray(end));
  }

  read(buffer: DeviceBuffer, byteOffset: number, byteLength: number): Promise<Uint8Array> {
    return this.readHandle(this.#handleOfRange(buffer, byteOffset, byteLength), byteOffset, byteLength);
  }

  async readHandle(handle: GPUBuffer, byteOffset: number, byteLength: number): Promise<Uint8Array> {
    if (byteLength === 0) return new Uint8Array();
    const start = roundDown(byteOffset, WORD);
    const size = roundUp(byteOffset + byteLength, WORD) - start;
    const staging = this.device.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyTarget });
    const encoder = this.device.createCommandEncoder();
    encoder.copyBufferToBuffer(handle, start, staging, 0, size);
    this.device.queue.submit([encoder.finish()]);
    try {
      await staging.mapAsync(MAP_READ);
      return new Uint8Array(staging.getMappedRange(), byteOffset - start, byteLength).slice();
    } finally {
      staging.destroy();
    }
  }

  #handleOfRange(buffer: DeviceBuffer, byteOffset: number, byteLength: number): GPUBuffer {
    const whole = Number.isInteger(byteOffset) && Number.isInteger(byteLength) && byteOffset >= 0 && byteLength >= 0;
    if (!whole || byteOffset + byteLength > buffer.byteLength) {
      throw new UsageError(`${byteLength} bytes at ${byteOffset} lie outside a buffer of ${buffer.byteLength} bytes.`);
    }
    return this.handleOf(buffer);
  }

  /** A copy from a texture of single bytes is the one command that may start and end inside a word. */
  #writePartOfWord(buffer: GPUBuffer, offset: number, bytes: Uint8Array<ArrayBuffer>): void {
    if (bytes.length === 0) return;
    this.#byteTexture ??= this.device.createTexture({ size: [WORD], format: 'r8uint', usage: TEXTURE_COPY_BOTH_WAYS });
    const texture = this.#byteTexture;
    this.device.queue.writeTexture({ texture }, bytes, {}, [bytes.length]);
    const encoder = this.device.createCommandEncoder();
    encoder.copyTextureToBuffer({ texture }, { buffer, offset }, [bytes.length]);
    this.device.queue.submit([encoder.finish()]);
  }
}
