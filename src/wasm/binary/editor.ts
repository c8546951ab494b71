// Rewrites a module. Everything new is appended, so every index of the original keeps its meaning.

import { Cursor, type ValueType } from './cursor.js';
import { assemble, encodeName, encodeSignature, encodeType, unsigned, vector } from './encode.js';
import type { ExternalKind, Signature, WasmFunction, WasmModule } from './module.js';
import { EXTERNAL_KINDS, PREAMBLE, readWasm, SECTION_IDS } from './module.js';

type Bytes = ArrayLike<number>;

/** Puts `bytes` in place of a range of the original. An empty range inserts before what starts there. */
export interface Splice {
  start: number;
  end: number;
  bytes: readonly number[];
}

export interface EditedModule {
  bytes: Uint8Array<ArrayBuffer>;
  /** Where the code at `offset` in a function of the original came from. */
  originOf(functionIndex: number, offset: number): number | undefined;
}

function concatenate(parts: readonly Bytes[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

const sized = (contents: Bytes) => concatenate([unsigned(contents.length), contents]);
const encodeLocal = (type: ValueType) => [1, ...encodeType(type)];

export class ModuleEditor {
  readonly #appended = new Map<number, Bytes[]>();
  readonly #splices = new Map<number, Splice[]>();
  readonly #locals = new Map<number, ValueType[]>();
  readonly #removed = new Set<number>();

  constructor(readonly module: WasmModule) {}

  /** Gives the item's position among those appended to its section. */
  #append(id: number, item: Bytes): number {
    return listIn(this.#appended, id).push(item) - 1;
  }

  addType(signature: Signature): number {
    return this.module.types.length + this.#append(SECTION_IDS.type, encodeSignature(signature));
  }

  /** `code` is text for `assemble`, without the closing `end`. */
  addFunction(signature: Signature, locals: readonly ValueType[], code: string): number {
    this.#append(SECTION_IDS.function, unsigned(this.addType(signature)));
    const body = sized([...vector(locals.map(encodeLocal)), ...assemble(`${code} end`)]);
    return this.module.functions.length + this.#append(SECTION_IDS.code, body);
  }

  addTable(length: number): number {
    const table = [...encodeType('funcref'), 0, ...unsigned(length)];
    return this.module.tables.length + this.#append(SECTION_IDS.table, table);
  }

  /** A mutable global that starts at 0. */
  addFlag(type: 'i32' | 'f64' = 'i32'): number {
    const global = [...encodeType(type), 1, ...assemble(`${type}.const 0 end`)];
    return this.module.globals.length + this.#append(SECTION_IDS.global, global);
  }

  addExport(name: string, kind: ExternalKind, index: number): void {
    this.#append(SECTION_IDS.export, [...encodeName(name), EXTERNAL_KINDS.indexOf(kind), ...unsigned(index)]);
  }

  addLocal({ index, params, body }: WasmFunction, type: ValueType): number {
    const declared = (body?.locals ?? []).reduce((sum, { count }) => sum + count, params.length);
    return declared + listIn(this.#locals, index).push(type) - 1;
  }

  /** Splices in one function must not overlap. */
  splice({ index }: WasmFunction, splice: Splice): void {
    listIn(this.#splices, index).push(splice);
  }

  /** Items that are added to it make a new one. */
  removeSection(id: number): void {
    this.#removed.add(id);
  }

  /** The function's splices in order, starting with those that declare its new locals. */
  #splicesOf({ index, body }: WasmFunction): Splice[] {
    const splices = (this.#splices.get(index) ?? []).toSorted((a, b) => a.start - b.start || a.end - b.end);
    const locals = this.#locals.get(index);
    if (!body || !locals) return splices;
    const cursor = new Cursor(this.module.bytes, this.module.file, body.start);
    const count = unsigned(cursor.unsigned() + locals.length);
    const declarations = { start: body.code, end: body.code, bytes: locals.flatMap(encodeLocal) };
    return [{ start: body.start, end: cursor.at, bytes: count }, declarations, ...splices];
  }

  #bodies(): Bytes[] {
    return this.module.functions.flatMap((owner) => {
      if (!owner.body) return [];
      let at = owner.body.start;
      const parts: Bytes[] = [];
      for (const { start, end, bytes } of this.#splicesOf(owner)) {
        parts.push(this.module.bytes.subarray(at, start), bytes);
        at = end;
      }
      return [sized(concatenate([...parts, this.module.bytes.subarray(at, owner.body.end)]))];
    });
  }

  #contents(id: number, bodies: Bytes[]): Bytes | undefined {
    const { bytes, file, sections } = this.module;
    const original = this.#removed.has(id) ? undefined : sections.find((section) => section.id === id);
    const appended = this.#appended.get(id) ?? [];
    if (!original && appended.length === 0) return undefined;
    if (id === SECTION_IDS.code)
      return concatenate([unsigned(bodies.length + appended.length), ...bodies, ...appended]);
    if (!original) return concatenate([unsigned(appended.length), ...appended]);
    if (appended.length === 0) return bytes.subarray(original.start, original.end);
    const cursor = new Cursor(bytes, file, original.start);
    const count = unsigned(cursor.unsigned() + appended.length);
    return concatenate([count, bytes.subarray(cursor.at, original.end), ...appended]);
  }

  /** Of the custom sections only the names are kept: the others describe code that has moved. */
  finish(): EditedModule {
    const { bytes, sections, functions } = this.module;
    const bodies = this.#bodies();
    const parts: Bytes[] = [PREAMBLE];
    for (const id of Object.values(SECTION_IDS).slice(1)) {
      const contents = this.#contents(id, bodies);
      if (contents) parts.push([id], sized(contents));
    }
    const names = sections.find(({ name }) => name === 'name');
    if (names) parts.push([SECTION_IDS.custom], sized(bytes.subarray(names.start, names.end)));
    const edited = concatenate(parts);
    let moved: WasmModule | undefined;
    const originOf = (functionIndex: number, offset: number) => {
      moved ??= readWasm(edited);
      const [before, after] = [functions[functionIndex]?.body, moved.functions[functionIndex]?.body];
      if (!before || !after) return undefined;
      let shift = after.start - before.start;
      for (const splice of this.#splicesOf(functions[functionIndex])) {
        if (offset < splice.start + shift) break;
        if (offset < splice.start + shift + splice.bytes.length) return splice.start;
        shift += splice.bytes.length - (splice.end - splice.start);
      }
      return offset - shift;
    };
    return { bytes: edited, originOf };
  }
}

function listIn<T>(lists: Map<number, T[]>, key: number): T[] {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  return list;
}
