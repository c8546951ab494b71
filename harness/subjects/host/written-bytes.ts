// Marks each byte that one call has written. An unmarked byte of a buffer that an earlier call made is *stale*.
// Reading one is no fault by itself, since an engine may keep tables and uniforms, so such reads are only noted.

import type { SourcePlace } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import { placeAt } from '../../../src/text/code-frame.js';
import { reflect } from '../../../src/wgsl/language/reflect.js';
import { orElse } from '../../or-else.js';
import type { Watcher } from '../../sanitize/wgsl/dispatch-state.js';
import type { Dispatch, WatchedBuffer } from './gpu/commands.js';
import type { Contents } from './gpu/download.js';
import { current } from './gpu/recording.js';
import { shaderName } from './places.js';

export interface StaleRead {
  /** The same in another call of the same shape. */
  key: string;
  variable: string;
  places: SourcePlace[];
}

export interface StaleOptions {
  framesOf(dispatch: Dispatch): SourcePlace[];
  /** The key of a stale read that is to get zeros, as from a new buffer. */
  cleans?: string;
}

export class WrittenBytes {
  readonly staleReads = new Map<string, StaleRead>();
  readonly #marks = new Map<WatchedBuffer, Uint8Array>();
  #dispatches = 0;

  marksOf(buffer: WatchedBuffer): Uint8Array {
    const marks = this.#marks.get(buffer) ?? new Uint8Array(roundUp(buffer.size, 4));
    this.#marks.set(buffer, marks);
    return marks;
  }

  /** Marks the bytes that the shader writes, and notes the stale ones that it reads. */
  watcherOf(dispatch: Dispatch, entry: string, contents: Contents, options: StaleOptions): Watcher {
    const { program, bindings } = dispatch;
    const number = this.#dispatches++;
    const resources = orElse(() => reflect(program.source, { entry, constants: program.constants }).resources, []);
    const variables = new Map(
      resources.flatMap(({ name, group, binding }) => {
        const bound = bindings.find((one) => one.group === group && one.binding === binding);
        if (!bound) return [];
        const [key, marks, bytes] = [`${number} ${name}`, this.marksOf(bound.buffer), contents.get(bound.buffer)];
        const isOld = bound.buffer.madeIn !== current.recording.number;
        if (key === options.cleans && bytes) for (let at = 0; at < bytes.length; at++) if (!marks[at]) bytes[at] = 0;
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
            const places = [placeAt(shaderName(program.label), program.source, site), ...options.framesOf(dispatch)];
            this.staleReads.set(key, { key, variable: name, places });
          }
        }
      },
    };
  }
}
