// Takes down the device's work in one call, so that it can be submitted again.
//
// A timed engine holds WebGPU's own objects, with nothing in between. So their classes' methods are tapped, for the
// length of that one call. Transfers to and from the host are left out, and nothing is destroyed until `release`.

import { USAGE } from '../gpu/buffer.js';
import { frozen } from '../gpu/stand-in.js';

type Method = (...args: unknown[]) => unknown;
type Step = (target: Record<string, Method>) => void;

/** A command buffer, to encode anew, or bytes that a later dispatch needs in place of an earlier one's. */
export type Work = { encode(encoder: GPUCommandEncoder): void } | { write(queue: GPUQueue): void };

export interface Capture {
  /** Missing if the call dispatched nothing. */
  device?: GPUDevice;
  work: Work[];
  release(): void;
}

const PASS_METHODS = [
  'setPipeline',
  'setBindGroup',
  'setImmediates',
  'dispatchWorkgroups',
  'dispatchWorkgroupsIndirect',
];

const isMappable = (value: unknown) => value instanceof GPUBuffer && value.usage & (USAGE.MAP_READ | USAGE.MAP_WRITE);

/** An engine may fill the same array again before the work is repeated. */
const kept = (args: unknown[]) => args.map((arg) => (arg instanceof Uint32Array ? arg.slice() : frozen(arg)));

function bytesWritten([, , data, start = 0, size]: Parameters<GPUQueue['writeBuffer']>): Uint8Array {
  const view = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
  const unit = 'BYTES_PER_ELEMENT' in view ? Number(view.BYTES_PER_ELEMENT) : 1;
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  return bytes.slice(start * unit, size === undefined ? undefined : (start + size) * unit);
}

export async function captured(call: () => unknown): Promise<Capture> {
  const undo: (() => void)[] = [];
  const replace = (kind: { prototype: object }, name: string, make: (method: Method) => Method) => {
    const method: Method | undefined = Reflect.get(kind.prototype, name);
    if (!method) return;
    Reflect.set(kind.prototype, name, make(method));
    undo.push(() => Reflect.set(kind.prototype, name, method));
  };
  const tap = (kind: { prototype: object }, name: string, see: (on: object, args: unknown[], result: object) => void) =>
    replace(
      kind,
      name,
      (method) =>
        function (this: object, ...args) {
          const result = method.apply(this, args);
          see(this, args, result as object);
          return result;
        },
    );

  const scripts = new WeakMap<object, Step[]>();
  const scriptOf = (object: object) => scripts.get(object) ?? (scripts.set(object, []).get(object) as Step[]);
  const note = (name: string) => (on: object, args: unknown[]) => {
    const own = kept(args);
    if (!args.some(isMappable)) scriptOf(on).push((target) => target[name](...own));
    hasDispatched ||= name.startsWith('dispatch');
  };
  const work: (Work & { buffer?: GPUBuffer; offset?: number })[] = [];
  const destructions: (() => void)[] = [];
  let [device, hasDispatched]: [GPUDevice | undefined, boolean] = [undefined, false];

  tap(GPUDevice, 'createCommandEncoder', (on) => {
    device = on as GPUDevice;
  });
  for (const name of PASS_METHODS) tap(GPUComputePassEncoder, name, note(name));
  for (const name of ['copyBufferToBuffer', 'clearBuffer']) tap(GPUCommandEncoder, name, note(name));
  tap(GPUCommandEncoder, 'beginComputePass', (encoder, _, pass) =>
    scriptOf(encoder).push((target) => {
      const again = target.beginComputePass() as Record<string, Method>;
      for (const step of scriptOf(pass)) step(again);
      again.end();
    }),
  );
  tap(GPUCommandEncoder, 'finish', (encoder, _, list) => scripts.set(list, scriptOf(encoder)));
  tap(GPUQueue, 'submit', (_, [lists]) => {
    const steps = [...(lists as GPUCommandBuffer[])].flatMap(scriptOf);
    const encode = (encoder: object) => {
      for (const step of steps) step(encoder as Record<string, Method>);
    };
    work.push({ encode });
  });
  tap(GPUQueue, 'writeBuffer', (_, args) => {
    const request = args as Parameters<GPUQueue['writeBuffer']>;
    const [buffer, offset] = request;
    // Operands may share a pooled buffer too, but only uniforms change how long a shader runs.
    if (!(buffer.usage & GPUBufferUsage.UNIFORM)) return;
    const bytes = bytesWritten(request);
    work.push({ buffer, offset, write: (queue) => queue.writeBuffer(buffer, offset, bytes) });
  });
  for (const kind of [GPUBuffer, GPUTexture, GPUDevice])
    replace(
      kind,
      'destroy',
      (destroy) =>
        function (this: object) {
          destructions.push(() => destroy.call(this));
        },
    );

  try {
    await call();
  } finally {
    for (const restore of undo) restore();
  }
  const isWrittenOnce = ({ buffer, offset }: (typeof work)[number]) =>
    buffer && work.filter((other) => other.buffer === buffer && other.offset === offset).length === 1;
  const release = () => {
    for (const destroy of destructions) destroy();
  };
  return { device: hasDispatched ? device : undefined, work: work.filter((one) => !isWrittenOnce(one)), release };
}
