// Runs the passes of a direct wasm kernel, for one call or several in turn.
//
// Passes of one source share an instance, and so its globals and its heap. Each further source has an instance of its
// own. Every buffer has the same address in all of them, and is copied over when the next pass is in another.

import type { DirectWasmKernel, WasmBuild } from '../../../src/manifest/direct/kernel.js';
import { inPass } from '../../../src/manifest/direct/passes.js';
import { includedPath } from '../../../src/text/includes.js';
import { exportedFunction, readWasm, type WasmModule } from '../../../src/wasm/binary/module.js';
import { ownMemory } from '../../model/regions.js';
import type { Observation } from '../../model/subject.js';
import type { Fault, NotChecked } from '../../model/verdict.js';
import { type WasmChecks, WasmSanitizer } from '../../sanitize/wasm/sanitizer.js';
import { growTo, harmless, type StartedKernel, startKernel, type TraceLog } from './wasm-instance.js';
import { allocate, type PlacedCall, placeCall, type StagedCall } from './wasm-trial.js';

const GREW: Fault = {
  kind: 'limit',
  message: 'the kernel grew its memory, but may use only the memory that its module starts with',
};

/** One module, compiled under each set of checks when that is first needed. */
export class Variants {
  readonly module: WasmModule;
  readonly #sanitizers = new Map<string, WasmSanitizer>();

  constructor(readonly build: WasmBuild) {
    this.module = readWasm(build.module, build.file);
  }

  under(checks: WasmChecks): WasmSanitizer {
    const key = `${checks.memory}/${checks.relaxed}`;
    const known =
      this.#sanitizers.get(key) ?? new WasmSanitizer(this.module, { ...checks, sourceMap: this.build.sourceMap });
    this.#sanitizers.set(key, known);
    return known;
  }
}

export interface BuiltPass {
  pass: DirectWasmKernel;
  variants: Variants;
}

/** A source map's paths start from the source's folder. */
function inUserTerms(pass: DirectWasmKernel, { kind, message, places = [] }: Fault): Fault {
  const { file, sourceMap } = pass;
  const moved = places.map((place) => ({ ...place, file: sourceMap ? includedPath(file, place.file) : place.file }));
  return { kind, message: inPass(pass, kind === 'trap' ? harmless(message) : message), places: moved };
}

export class WasmRun {
  readonly notChecked: NotChecked[] = [];
  readonly #steps: (BuiltPass & { instance: StartedKernel })[];
  readonly #addresses: Record<string, number>;

  /** Starts new instances, with room for each of the calls. */
  constructor(
    private readonly kernel: DirectWasmKernel,
    passes: readonly BuiltPass[],
    checks: WasmChecks,
    private readonly calls: readonly StagedCall[],
    log?: TraceLog,
  ) {
    const instances = new Map<Variants, StartedKernel>();
    this.#steps = passes.map(({ pass, variants }) => {
      const sanitizer = variants.under(checks);
      if (!instances.has(variants)) this.notChecked.push(...sanitizer.notChecked);
      const instance = instances.get(variants) ?? startKernel(variants.module, sanitizer, log);
      instances.set(variants, instance);
      return { pass, variants, instance };
    });
    const start = Math.max(...this.#steps.map(({ instance }) => instance.ownBytes));
    const { addresses, end } = allocate(kernel, start, calls);
    for (const instance of instances.values()) growTo(instance, end);
    this.#addresses = addresses;
  }

  /** Makes the calls, up to the first that has a fault. */
  observeEach(): Observation[] {
    const observations: Observation[] = [];
    for (const call of this.calls) {
      observations.push(this.#observe(call));
      if (observations[observations.length - 1].faults.length > 0) break;
    }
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
          const fault = instance.call(pass.entry, args);
          if (fault) return inUserTerms(pass, fault);
        }
      }
      return performance.now() - start;
    };
  }

  /** Writes the call's buffers into the first instance. `from` is the one that holds them before a pass, if another. */
  #place(call: StagedCall) {
    const placed: PlacedCall = placeCall(this.kernel, call, this.#addresses);
    const steps = this.#steps.map(({ pass, variants, instance }, index) => {
      const before = this.#steps[index - 1]?.instance;
      const args = placed.argumentsOf(pass, exportedFunction(variants.module, pass.entry)?.params ?? []);
      return { pass, instance, args, from: before === instance ? undefined : before };
    });
    placed.write(steps[0].instance.memory);
    return { placed, steps };
  }

  #observe(call: StagedCall): Observation {
    const { placed, steps } = this.#place(call);
    for (const { pass, instance, from, args } of steps) {
      const { memory, ownBytes } = instance;
      if (from) placed.carry(from.memory, memory);
      const size = memory.buffer.byteLength;
      const regions = [ownMemory(ownBytes), ...placed.regions];
      const fault = instance.call(pass.entry, args, regions) ?? (memory.buffer.byteLength > size && GREW);
      if (fault) return { outputs: {}, faults: [inUserTerms(pass, fault)] };
      const [damage] = pass.passName ? placed.damage(memory) : [];
      if (damage) return { outputs: {}, faults: [inUserTerms(pass, damage)] };
    }
    return placed.observe(steps[steps.length - 1].instance.memory);
  }
}
