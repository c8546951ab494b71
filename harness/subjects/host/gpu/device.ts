// A GPUDevice that reports to the running call (recording.ts).
//
// - In a plain call every object is made at once and every command reaches the device, so an engine that probes with
//   error scopes or rejected pipelines sees what it would see unwatched.
// - In an interpreted call, pipelines and bind groups stay stand-ins, and the queue's work waits for the interpreter.
// - Buffers are real, and hold the truth between submissions. Each may be copied from and to, for the interpreter's
//   sake, so the usages that the engine gave them are checked here.

import { ErrorWatch } from '../../../../src/wgsl/device.js';
import { type BoundBuffer, type CommandList, type Program, recordingEncoder, type WatchedBuffer } from './commands.js';
import { current, type UsedDevice } from './recording.js';
import { frozen, overriding, real, standIn } from './stand-in.js';

export const USAGE = { MAP_READ: 1, MAP_WRITE: 2, COPY_SRC: 4, COPY_DST: 8 } as const;

export interface DeviceOptions {
  setting: string;
  /** Nothing reaches the device, and every result is zeros. It only shows which shaders a call would run. */
  dry: boolean;
  /** Told of each wait for the device. */
  onWait(done: Promise<unknown>): void;
  /** Replaces the device's features, so that the questions asked of them are seen. */
  watchFeatures(features: GPUSupportedFeatures): GPUSupportedFeatures;
}

function requireUsage(buffer: WatchedBuffer, usage: 'COPY_SRC' | 'COPY_DST', use: string): void {
  if (!(buffer.usage & USAGE[usage]))
    current.recording.breaches.push(
      `the buffer ${JSON.stringify(buffer.label)} is ${use}, and its usage lacks ${usage}.`,
    );
}

function dryBuffer({ size, mappedAtCreation }: GPUBufferDescriptor) {
  const buffer = {
    mapState: mappedAtCreation ? 'mapped' : 'unmapped',
    mapAsync: async () => Object.assign(buffer, { mapState: 'mapped' }),
    getMappedRange: (offset = 0, length = size - offset) => new ArrayBuffer(length),
    unmap: () => Object.assign(buffer, { mapState: 'unmapped' }),
    destroy() {},
  };
  return buffer as unknown as GPUBuffer;
}

function watchedBuffer(
  device: GPUDevice,
  descriptor: GPUBufferDescriptor,
  { dry, onWait }: DeviceOptions,
): WatchedBuffer {
  const { size, usage, label = '' } = descriptor;
  const copyable = usage & (USAGE.MAP_READ | USAGE.MAP_WRITE) || usage === 0 ? 0 : USAGE.COPY_SRC | USAGE.COPY_DST;
  const buffer = dry ? dryBuffer(descriptor) : device.createBuffer({ ...descriptor, usage: usage | copyable });
  let waiting = false;
  const members = {
    label,
    size,
    usage,
    madeIn: current.recording.number,
    get mapState() {
      return waiting ? 'pending' : buffer.mapState;
    },
    async mapAsync(...request: Parameters<GPUBuffer['mapAsync']>) {
      waiting = true;
      if (current.recording.interpreter) await current.recording.caughtUp();
      waiting = false;
      const mapped = buffer.mapAsync(...request);
      onWait(mapped.catch(() => {}));
      await mapped;
    },
    getMappedRange: (...range: Parameters<GPUBuffer['getMappedRange']>) => buffer.getMappedRange(...range),
    unmap() {
      if (!(usage & USAGE.MAP_READ)) current.recording.interpreter?.wrote(watched, 0, size);
      buffer.unmap();
    },
    destroy: () => current.recording.inOrder(() => buffer.destroy()),
  };
  const watched = standIn('GPUBuffer', members, () => buffer) as unknown as WatchedBuffer;
  return watched;
}

function bytesOf(data: GPUAllowSharedBufferSource, offset = 0, size?: number): Uint8Array {
  const unit = 'BYTES_PER_ELEMENT' in data ? Number(data.BYTES_PER_ELEMENT) : 1;
  const all = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
  const end = size === undefined ? all.length : (offset + size) * unit;
  if (end > all.length || end < offset * unit)
    throw new DOMException('writeBuffer reaches past the end of its data.', 'OperationError');
  return all.subarray(offset * unit, end);
}

function watchedQueue(device: GPUDevice, used: () => void, { dry, onWait }: DeviceOptions): GPUQueue {
  const { queue } = device;
  return overriding(queue, {
    writeBuffer(buffer: WatchedBuffer, offset: number, ...source: Parameters<typeof bytesOf>) {
      const { recording } = current;
      used();
      requireUsage(buffer, 'COPY_DST', 'written by writeBuffer');
      const bytes = recording.interpreter ? bytesOf(...source).slice() : bytesOf(...source);
      recording.inOrder(() => {
        recording.interpreter?.wrote(buffer, offset, bytes.length);
        if (!dry) queue.writeBuffer(real(buffer), offset, bytes);
      });
    },
    submit(given: Iterable<CommandList & GPUCommandBuffer>) {
      const { recording } = current;
      const lists = [...given];
      const commands = lists.flatMap((list) => list.commands);
      used();
      recording.submitted.push(...lists.map(({ commands, encode }) => ({ commands, encode, device })));
      for (const command of commands) {
        if (command.kind === 'copy') requireUsage(command.from, 'COPY_SRC', 'copied from');
        if ('to' in command) requireUsage(command.to, 'COPY_DST', command.kind === 'copy' ? 'copied to' : 'cleared');
      }
      const onDevice = () => dry || queue.submit(real(lists));
      const { interpreter } = recording;
      recording.inOrder(
        interpreter ? async () => (await interpreter.submit(device, commands)) || onDevice() : onDevice,
      );
    },
    async onSubmittedWorkDone() {
      await current.recording.caughtUp();
      const done = queue.onSubmittedWorkDone();
      onWait(done.catch(() => {}));
      await done;
    },
  });
}

function boundBuffers({ entries }: GPUBindGroupDescriptor): BoundBuffer[] {
  return [...entries].flatMap(({ binding, resource }) => {
    const {
      buffer,
      offset = 0,
      size,
    } = ('madeIn' in resource ? { buffer: resource } : resource) as Partial<BoundBuffer>;
    return buffer ? [{ binding, buffer, offset, size: size ?? buffer.size - offset }] : [];
  });
}

export function watchedDevice(device: GPUDevice, options: DeviceOptions): GPUDevice {
  const errors = new ErrorWatch(device);
  let lastError: ReturnType<UsedDevice['takeError']> | undefined;
  const own: UsedDevice = { setting: options.setting, takeError: () => lastError ?? errors.take('trap') };
  const used = () => current.recording.devices.add(own);
  const isPlain = () => !options.dry && !current.recording.interpreter;
  const made = <Facts extends object>(kind: string, facts: Facts, make: () => unknown) => {
    const object = standIn(kind, facts, make);
    used();
    if (isPlain()) real(object);
    return object;
  };
  const pipelineOf = (given: GPUComputePipelineDescriptor, built?: GPUComputePipeline) => {
    const descriptor = frozen(given);
    const { module, entryPoint: entry, constants = {} } = descriptor.compute;
    const label = descriptor.label || module.label;
    const numbers = Object.entries(constants).map(([name, value]) => [name, Number(value)]);
    const program: Program = {
      label,
      source: Reflect.get(module, 'source'),
      entry,
      constants: Object.fromEntries(numbers),
    };
    const getBindGroupLayout = (index: number) =>
      made('GPUBindGroupLayout', { label: '', dynamic: dynamicIn(descriptor, index) }, () =>
        real(pipeline).getBindGroupLayout(index),
      );
    const make = () => built ?? device.createComputePipeline(real(descriptor));
    const pipeline = made(
      'GPUComputePipeline',
      { label, program, getBindGroupLayout },
      make,
    ) as unknown as GPUComputePipeline;
    return pipeline;
  };
  const dynamicIn = ({ layout }: GPUComputePipelineDescriptor, index: number): number[] =>
    (typeof layout === 'object' && Reflect.get(layout, 'groups')?.[index]?.dynamic) || [];

  return overriding(device, {
    queue: watchedQueue(device, used, options),
    features: options.watchFeatures(device.features),
    createBuffer(descriptor: GPUBufferDescriptor) {
      used();
      return watchedBuffer(device, descriptor, options);
    },
    createShaderModule(given: GPUShaderModuleDescriptor) {
      const descriptor = frozen(given);
      const { code: source, label = '' } = descriptor;
      const getCompilationInfo = async () => (options.dry ? { messages: [] } : real(module).getCompilationInfo());
      const make = () => device.createShaderModule(real(descriptor));
      const module = made('GPUShaderModule', { label, source, getCompilationInfo }, make) as unknown as GPUShaderModule;
      if (!options.dry) current.recording.modules.push({ module: real(module), source, label });
      return module;
    },
    createComputePipeline: pipelineOf,
    createComputePipelineAsync: async (descriptor: GPUComputePipelineDescriptor) => {
      const kept = frozen(descriptor);
      return pipelineOf(kept, isPlain() ? await device.createComputePipelineAsync(real(kept)) : undefined);
    },
    createBindGroupLayout(given: GPUBindGroupLayoutDescriptor) {
      const entries = frozen([...given.entries]);
      const dynamic = entries
        .flatMap(({ binding, buffer }) => (buffer?.hasDynamicOffset ? [binding] : []))
        .sort((a, b) => a - b);
      return made('GPUBindGroupLayout', { label: '', dynamic }, () =>
        device.createBindGroupLayout({ ...given, entries }),
      );
    },
    createPipelineLayout(given: GPUPipelineLayoutDescriptor) {
      const groups = [...given.bindGroupLayouts];
      return made('GPUPipelineLayout', { label: '', groups }, () =>
        device.createPipelineLayout(real({ ...given, bindGroupLayouts: groups })),
      );
    },
    createBindGroup(given: GPUBindGroupDescriptor) {
      const descriptor = frozen({ ...given, entries: [...given.entries] });
      const buffers = boundBuffers(descriptor);
      const facts = {
        label: '',
        buffers,
        dynamic: Reflect.get(descriptor.layout, 'dynamic') ?? [],
        hasOthers: buffers.length < descriptor.entries.length,
      };
      return made('GPUBindGroup', facts, () => device.createBindGroup(real(descriptor)));
    },
    createCommandEncoder: (descriptor?: GPUCommandEncoderDescriptor) =>
      recordingEncoder(device, descriptor, (list) => isPlain() && real(list)),
    destroy: () =>
      current.recording.inOrder(() => {
        // The loss that follows is the engine's own wish.
        lastError ??= errors
          .take('trap')
          .then((error) => (error?.message === errors.lost()?.message ? undefined : error));
        device.destroy();
      }),
  });
}
