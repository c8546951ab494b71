// Runs an engine's compute work in the WGSL sanitizer, in the device's place.
//
// For each submission the buffers that it uses are read from the device, its commands are followed on those copies,
// and the changed buffers are written back. The engine then maps its result as ever, so the interpreter's values reach
// C through the engine's own code, and are judged like any others.

import type { WgslLaunch } from '../../../src/backend.js';
import type { SourcePlace } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import { reflectModule } from '../../../src/wgsl/language/reflect.js';
import type { Observation, Variant } from '../../model/subject.js';
import type { Fault, NotChecked, Warning } from '../../model/verdict.js';
import { orElse } from '../../or-else.js';
import { type Device, Sanitizer, type SanitizerOptions } from '../../sanitize/wgsl/backend.js';
import { USAGE } from './gpu/buffer.js';
import type { Command, Dispatch, WatchedBuffer } from './gpu/commands.js';
import { type Contents, download } from './gpu/download.js';
import type { Interpreter } from './gpu/recording.js';
import { real } from './gpu/stand-in.js';
import { placeInShader } from './places.js';
import { type StaleOptions, WrittenBytes } from './written-bytes.js';

/** Stands for each byte that is read back without having been written. */
export const UNWRITTEN_BYTE = 0xa7;

export interface InterpreterOptions
  extends StaleOptions,
    Pick<SanitizerOptions, 'driver' | 'excuses' | 'subgroupSize' | 'subgroupSizes'> {
  device: Device;
  /** The variant of the sanitizer whose results to take, in each dispatch that has it. */
  follows?: string;
  marksUnwritten?: boolean;
}

const keyOf = ({ blame, warning }: Pick<Variant, 'blame' | 'warning'>) => `${warning?.name} ${blame?.message}`;

/** One for each call. */
export class CallInterpreter implements Interpreter {
  readonly faults: Fault[] = [];
  readonly notChecked: NotChecked[] = [];
  readonly warnings: Warning[] = [];
  /** The fault to report if the values turn out wrong. */
  blame?: Fault;
  readonly variants = new Map<string, Omit<Variant, 'outputs'>>();
  readonly written = new WrittenBytes();

  constructor(private readonly options: InterpreterOptions) {}

  wrote(buffer: WatchedBuffer, offset: number, size: number): void {
    this.written.marksOf(buffer).fill(1, offset, offset + size);
  }

  async submit(device: GPUDevice, commands: readonly Command[]): Promise<boolean> {
    const other = commands.find((command) => command.kind === 'other');
    if (other) {
      const why = `Races and stray indices were not looked for in work that uses ${other.name}.`;
      this.notChecked.push({ name: 'wgsl-sanitizer', why });
    }
    if (this.notChecked.length > 0) return false;
    const contents = await download(device, commands);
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
          marks.set(part(this.written.marksOf(command.from)));
        }
        if (offset + size > to.size) return false;
        if (this.options.marksUnwritten && to.usage & USAGE.MAP_READ)
          for (let at = 0; at < size; at++) if (!marks[at]) bytes[at] = UNWRITTEN_BYTE;
        contents.get(to)?.set(bytes, offset);
        this.written.marksOf(to).set(marks, offset);
        writes.push([to, offset, bytes]);
      }
    }
    for (const [buffer, offset, bytes] of writes) device.queue.writeBuffer(real(buffer), offset, bytes);
    return true;
  }

  async #dispatch(dispatch: Dispatch, contents: Contents, writes: [WatchedBuffer, number, Uint8Array][]) {
    const { program, bindings, grid } = dispatch;
    const { source, constants } = program;
    const entry = program.entry ?? orElse(() => reflectModule(source).entryPoints[0], '');
    const sanitizer = new Sanitizer(this.options.device, {
      ...this.options,
      locate: (line, column) => placeInShader(program, line, column),
      watcher: this.written.watcherOf(dispatch, entry, contents, this.options),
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
