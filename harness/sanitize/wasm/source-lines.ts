// Turns a byte offset in a module into a function and a line of source, by its source map or its DWARF.

import { TraceMap, traceSegment } from '@jridgewell/trace-mapping';
import type { SourcePlace } from '../../../src/errors.js';
import { placeIn } from '../../../src/text/code-frame.js';
import type { LineRange } from '../../../src/wasm/binary/dwarf.js';
import { readInlinedCalls } from '../../../src/wasm/binary/dwarf-calls.js';
import { readLineTables } from '../../../src/wasm/binary/dwarf-lines.js';
import type { WasmModule } from '../../../src/wasm/binary/module.js';

/** An instruction of the original module. */
export interface CodePoint {
  functionIndex: number;
  start: number;
}

/** A file or function of AssemblyScript's, Rust's or clang's own library, which a kernel's author did not write. */
export const isLibrary = (name: string): boolean =>
  /^~lib\/|^\/rustc\/|(^|\/)library\/(std|core|alloc|stdarch|panic_abort)\/|\/lib\/clang\//.test(name);

export class SourceLines {
  #map?: TraceMap;
  #ranges?: LineRange[];
  readonly #byFunction = new Map<number, LineRange[]>();

  constructor(
    readonly module: WasmModule,
    readonly sourceMap?: string,
  ) {}

  /** Without the file that AssemblyScript puts before it. */
  functionName(index: number): string {
    return this.module.functions[index]?.name?.replace(/^[\w~./-]*\//, '') ?? `function ${index}`;
  }

  /** The instruction's own place, and then those of the inlined calls that hold it, as far as they are known. */
  placesOf(point: CodePoint, framed = true): SourcePlace[] {
    try {
      return this.sourceMap ? this.#fromSourceMap(this.sourceMap, point, framed) : this.#fromDwarf(point);
    } catch {
      // Damaged debugging data costs the line, not the finding.
      return [];
    }
  }

  /** Those that the debugging data name. */
  files(): string[] {
    try {
      if (this.sourceMap) return new TraceMap(this.sourceMap).sources.flatMap((file) => file ?? []);
      return [...new Set(this.#allRanges().map(({ file }) => file))];
    } catch {
      return [];
    }
  }

  #fromSourceMap(sourceMap: string, { functionIndex, start }: CodePoint, framed: boolean): SourcePlace[] {
    this.#map ??= new TraceMap(sourceMap);
    const [mapped = 0, source, line = 0, column = 0] = traceSegment(this.#map, 0, start) ?? [];
    // The nearest entry may belong to the function before.
    if (source === undefined || mapped < (this.module.functions[functionIndex].body?.start ?? 0)) return [];
    const file = this.#map.sources[source] ?? this.module.file;
    const text = framed && this.#map.sourcesContent?.[source];
    return [text ? placeIn(file, text, line + 1, column + 1) : { file, line: line + 1, column: column + 1 }];
  }

  #allRanges(): LineRange[] {
    if (!this.#ranges) {
      const { ranges, files } = readLineTables(this.module);
      this.#ranges = ranges.concat(readInlinedCalls(this.module, files).reverse());
    }
    return this.#ranges;
  }

  #fromDwarf({ functionIndex, start }: CodePoint): SourcePlace[] {
    const { body = { start: 0, end: 0 } } = this.module.functions[functionIndex];
    const ranges =
      this.#byFunction.get(functionIndex) ??
      this.#allRanges().filter((range) => range.start < body.end && range.end > body.start);
    this.#byFunction.set(functionIndex, ranges);
    return ranges
      .filter((range) => range.line > 0 && range.start <= start && start < range.end)
      .map(({ file, line, column }) => ({ file, line, ...(column > 0 && { column }) }));
  }
}

/** The wasm frames of an error's stack, innermost first, as V8 and SpiderMonkey write them. */
export function framesOf(error: Error): CodePoint[] {
  const frames = (error.stack ?? '').matchAll(/wasm-function\[(\d+)\]:(0x[\da-f]+)\)?$/gm);
  return Array.from(frames, ([, index, offset]) => ({ functionIndex: Number(index), start: Number(offset) }));
}
