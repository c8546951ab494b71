// A GPUDevice that reports to the running call (recording.ts).
//
// - In a plain call every object is made at once and every command reaches the device, so an engine that probes with
//   error scopes or rejected pipelines sees what it would see unwatched.
// - In an interpreted call, pipelines and bind groups stay stand-ins, and the queue's work waits for the interpreter.

import { ErrorWatch } from '../../../../src/wgsl/device.js';
import { watchedBuffer } from './buffer.js';
import { type BoundBuffer, type Program, recordingEncoder } from './commands.js';
import { watchedQueue } from './queue.js';
import { current, type DeviceOptions, type UsedDevice } from './recording.js';
import { frozen, overriding, real, standIn } from './stand-in.js';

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
      module,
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
