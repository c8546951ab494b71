// Records which branches of a user's wasm ran, in terms of the source.
//
// A compiler may copy one piece of source many times: it inlines, unrolls, and keeps a slow loop beside a fast one. So
// a branch is named by the place in the source that is most its own, and has run once any copy of that place has.
// Without lines, each stretch of code stands for itself. Lines are looked up only for functions that run.

import type { SourcePlace } from '../../../src/errors.js';
import { type Instruction, UnknownInstructionError } from '../../../src/wasm/binary/instructions.js';
import type { WasmFunction, WasmModule } from '../../../src/wasm/binary/module.js';
import { BOTH_OUTCOMES, type Branch, placeId, type Trace } from '../../model/coverage.js';
import { branchesAfter, doomedStretches, probesIn, workOf } from './decisions.js';
import { type Probe, RecordingEditor, readingAt } from './recording-code.js';
import { isLibrary, SourceLines } from './source-lines.js';
import { type Stretch, stretchesOf } from './stretches.js';

const LIBRARY_FUNCTION = new RegExp(
  [
    '^(__|_?_ZN\\d*(core|std|alloc|compiler_builtins)|_ZNK?St|<?(core|std|alloc|compiler_builtins)::|rust_|emscripten_)',
    '^(dl)?(malloc|calloc|realloc|free|aligned_alloc|posix_memalign|sbrk|mem(cpy|set|move|cmp)|strlen|v?[fs]?n?printf)$',
    '^(exp|exp2|expm1|log|log2|log1p|pow|tanh|erf|erfc|fma|fmin|fmax|fmod|l?l?round|l?l?rint|scalbn|ldexp|frexp)f?$',
  ].join('|'),
);
const LIBRARY_FILE =
  /(wasi-libc|wasi-sysroot|wasisdk|musl|emscripten|emsdk|compiler-rt|cargo\/registry|rust\/deps)[/:]/;

export const isOwnFile = (file: string) => !isLibrary(file) && !LIBRARY_FILE.test(file);

interface Watched {
  owner: WasmFunction;
  stretches: Stretch[];
  /** The stretches that have yet to run, each with the offset of its flag. */
  waiting: Map<Stretch, number>;
  probes: { probe: Probe; at: number; id?: string; outcomes: number }[];
  source?: OwnSource;
}

/** What the source says of one function. */
interface OwnSource {
  /** The places in the user's files of each stretch's work, by `placeId`. */
  places: Map<Stretch, Map<string, Instruction>>;
  /** How many stretches have each place. */
  copies: Map<string, number>;
  /** It is the user's, though there are no lines to show it. */
  isBare: boolean;
}

export interface BranchOptions {
  sourceMap?: string;
  /** From a place as the module's debugging data name it to one in the user's files. */
  locate?(place: SourcePlace): SourcePlace;
}

export class WasmBranches {
  /** The module that records. */
  readonly module: Uint8Array;
  /** The length of what its `COLLECT` writes. */
  readonly recordBytes: number;
  readonly #lines: SourceLines;
  #hasLines?: boolean;
  readonly #doomed: Set<Stretch>;
  readonly #functions: Watched[] = [];
  readonly #ranPlaces = new Set<string>();
  /** The branches of decisions that have run, until they run too. */
  readonly #frontier = new Map<Stretch, { watched: Watched; id: string; key?: string; start: number }>();

  constructor(
    private readonly original: WasmModule,
    private readonly options: BranchOptions = {},
  ) {
    this.#lines = new SourceLines(original, options.sourceMap);
    const all = original.functions.map((owner) => readable(original, owner));
    this.#doomed = doomedStretches(original, all);
    const editor = new RecordingEditor(original);
    for (const owner of original.functions) {
      const { name = '', index } = owner;
      // A function of the library may have the user's inlined in it, which only lines can tell.
      if ((isLibrary(name) && !name.startsWith('~lib/tilecheck/')) || LIBRARY_FUNCTION.test(name)) continue;
      const stretches = all[index].filter((one) => one.instructions.length > 0 && !this.#doomed.has(one));
      const waiting = new Map(stretches.map((one) => [one, editor.flag(owner, one)]));
      const probes = stretches.flatMap((one) => probesIn(original, one, this.#doomed));
      const watched = probes.map((probe) => ({ probe, at: editor.probe(owner, probe), outcomes: 0 }));
      this.#functions.push({ owner, stretches, waiting, probes: watched });
    }
    this.module = editor.finish();
    this.recordBytes = editor.bytes;
  }

  /** Tells the trace what a record shows. */
  tell(trace: Trace, record: Uint8Array): void {
    let isNews = false;
    for (const watched of this.#functions) {
      for (const [stretch, at] of watched.waiting) {
        if (!record[at]) continue;
        this.#enter(watched, stretch);
        isNews = true;
      }
      for (const one of watched.probes) {
        if (!record[one.at] || one.outcomes === BOTH_OUTCOMES) continue;
        one.id ??= this.#probeId(watched, one.probe, one.at);
        one.outcomes = one.id ? one.outcomes | record[one.at] : BOTH_OUTCOMES;
        if (one.id) trace.comparison(one.id, readingAt(record, one.at, one.probe));
      }
    }
    if (!isNews) return;
    for (const [stretch, { watched, id, key = '', start }] of this.#frontier) {
      const ran = !watched.waiting.has(stretch) || this.#ranPlaces.has(key);
      trace.branch(id, ran, () => this.#describe(watched.owner, start));
      if (ran) this.#frontier.delete(stretch);
    }
  }

  #enter(watched: Watched, stretch: Stretch): void {
    const { owner, stretches } = watched;
    const { places, copies, isBare } = this.#sourceOf(watched);
    watched.waiting.delete(stretch);
    for (const key of places.get(stretch)?.keys() ?? []) this.#ranPlaces.add(key);
    const branches = branchesAfter(this.original, stretch, this.#doomed);
    if (branches.length === 0 || !this.#isOwn(watched, stretch.instructions[stretch.instructions.length - 1])) return;
    for (const branch of branches) {
      const [rarest] = [...(places.get(branch) ?? [])].sort(([a], [b]) => (copies.get(a) ?? 0) - (copies.get(b) ?? 0));
      if (rarest) {
        const [key, { start }] = rarest;
        this.#frontier.set(branch, { watched, id: this.#idAt(owner, start) ?? key, key, start });
      } else if (isBare) {
        const id = `function ${owner.index} stretch ${stretches.indexOf(branch)}`;
        this.#frontier.set(branch, { watched, id, start: branch.start });
      }
    }
  }

  #sourceOf(watched: Watched): OwnSource {
    if (watched.source) return watched.source;
    const places: OwnSource['places'] = new Map();
    const copies = new Map<string, number>();
    for (const stretch of watched.stretches) {
      const own = new Map<string, Instruction>();
      for (const instruction of workOf(stretch)) {
        const place = this.#ownPlace(watched.owner, instruction.start);
        if (place && !own.has(placeId(place))) own.set(placeId(place), instruction);
      }
      for (const key of own.keys()) copies.set(key, (copies.get(key) ?? 0) + 1);
      places.set(stretch, own);
    }
    this.#hasLines ??= this.#lines.files().some(isOwnFile);
    const isBare = !this.#hasLines;
    watched.source = { places, copies, isBare };
    return watched.source;
  }

  /** Code that was inlined from a library has the place of its call. */
  #ownPlace({ index }: WasmFunction, start: number, framed = false): SourcePlace | undefined {
    return this.#lines.placesOf({ functionIndex: index, start }, framed).find(({ file }) => isOwnFile(file));
  }

  #isOwn(watched: Watched, { start }: Instruction): boolean {
    const [place] = this.#lines.placesOf({ functionIndex: watched.owner.index, start }, false);
    const { copies, isBare } = this.#sourceOf(watched);
    return place ? isOwnFile(place.file) : isBare || copies.size > 0;
  }

  #idAt(owner: WasmFunction, start: number): string | undefined {
    const place = this.#ownPlace(owner, start);
    return place && placeId(this.options.locate?.(place) ?? place);
  }

  /** Empty if the comparison is not the user's. */
  #probeId(watched: Watched, { instruction, against }: Probe, at: number): string {
    if (!this.#isOwn(watched, instruction)) return '';
    return `${this.#idAt(watched.owner, instruction.start) ?? at} ${instruction.opcode.name} ${against}`;
  }

  #describe(owner: WasmFunction, start: number): Omit<Branch, 'id'> {
    const place = this.#ownPlace(owner, start, true);
    if (place) return { place: this.options.locate?.(place) ?? place };
    return { what: `${this.#lines.functionName(owner.index)} at byte 0x${start.toString(16)} of the module` };
  }
}

/** A function with an unknown instruction is left as it is. The sanitizer reports it as not checked. */
export function readable(module: WasmModule, owner: WasmFunction): Stretch[] {
  try {
    return stretchesOf(module, owner);
  } catch (error) {
    if (error instanceof UnknownInstructionError) return [];
    throw error;
  }
}
