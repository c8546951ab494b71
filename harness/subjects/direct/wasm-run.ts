// Runs the passes of a direct wasm kernel, for one call or several in turn.
//
// Passes of one source share an instance, and so its globals and its heap. Each further source has an instance of its
// own. Every buffer has the same address in all of them, and is copied over when the next pass is in another.

import { ceilDiv } from '../../../src/integers.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWasmKernel, WasmBuild } from '../../../src/manifest/direct/kernel.js';
import { inPass } from '../../../src/manifest/direct/passes.js';
import { heapBytes } from '../../../src/manifest/direct/values.js';
import { includedPath } from '../../../src/text/includes.js';
import type { MappedText } from '../../../src/text/mapped-text.js';
import { exportedFunction, PAGE_BYTES, readWasm, type WasmModule } from '../../../src/wasm/binary/module.js';
import type { Trace } from '../../model/coverage.js';
import { ownMemory } from '../../model/regions.js';
import type { Observation } from '../../model/subject.js';
import type { Fault, NotChecked } from '../../model/verdict.js';
import { openHeap } from '../../sanitize/wasm/heap.js';
import { type SanitizedCall, type WasmChecks, WasmSanitizer } from '../../sanitize/wasm/sanitizer.js';
import { growTo, harmless, type StartedKernel, startKernel, type TraceLog } from './wasm-instance.js';
import { type Recording, recordingOf } from './wasm-recording.js';
import { allocate, type PlacedCall, placeCall, type StagedCall } from './wasm-trial.js';

const GREW: Fault = {
  kind: 'limit',
  message: 'the kernel grew its memory, but may use only the memory that its module starts with',
};

/** One module, compiled under each set of checks when that is first needed. */
export class Variants {
  readonly module: WasmModule;
  readonly #sanitizers = new Map<string, WasmSanitizer>();
  #recording?: (Recording & { variants: Variants }) | false;

  constructor(
    readonly build: WasmBuild,
    private readonly heap: boolean,
    /** The source of a build for one shape. */
    private readonly filled?: MappedText,
  ) {
    this.module = readWasm(build.module, build.file);
  }

  get recording() {
    if (this.#recording === undefined) {
      const made = recordingOf(this.module, this.build, this.filled);
      this.#recording = !!made && { ...made, variants: new Variants(made.build, this.heap) };
    }
    return this.#recording;
  }

  under(checks: WasmChecks): WasmSanitizer {
    const key = `${checks.memory}/${checks.relaxed}`;
    const known =
      this.#sanitizers.get(key) ??
      new WasmSanitizer(this.module, { ...checks, heap: this.heap, sourceMap: this.build.sourceMap });
    this.#sanitizers.set(key, known);
    return known;
  }
}

export interface BuiltPass {
  pass: DirectWasmKernel;
  variants: Variants;
}

const HEAP_HINT = '. If it has an allocator, give that room with "heap" in the contract';

/** What one call may take from the heap. An allocator need not reuse what an earlier call of another size freed. */
function heapPages(kernel: DirectWasmKernel, calls: readonly StagedCall[]): number {
  const distinct = [...new Map(calls.map(({ job, call }) => [job, call])).values()];
  return distinct.reduce((pages, call) => pages + ceilDiv(heapBytes(kernel, scopeOf(kernel, call)), PAGE_BYTES), 0);
}

/** A source map's paths start from the source's folder. */
function inUserTerms(pass: DirectWasmKernel, { kind, message, places = [] }: Fault): Fault {
  const { file, sourceMap } = pass;
  const moved = places.map((place) => ({ ...place, file: sourceMap ? includedPath(file, place.file) : place.file }));
  const hint = kind === 'limit' && pass.contract.heap === undefined ? HEAP_HINT : '';
  return { kind, message: inPass(pass, kind === 'trap' ? harmless(message) : message + hint), places: moved };
}

export class WasmRun {
  readonly notChecked: NotChecked[] = [];
  readonly #steps: (BuiltPass & { instance: StartedKernel })[];
  readonly #heapBytes: number;
  /** For each instance with a heap, the pages that it wanted if it was refused them. */
  readonly #refused = new Map<StartedKernel, () => number>();
  readonly #addresses: (call: StagedCall) => Record<string, number>;
  readonly #recordings = new Map<StartedKernel, Recording>();

  /** Starts new instances, with room for each of the calls. With a trace, they record their branches. */
  constructor(
    private readonly kernel: DirectWasmKernel,
    passes: readonly BuiltPass[],
    checks: WasmChecks,
    private readonly calls: readonly StagedCall[],
    log?: TraceLog,
    private readonly trace?: Trace,
  ) {
    const instances = new Map<Variants, StartedKernel>();
    this.#steps = passes.map(({ pass, variants }) => {
      const recording = trace && variants.recording;
      const sanitizer = (recording ? recording.variants : variants).under(checks);
      if (!instances.has(variants)) this.notChecked.push(...sanitizer.notChecked);
      const instance = instances.get(variants) ?? startKernel(variants.module, sanitizer, log);
      instances.set(variants, instance);
      if (recording) this.#recordings.set(instance, recording);
      return { pass, variants, instance };
    });
    const spare = heapPages(kernel, calls);
    this.#heapBytes = spare * PAGE_BYTES;
    for (const instance of kernel.contract.heap === undefined ? [] : instances.values())
      this.#refused.set(instance, openHeap(instance.exports, instance.ownBytes / PAGE_BYTES, spare));
    const start = Math.max(...this.#steps.map(({ instance }) => instance.ownBytes)) + this.#heapBytes;
    const shared = allocate(kernel, start, calls);
    const roomFor = (call: StagedCall) => (call.high ? allocate(kernel, start, [call]) : shared);
    const end = Math.max(...calls.map((call) => roomFor(call).end));
    for (const instance of instances.values()) growTo(instance, end);
    this.#addresses = (call) => roomFor(call).addresses;
    // What ran as the module started is not the kernel.
    for (const [instance, { collect }] of this.#recordings) collect(instance);
  }

  /** The instance in which each pass runs. */
  get instances(): StartedKernel[] {
    return this.#steps.map(({ instance }) => instance);
  }

  /** Makes the calls, up to the first that has a fault. */
  observeEach(): Observation[] {
    const observations: Observation[] = [];
    for (const call of this.calls) {
      observations.push(this.#observe(call));
      if (observations[observations.length - 1].faults.length > 0) break;
    }
    for (const [instance, { collect }] of this.#recordings) collect(instance, this.trace);
    return observations;
  }

  /** Milliseconds for bare repeats of the last call, or the fault that stopped them. */
  timer(): (repeats: number) => number | Fault {
    const { placed, steps } = this.#place(this.calls[this.calls.length - 1]);
    return (repeats) => {
      let start = performance.now();
      for (let repeat = 0; repeat < repeats; repeat++) {
        placed.clear(steps[0].instance.memory);
        for (const { pass, instance, from, args } of steps) {
          if (from) {
            // The copy is the harness's work, and not the kernel's.
            const paused = performance.now();
            placed.carry(from.memory, instance.memory);
            start += performance.now() - paused;
          }
          const fault = this.#call(instance, pass.entry, args);
          if (fault) return inUserTerms(pass, fault);
        }
      }
      return performance.now() - start;
    };
  }

  /** Writes the call's buffers into the first instance. `from` is the one that holds them before a pass, if another. */
  #place(call: StagedCall) {
    const placed: PlacedCall = placeCall(this.kernel, call, this.#addresses(call));
    const steps = this.#steps.map(({ pass, variants, instance }, index) => {
      const before = this.#steps[index - 1]?.instance;
      const args = placed.argumentsOf(pass, exportedFunction(variants.module, pass.entry)?.params ?? []);
      return { pass, instance, args, from: before === instance ? undefined : before };
    });
    placed.write(steps[0].instance.memory);
    return { placed, steps };
  }

  /** Whatever else goes wrong once an allocator has been refused follows from that. */
  #call(instance: StartedKernel, ...call: Parameters<SanitizedCall>): Fault | undefined {
    const fault = instance.call(...call);
    const wanted = (this.#refused.get(instance)?.() ?? 0) * PAGE_BYTES;
    if (wanted === 0) return fault;
    const allowed = `"heap" in the contract allows ${this.#heapBytes} here, in whole pages`;
    const message = `memory.grow asks for ${wanted} bytes beyond the module's starting memory, and ${allowed}. Raise it, or free what a call allocates`;
    return { kind: 'limit', message, places: fault?.places };
  }

  #observe(call: StagedCall): Observation {
    const { placed, steps } = this.#place(call);
    for (const { pass, instance, from, args } of steps) {
      const { memory, ownBytes } = instance;
      if (from) placed.carry(from.memory, memory);
      const size = memory.buffer.byteLength;
      const regions = [ownMemory(ownBytes + this.#heapBytes), ...placed.regions];
      const fault = this.#call(instance, pass.entry, args, regions) ?? (memory.buffer.byteLength > size && GREW);
      if (fault) return { outputs: {}, faults: [inUserTerms(pass, fault)] };
      const [damage] = pass.passName ? placed.damage(memory) : [];
      if (damage) return { outputs: {}, faults: [inUserTerms(pass, damage)] };
    }
    return placed.observe(steps[steps.length - 1].instance.memory);
  }
}
