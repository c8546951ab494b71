// Dawn's Node binding refuses a view of shared memory, which a browser takes. Engines in wasm keep all their data there.

let isDone = false;

/** WebGPU's globals must be set. */
export function acceptSharedViews(): void {
  if (isDone) return;
  isDone = true;
  const { writeBuffer } = GPUQueue.prototype;
  GPUQueue.prototype.writeBuffer = function (buffer, offset, data, ...part) {
    const view = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
    if (!(view.buffer instanceof SharedArrayBuffer))
      return Reflect.apply(writeBuffer, this, [buffer, offset, data, ...part]);
    const unit = 'BYTES_PER_ELEMENT' in view ? Number(view.BYTES_PER_ELEMENT) : 1;
    const [start = 0, size = Infinity] = part;
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    return writeBuffer.call(this, buffer, offset, bytes.slice(start * unit, (start + size) * unit));
  };
}
