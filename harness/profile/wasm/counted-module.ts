// A module that counts how often each stretch of its code runs, and the lines that those came from.

import type { SourcePlace } from '../../../src/errors.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { WasmFunction, WasmModule } from '../../../src/wasm/binary/module.js';
import { isOwnFile, readable } from '../../sanitize/wasm/branches.js';
import { doomedStretches } from '../../sanitize/wasm/decisions.js';
import { RecordingEditor } from '../../sanitize/wasm/recording-code.js';
import { SourceLines } from '../../sanitize/wasm/source-lines.js';
import type { Stretch } from '../../sanitize/wasm/stretches.js';
import type { Advice } from '../profile.js';
import { greatestOf } from '../tally.js';

export type Spot = Pick<Advice, 'place' | 'where'>;

/** A stretch that ran. */
export interface Ran {
  counted: CountedModule;
  owner: WasmFunction;
  stretch: Stretch;
  runs: number;
}

export interface Debugging {
  sourceMap?: string;
  /** From a place as the module's debugging data name it to one in the user's files. */
  locate?(place: SourcePlace): SourcePlace;
}

export const calleeOf = ({ opcode, immediates }: Instruction): number | undefined =>
  /^(return_)?call$/.test(opcode.name) ? immediates[0] : undefined;

export class CountedModule {
  readonly bytes: Uint8Array;
  readonly recordBytes: number;
  /** By the index of their function. */
  readonly stretches: Stretch[][];
  /** Those from which every path traps. */
  readonly doomed: ReadonlySet<Stretch>;
  ran: Ran[] = [];
  readonly #counters: (Omit<Ran, 'runs'> & { at: number })[];
  readonly #lines: SourceLines;

  /** A stretch that runs more than `mostRuns` times traps, so that a kernel which hangs is stopped. */
  constructor(
    readonly original: WasmModule,
    private readonly mostRuns: number,
    private readonly debugging: Debugging,
  ) {
    this.#lines = new SourceLines(original, debugging.sourceMap);
    this.stretches = original.functions.map((owner) => readable(original, owner));
    const unread = original.functions.find(({ body, index }) => body && this.stretches[index].length === 0);
    if (unread) throw new Error(`${this.#lines.functionName(unread.index)} has an instruction that is not known`);
    this.doomed = doomedStretches(original, this.stretches);
    const editor = new RecordingEditor(original);
    this.#counters = original.functions.flatMap((owner) =>
      this.stretches[owner.index]
        .filter(({ instructions }) => instructions.length > 0)
        .map((stretch) => ({ counted: this, owner, stretch, at: editor.counter(owner, stretch, mostRuns) })),
    );
    this.bytes = editor.finish();
    this.recordBytes = editor.bytes;
  }

  /** Takes what the module's `COLLECT` wrote. */
  read(record: Uint8Array): void {
    const view = new DataView(record.buffer, record.byteOffset);
    const all = this.#counters.map(({ at, ...counter }) => ({ ...counter, runs: view.getFloat64(at, true) }));
    this.ran = all.filter(({ runs }) => runs > 0);
    if (this.ran.some(({ runs }) => runs > this.mostRuns)) throw new Error('it does not end, or takes far too long');
  }

  /** The user's line for an instruction. A library's code has that of the code before it, or of its commonest call. */
  spotOf(owner: WasmFunction, instruction: Instruction): Spot {
    const place = this.#ownPlace(owner, instruction.start, new Set());
    if (place) return { place: this.debugging.locate?.(place) ?? place };
    const where = `${this.#lines.functionName(owner.index)} at byte 0x${instruction.start.toString(16)} of the module`;
    return { place: { file: this.original.file }, where };
  }

  #ownPlace({ index }: WasmFunction, from: number, passed: Set<number>): SourcePlace | undefined {
    const before = this.stretches[index]
      .filter((stretch) => !this.doomed.has(stretch))
      .flatMap(({ instructions }) => instructions.filter(({ start }) => start <= from));
    for (const { start } of before.reverse()) {
      const place = this.#lines.placesOf({ functionIndex: index, start }).find(({ file }) => isOwnFile(file));
      if (place) return place;
    }
    passed.add(index);
    const calls = this.ran.flatMap(({ owner, stretch, runs }) =>
      stretch.instructions
        .filter((instruction) => calleeOf(instruction) === index && !passed.has(owner.index))
        .map(({ start }) => ({ owner, start, runs })),
    );
    if (calls.length === 0) return undefined;
    const { owner, start } = greatestOf(calls, ({ runs }) => runs);
    return this.#ownPlace(owner, start, passed);
  }
}
