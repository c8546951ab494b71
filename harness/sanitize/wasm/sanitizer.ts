// The wasm sanitizer: runs a module with every access checked, under a chosen relaxed-SIMD machine, or as it is.
//
// The module is rewritten once. Each instruction that touches memory is a *site*, and gets a call of the `check` hook
// before it (instrument.ts). Each relaxed instruction becomes a call of ordinary code that behaves as one machine does
// (relaxed-code.ts). The hook first asks a cache, in wasm, whether the access lies in the rows that its site touched
// last (site-cache.ts). Only a miss reaches JavaScript, which searches the regions of the call. An access outside them
// all stops the call, and the stack of that moment leads to the lines of source (source-lines.ts).
//
// Invariants:
// - The rewrite only appends to the module, so functions keep their indices, and offsets map back to the original.
// - An access is checked before it happens, so a stray write damages nothing.
// - The cache is empty between calls, so the regions of one call never allow an access of the next.
// - The kernel can reach neither the hooks nor the cache, and cannot hide a fault by catching the exception.
// - Code that cannot be rewritten runs as it is, and is listed in `notChecked`.

import { KernelError, messageOf } from '../../../src/errors.js';
import type { EditedModule } from '../../../src/wasm/binary/editor.js';
import { UnknownInstructionError } from '../../../src/wasm/binary/instructions.js';
import { instructionsOf, PAGE_BYTES, type WasmModule } from '../../../src/wasm/binary/module.js';
import { entryFinder } from '../../../src/wasm/instance.js';
import { Footprint, type Region } from '../../model/regions.js';
import type { Fault, NotChecked } from '../../model/verdict.js';
import { describeAccess } from '../describe-access.js';
import { fma } from './fma.js';
import { heapRewriter } from './heap.js';
import { type FindExport, HookedEditor } from './hooks.js';
import { instrument, type Site } from './instrument.js';
import { machineNamed } from './relaxed.js';
import { relaxedRewriter } from './relaxed-code.js';
import { siteCache } from './site-cache.js';
import { type CodePoint, framesOf, isLibrary, SourceLines } from './source-lines.js';

export interface WasmChecks {
  /** Check every access against the regions of each call. */
  memory?: boolean;
  /** A name from `relaxedBehaviours`. */
  relaxed?: string;
  /** Lets `openHeap` give an instance memory to grow into. */
  heap?: boolean;
}

/** Without regions, no access is checked. Any error but a trap or a KernelError is an import's own, and is thrown. */
export type SanitizedCall = (
  entry: string,
  args: readonly (number | bigint)[],
  regions?: readonly Region[],
) => Fault | undefined;

const MOST_PLACES = 3;
/** A Rust panic traps more calls deep than V8 records by default. */
const MOST_FRAMES = 30;

/** The regions of one call, ready for the hook. */
interface Watch {
  regions: readonly Region[];
  readable: Footprint[];
  writable: Footprint[];
  fault?: Fault;
}

function watchOf(regions: readonly Region[]): Watch {
  return {
    regions,
    readable: regions.map((region) => new Footprint(region, region.writable ? 0 : region.overread)),
    writable: regions.filter(({ writable }) => writable).map((region) => new Footprint(region)),
  };
}

function compile(bytes: Uint8Array, file: string): WebAssembly.Module {
  try {
    return new WebAssembly.Module(bytes as BufferSource);
  } catch (error) {
    throw new KernelError('compile', `${file}: ${messageOf(error)}`);
  }
}

export class WasmSanitizer {
  readonly compiled: WebAssembly.Module;
  readonly notChecked: NotChecked[] = [];
  readonly #lines: SourceLines;
  readonly #sites: Site[] = [];
  readonly #editor?: HookedEditor;
  readonly #edited?: EditedModule;

  /** Throws a KernelError if the module does not compile. */
  constructor(module: WasmModule, checks: WasmChecks & { sourceMap?: string } = {}) {
    this.#lines = new SourceLines(module, checks.sourceMap);
    // An invalid module could name what the rewrite adds, and so become valid.
    if ((checks.memory || checks.relaxed || checks.heap) && WebAssembly.validate(module.bytes as BufferSource)) {
      this.#editor = this.#rewrite(module, checks);
      this.#edited = this.#editor.finish();
    }
    this.compiled = compile(this.#edited?.bytes ?? module.bytes, module.file);
  }

  #rewrite(module: WasmModule, { heap, memory, relaxed }: WasmChecks): HookedEditor {
    const editor = new HookedEditor(module);
    const rewriteRelaxed = relaxed ? relaxedRewriter(editor, machineNamed(relaxed)) : undefined;
    const rewriteHeap = heap ? heapRewriter(editor) : undefined;
    const plainMemory = module.memories.length <= 1 && !module.memories[0]?.wide;
    if (memory && !plainMemory) {
      this.notChecked.push({ name: 'wasm-memory', why: 'accesses are checked only in a single 32-bit memory' });
    }
    for (const owner of module.functions) {
      try {
        const instructions = instructionsOf(module, owner);
        const kept = rewriteHeap?.(owner, instructions) ?? instructions;
        if (memory && plainMemory) instrument(editor, owner, kept, this.#sites);
        rewriteRelaxed?.(owner, instructions);
      } catch (error) {
        if (!(error instanceof UnknownInstructionError)) throw error;
        if (this.notChecked.some(({ name }) => name === 'wasm-instruction')) continue;
        const unchecked = `${this.#lines.functionName(owner.index)} runs without memory and relaxed-SIMD checks`;
        this.notChecked.push({ name: 'wasm-instruction', why: `${error.message}, so ${unchecked}` });
      }
    }
    return editor;
  }

  /** Throws a KernelError if the module does not link or its start function traps. */
  instantiate(imports: WebAssembly.Imports): { exports: WebAssembly.Exports; call: SanitizedCall } {
    try {
      const { exports } = new WebAssembly.Instance(this.compiled, imports);
      return { exports, call: this.connect(entryFinder(exports)) };
    } catch (error) {
      if (error instanceof WebAssembly.LinkError) throw new KernelError('compile', error.message);
      if (error instanceof KernelError) throw error;
      const { message, places } = this.#faultOf(error);
      throw new KernelError('trap', `while the module starts, ${message}`, places);
    }
  }

  /** Takes over an instance of `compiled` that the caller has made. */
  connect(find: FindExport): SanitizedCall {
    const sites = this.#sites;
    const cache = siteCache();
    cache.reserve(sites.length);
    let watch: Watch | undefined;

    const check = (base: number, length: number, index: number) => {
      if (watch === undefined || length === 0) return;
      const site = sites[index];
      const address = (base >>> 0) + site.offset;
      const end = address + (length >>> 0);
      if (site.action !== 'grow') {
        const allowed = site.action === 'read' ? watch.readable : watch.writable;
        for (const footprint of allowed) {
          if (footprint.covers(address, end)) return cache.remember(index, site.offset, footprint.rowsAround(address));
        }
      }
      // The fault is kept here, where a kernel that catches the exception cannot lose it.
      const stop = new Error('stopped at a stray access');
      watch.fault ??= this.#strayFault(site, address, end - address, watch.regions, stop);
      throw stop;
    };
    this.#editor?.connect(find, { check, fma });

    return (entry, args, regions) => {
      const current = regions && sites.length > 0 ? watchOf(regions) : undefined;
      const { stackTraceLimit } = Error;
      watch = current;
      Error.stackTraceLimit = MOST_FRAMES;
      try {
        find(entry)(...args);
        return current?.fault;
      } catch (error) {
        return current?.fault ?? this.#faultOf(error);
      } finally {
        watch = undefined;
        Error.stackTraceLimit = stackTraceLimit;
        cache.clear();
      }
    };
  }

  #strayFault(site: Site, address: number, bytes: number, regions: readonly Region[], stop: Error): Fault {
    // The first two frames are the site cache's and the site's own.
    const { where, places } = this.#locate([site, ...this.#originsOf(stop, 2)]);
    if (site.action === 'grow') {
      const rule = 'a kernel may use only the memory that its module starts with';
      const message = `memory.grow${where} asks for ${bytes * PAGE_BYTES} more bytes, but ${rule}`;
      return { kind: 'limit', message, places };
    }
    const access = describeAccess({ address, bytes, writes: site.action === 'write' }, regions);
    return { kind: `stray-${site.action}`, message: `${site.instruction}${where} ${access}`, places };
  }

  #faultOf(error: unknown): Fault {
    if (error instanceof KernelError) {
      const traced = this.#locate(this.#originsOf(error)).places;
      return { kind: error.kind, message: error.message, places: traced.length > 0 ? traced : error.places };
    }
    // A thrown value that is not an Error is an exception of the kernel's own. A RangeError is an overflowing stack.
    if (!(error instanceof Error)) return { kind: 'trap', message: 'the kernel threw an exception' };
    if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) throw error;
    const { where, places } = this.#locate(this.#originsOf(error));
    return { kind: 'trap', message: `${error.message}${where}`, places };
  }

  #originsOf(error: Error, skipped = 0): CodePoint[] {
    return framesOf(error)
      .slice(skipped)
      .flatMap(({ functionIndex, start }) => {
        const origin = this.#edited ? this.#edited.originOf(functionIndex, start) : start;
        return origin === undefined ? [] : [{ functionIndex, start: origin }];
      });
  }

  /** `points` is an instruction and the calls that led to it. Without a line, its offset lets a disassembler find it. */
  #locate(points: readonly CodePoint[]) {
    if (points.length === 0) return { where: '', places: [] };
    const own = points.map((point) => this.#lines.placesOf(point).filter(({ file }) => !isLibrary(file)));
    const first = own.findIndex((places) => places.length > 0);
    const { functionIndex, start } = points[Math.max(first, 0)];
    const offset = first >= 0 ? '' : ` (byte 0x${start.toString(16)} of the module)`;
    return {
      where: ` in ${this.#lines.functionName(functionIndex)}${offset}`,
      places: own.flat().slice(0, MOST_PLACES),
    };
  }
}
