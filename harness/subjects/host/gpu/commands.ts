// Records what an engine encodes: as commands that the interpreter can follow, and as calls to repeat on the device.

import { frozen, real, type StandIn, standIn } from './stand-in.js';

export interface BufferFacts {
  label: string;
  size: number;
  usage: number;
  /** The number of the call that made it. */
  madeIn: number;
}

export type WatchedBuffer = StandIn<BufferFacts> & GPUBuffer;

export interface Program {
  module: GPUShaderModule;
  label: string;
  source: string;
  entry?: string;
  constants: Record<string, number>;
}

export interface BoundBuffer {
  binding: number;
  buffer: WatchedBuffer;
  offset: number;
  size: number;
}

export interface GroupFacts {
  buffers: BoundBuffer[];
  /** The bindings that take a dynamic offset, in order. */
  dynamic: number[];
  /** It also holds a texture or a sampler. */
  hasOthers: boolean;
}

export interface Dispatch {
  kind: 'dispatch';
  program: Program;
  bindings: (BoundBuffer & { group: number })[];
  grid: [number, number, number] | { buffer: WatchedBuffer; offset: number };
  /** Holds the stack of the JavaScript that asked for it. */
  origin: Error;
}

export type Command =
  | Dispatch
  | { kind: 'copy'; from: WatchedBuffer; fromOffset: number; to: WatchedBuffer; offset: number; size: number }
  | { kind: 'clear'; to: WatchedBuffer; offset: number; size: number }
  | { kind: 'other'; name: string };

export interface CommandList {
  commands: Command[];
}

/** They change no buffer that a shader's result depends on. */
const HARMLESS = /^(?:end|pushDebugGroup|popDebugGroup|insertDebugMarker|writeTimestamp|resolveQuerySet)$/;

type Methods = Record<string, (...args: never[]) => unknown>;

/**
 * An object that takes any call. `observers` see the calls first, and may give other arguments to keep. A call with no
 * observer is a command that the interpreter cannot follow.
 */
function recorder(script: ((target: Methods) => void)[], commands: Command[], observers: Methods, own: Methods = {}) {
  const record =
    (name: string) =>
    (...given: never[]) => {
      if (!observers[name] && !HARMLESS.test(name)) commands.push({ kind: 'other', name });
      const args = frozen((observers[name]?.(...given) as never[] | undefined) ?? given);
      script.push((target) => target[name](...real(args)));
    };
  return new Proxy(
    { label: '' },
    {
      get: (target, name) =>
        typeof name !== 'string' || name === 'then' || name in target
          ? Reflect.get(target, name)
          : (own[name] ?? record(name)),
    },
  );
}

function computeObservers(commands: Command[]): Methods {
  let program: Program | undefined;
  const groups = new Map<number, { facts: GroupFacts; offsets: number[] }>();
  const dispatch = (grid: Dispatch['grid']) => {
    const bindings = [...groups].flatMap(([group, { facts, offsets }]) =>
      facts.buffers.map((bound) => ({
        ...bound,
        group,
        offset: bound.offset + (offsets[facts.dynamic.indexOf(bound.binding)] ?? 0),
      })),
    );
    if ([...groups.values()].some(({ facts }) => facts.hasOthers)) commands.push({ kind: 'other', name: 'a texture' });
    if (program) commands.push({ kind: 'dispatch', program, bindings, grid, origin: new Error() });
  };
  return {
    setPipeline(pipeline: { program?: Program }) {
      program = pipeline?.program;
    },
    setBindGroup(
      index: number,
      group: GroupFacts | null,
      data: Iterable<number> = [],
      start?: number,
      length?: number,
    ) {
      const part =
        data instanceof Uint32Array && start !== undefined ? data.subarray(start, start + (length ?? 0)) : data;
      const offsets = [...part];
      if (group) groups.set(index, { facts: group, offsets });
      else groups.delete(index);
      return [index, group, offsets];
    },
    dispatchWorkgroups(x: number, y = 1, z = 1) {
      dispatch([Math.trunc(x), Math.trunc(y), Math.trunc(z)]);
    },
    dispatchWorkgroupsIndirect(buffer: WatchedBuffer, offset: number) {
      dispatch({ buffer, offset });
    },
  };
}

function transferObservers(commands: Command[]): Methods {
  return {
    copyBufferToBuffer(
      from: WatchedBuffer,
      ...rest: [number, WatchedBuffer, number, number?] | [WatchedBuffer, number?]
    ) {
      const [fromOffset, to, offset, given] =
        typeof rest[0] === 'number'
          ? (rest as [number, WatchedBuffer, number, number?])
          : [0, rest[0], 0, rest[1] as number | undefined];
      const size = given ?? from.size - fromOffset;
      commands.push({ kind: 'copy', from, fromOffset, to, offset, size });
      return [from, fromOffset, to, offset, size];
    },
    clearBuffer(to: WatchedBuffer, offset = 0, size = to.size - offset) {
      commands.push({ kind: 'clear', to, offset, size });
    },
  };
}

/** `onFinish` gets the command buffer, which stands for the real one. */
export function recordingEncoder(
  device: GPUDevice,
  descriptor: GPUCommandEncoderDescriptor | undefined,
  onFinish: (list: CommandList) => void,
) {
  const commands: Command[] = [];
  const script: ((encoder: Methods) => void)[] = [];
  const begin = (method: string, observers: Methods) => (given?: object) => {
    const [kept, inner]: [object | undefined, typeof script] = [frozen(given), []];
    script.push((encoder) => {
      const pass = encoder[method](...([real(kept)] as never[])) as Methods;
      for (const step of inner) step(pass);
    });
    return recorder(inner, commands, observers);
  };
  const encode = () => {
    const encoder = device.createCommandEncoder(descriptor);
    for (const step of script) step(encoder as unknown as Methods);
    return encoder.finish();
  };
  return recorder(script, commands, transferObservers(commands), {
    beginComputePass: (given?: object) => begin('beginComputePass', computeObservers(commands))(given),
    beginRenderPass: begin('beginRenderPass', {}),
    finish() {
      const list = standIn('GPUCommandBuffer', { label: '', commands }, encode);
      onFinish(list);
      return list;
    },
  });
}
