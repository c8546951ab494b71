// Runs an engine's compute work in the WGSL sanitizer, in the device's place.
//
// For each submission the buffers that it uses are read from the device, its commands are followed on those copies,
// and the changed buffers are written back. The engine then maps its result as ever, so the interpreter's values reach
// C through the engine's own code, and are judged like any others.
//
// Each byte that the call has written is marked. An unmarked byte of a buffer that an earlier call made is *stale*.
// Reading one is no fault by itself, since an engine may keep tables and uniforms, so such reads are only noted.

import type { WgslLaunch } from '../../../src/backend.js';
import type { SourcePlace } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import { placeAt } from '../../../src/text/code-frame.js';
import { reflect, reflectModule } from '../../../src/wgsl/language/reflect.js';
import type { Observation, Variant } from '../../model/subject.js';
import type { Fault, NotChecked, Warning } from '../../model/verdict.js';
import { orElse } from '../../or-else.js';
import { type Device, Sanitizer, type SanitizerOptions } from '../../sanitize/wgsl/backend.js';
import type { Watcher } from '../../sanitize/wgsl/dispatch-state.js';
import type { Command, Dispatch, WatchedBuffer } from './gpu/commands.js';
import { USAGE } from './gpu/device.js';
import { current, type Interpreter } from './gpu/recording.js';
import { real } from './gpu/stand-in.js';
import { placeInShader, shaderName } from './places.js';

/** Stands for each byte that is read back without having been written. */
export const UNWRITTEN_BYTE = 0xa7;

export interface StaleRead {
  /** The same in another call of the same shape. */
  key: string;
  variable: string;
  places: SourcePlace[];
}

export interface InterpreterOptions
  extends Pick<SanitizerOptions, 'driver' | 'excuses' | 'subgroupSize' | 'subgroupSizes'> {
  device: Device;
  framesOf(dispatch: Dispatch): SourcePlace[];
  /** The variant of the sanitizer whose results to take, in each dispatch that has it. */
  follows?: string;
  /** The key of a stale read that is to get zeros, as from a new buffer. */
  cleans?: string;
  marksUnwritten?: boolean;
}

const keyOf = ({ blame, warning }: Pick<Variant, 'blame' | 'warning'>) => `${warning?.name} ${blame?.message}`;

async function download(device: GPUDevice, buffers: readonly WatchedBuffer[]): Promise<Map<WatchedBuffer, Uint8Array>> {
  const encoder = device.createCommandEncoder();
  const stagings = buffers.map((buffer) => {
    const size = buffer.size - (buffer.size % 4);
    const staging = device.createBuffer({ size, usage: USAGE.MAP_READ | USAGE.COPY_DST });
    encoder.copyBufferToBuffer(real(buffer), 0, staging, 0, size);
    return staging;
  });
  device.queue.submit([encoder.finish()]);
  const copies = stagings.map(async (staging, index) => {
    const bytes = new Uint8Array(roundUp(buffers[index].size, 4));
    await staging.mapAsync(USAGE.MAP_READ);
    bytes.set(new Uint8Array(staging.getMappedRange()));
    staging.destroy();
    return [buffers[index], bytes] as const;
  });
  return new Map(await Promise.all(copies));
}

function buffersIn(command: Command): WatchedBuffer[] {
  if (command.kind === 'other') return [];
  if (command.kind !== 'dispatch') return command.kind === 'copy' ? [command.from, command.to] : [command.to];
  return [
    ...command.bindings.map(({ buffer }) => buffer),
    ...(Array.isArray(command.grid) ? [] : [command.grid.buffer]),
  ];
}

/** One for each call. */
export class CallInterpreter implements Interpreter {
  readonly faults: Fault[] = [];
  readonly notChecked: NotChecked[] = [];
  readonly warnings: Warning[] = [];
  /** The fault to report if the values turn out wrong. */
  blame?: Fault;
  readonly variants = new Map<string, Omit<Variant, 'outputs'>>();
  readonly staleReads = new Map<string, StaleRead>();
  readonly #written = new Map<WatchedBuffer, Uint8Array>();
  #dispatches = 0;

  constructor(private readonly options: InterpreterOptions) {}

  wrote(buffer: WatchedBuffer, offset: number, size: number): void {
    this.#marksOf(buffer).fill(1, offset, offset + size);
  }

  async submit(device: GPUDevice, commands: readonly Command[]): Promise<boolean> {
    const other = commands.find((command) => command.kind === 'other');
    if (other) {
      const why = `Races and stray indices were not looked for in work that uses ${other.name}.`;
      this.notChecked.push({ name: 'wgsl-sanitizer', why });
    }
    if (this.notChecked.length > 0) return false;
    const used = [...new Set(commands.flatMap(buffersIn))];
    const contents = await download(
      device,
      used.filter(({ usage }) => !(usage & USAGE.MAP_READ)),
    );
    const writes: [WatchedBuffer, number, Uint8Array][] = [];
    for (const command of commands) {
      if (command.kind === 'dispatch') {
        // After a fault the results mean nothing, and the engine only needs to come to its end.
        if (this.faults.length === 0) await this.#dispatch(command, contents, writes);
        if (this.notChecked.length > 0) return false;
      } else if (command.kind !== 'other') {
        const { to, offset, size } = command;
        const [bytes, marks] = [new Uint8Array(size), new Uint8Array(size).fill(1)];
        if (command.kind === 'copy') {
          const part = (all?: Uint8Array) => all?.subarray(command.fromOffset, command.fromOffset + size) ?? [];
          bytes.set(part(contents.get(command.from)));
          marks.set(part(this.#marksOf(command.from)));
        }
        if (offset + size > to.size) return false;
        if (this.options.marksUnwritten && to.usage & USAGE.MAP_READ)
          for (let at = 0; at < size; at++) if (!marks[at]) bytes[at] = UNWRITTEN_BYTE;
        contents.get(to)?.set(bytes, offset);
        this.#marksOf(to).set(marks, offset);
        writes.push([to, offset, bytes]);
      }
    }
    for (const [buffer, offset, bytes] of writes) device.queue.writeBuffer(real(buffer), offset, bytes);
    return true;
  }

  #marksOf(buffer: WatchedBuffer): Uint8Array {
    const marks = this.#written.get(buffer) ?? new Uint8Array(roundUp(buffer.size, 4));
    this.#written.set(buffer, marks);
    return marks;
  }

  /** Marks the bytes that the shader writes, and notes the stale ones that it reads. */
  #watcher(dispatch: Dispatch, entry: string, contents: Map<WatchedBuffer, Uint8Array>): Watcher {
    const { program, bindings } = dispatch;
    const number = this.#dispatches++;
    const resources = orElse(() => reflect(program.source, { entry, constants: program.constants }).resources, []);
    const variables = new Map(
      resources.flatMap(({ name, group, binding }) => {
        const bound = bindings.find((one) => one.group === group && one.binding === binding);
        if (!bound) return [];
        const [key, marks, bytes] = [`${number} ${name}`, this.#marksOf(bound.buffer), contents.get(bound.buffer)];
        const isOld = bound.buffer.madeIn !== current.recording.number;
        if (key === this.options.cleans && bytes)
          for (let at = 0; at < bytes.length; at++) if (!marks[at]) bytes[at] = 0;
        return [[name, { key, marks: marks.subarray(bound.offset), isOld }] as const];
      }),
    );
    return {
      turned: () => true,
      touched: ({ name, space }, { offsets, type, site }, lanes, writing) => {
        const variable = space === 'workgroup' ? undefined : variables.get(name);
        if (!variable || (!writing && (!variable.isOld || this.staleReads.has(variable.key)))) return;
        const { key, marks } = variable;
        for (const lane of lanes) {
          if (offsets[lane] < 0) continue;
          if (writing) marks.fill(1, offsets[lane], offsets[lane] + type.size);
          else if (!marks[offsets[lane]] && !this.staleReads.has(key)) {
            const places = [
              placeAt(shaderName(program.label), program.source, site),
              ...this.options.framesOf(dispatch),
            ];
            this.staleReads.set(key, { key, variable: name, places });
          }
        }
      },
    };
  }

  async #dispatch(
    dispatch: Dispatch,
    contents: Map<WatchedBuffer, Uint8Array>,
    writes: [WatchedBuffer, number, Uint8Array][],
  ) {
    const { program, bindings, grid } = dispatch;
    const { source, constants } = program;
    const entry = program.entry ?? orElse(() => reflectModule(source).entryPoints[0], '');
    const sanitizer = new Sanitizer(this.options.device, {
      ...this.options,
      locate: (line, column) => placeInShader(program, line, column),
      watcher: this.#watcher(dispatch, entry, contents),
    });
    const buffers = [...new Set(bindings.map(({ buffer }) => buffer))];
    const copies = buffers.map((buffer) => {
      const copy = sanitizer.allocate(buffer.size);
      sanitizer.write(copy, 0, contents.get(buffer) ?? new Uint8Array());
      return copy;
    });
    const countsIn = ({ buffer, offset }: Exclude<Dispatch['grid'], number[]>) =>
      new Uint32Array(contents.get(buffer)?.slice(offset, offset + 12).buffer ?? new ArrayBuffer(12));
    const [x = 0, y = 0, z = 0] = Array.isArray(grid) ? grid : countsIn(grid);
    const launch: WgslLaunch = {
      source,
      entry,
      constants,
      grid: [x, y, z],
      bindings: bindings.map(({ group, binding, buffer, offset, size }) => {
        return { group, binding, buffer: copies[buffers.indexOf(buffer)], byteOffset: offset, byteLength: size };
      }),
    };
    await sanitizer.run([launch]);
    const seen = await sanitizer.observe(async () => {
      const read = copies.map(async (copy, index) => [
        index,
        { values: await sanitizer.read(copy, 0, roundUp(copy.byteLength, 4)) },
      ]);
      return { outputs: Object.fromEntries(await Promise.all(read)), faults: [] };
    });
    sanitizer.dispose();
    const { outputs } = this.#take(seen, dispatch);
    for (const [index, buffer] of buffers.entries()) {
      const [before, after] = [contents.get(buffer), outputs[index]?.values as Uint8Array | undefined];
      if (!after || after.every((byte, at) => byte === before?.[at])) continue;
      contents.set(buffer, after);
      writes.push([buffer, 0, after.subarray(0, buffer.size - (buffer.size % 4))]);
    }
  }

  /** Keeps a dispatch's findings, with the JavaScript that ran it, and gives the run whose results count. */
  #take(seen: Observation, dispatch: Dispatch): Observation {
    const located = <T extends { places?: SourcePlace[] }>(finding: T): T => ({
      ...finding,
      places: [...(finding.places ?? []), ...this.options.framesOf(dispatch)],
    });
    const followed = seen.variants?.find((variant) => keyOf(variant) === this.options.follows) ?? seen;
    this.faults.push(...followed.faults.map(located));
    this.notChecked.push(...(seen.notChecked ?? []));
    this.warnings.push(...(seen.warnings ?? []).map(located));
    this.blame ??= seen.blame && located(seen.blame);
    for (const variant of seen.variants ?? []) {
      const { blame, warning } = variant;
      if (!this.variants.has(keyOf(variant)))
        this.variants.set(keyOf(variant), {
          faults: [],
          blame: blame && located(blame),
          warning: warning && located(warning),
        });
    }
    return followed;
  }
}
