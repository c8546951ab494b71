// Rewrites a module so that it records which stretches ran or how often, and the operands of its comparisons.
//
// All is kept in new globals, so the kernel's memory is untouched and no call leaves wasm. Once a comparison has gone
// both ways, as a loop's soon has, it costs one test. An added export copies the globals to memory and clears them.

import type { ValueType } from '../../../src/wasm/binary/cursor.js';
import { ModuleEditor } from '../../../src/wasm/binary/editor.js';
import { assemble } from '../../../src/wasm/binary/encode.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { WasmFunction, WasmModule } from '../../../src/wasm/binary/module.js';
import { BOTH_OUTCOMES, type Reading } from '../../model/coverage.js';
import type { Stretch } from './stretches.js';

/** Takes the address at which to write the record. */
export const COLLECT = 'tilecheck.collect';

/** A comparison of the two operands of an instruction, or of its last with a number. */
export interface Probe {
  instruction: Instruction;
  type: ValueType;
  against?: number;
}

const READING_BYTES = 17;
const AS_F64: Partial<Record<ValueType, string>> = {
  // Signed even for an unsigned test, where `x - low < count` is a range that small numbers lie just below.
  i32: 'f64.convert_i32_s',
  i64: 'f64.convert_i64_s',
  f32: 'f64.promote_f32',
};

export class RecordingEditor {
  /** The length of a record. */
  bytes = 0;
  readonly #editor: ModuleEditor;
  readonly #collect: string[] = [];
  readonly #locals = new Map<string, number>();

  constructor(module: WasmModule) {
    this.#editor = new ModuleEditor(module);
  }

  /** Gives the offset in a record of a byte that is 1 if the stretch ran. */
  flag(owner: WasmFunction, { start }: Stretch): number {
    const flag = this.#editor.addFlag();
    this.#editor.splice(owner, { start, end: start, bytes: assemble(`i32.const 1 global.set ${flag}`) });
    return this.#collectByte(flag);
  }

  /** Gives the offset in a record of an f64 that counts the stretch's runs. It traps at the one after `most`. */
  counter(owner: WasmFunction, { start }: Stretch, most: number): number {
    const runs = this.#editor.addFlag('f64');
    const code = `global.get ${runs} f64.const 1 f64.add global.set ${runs}
      global.get ${runs} f64.const ${most} f64.gt if unreachable end`;
    this.#editor.splice(owner, { start, end: start, bytes: assemble(code) });
    this.#collect.push(`local.get 0 global.get ${runs} f64.store 0 ${this.bytes} f64.const 0 global.set ${runs}`);
    this.bytes += 8;
    return this.bytes - 8;
  }

  /** Gives the offset in a record for `readingAt`. A stretch gets its flag before its probes. */
  probe(owner: WasmFunction, { instruction, type, against }: Probe): number {
    const editor = this.#editor;
    const [a, b] = ['a', 'b'].map((name) => this.#local(owner, name, type));
    const [x, y] = ['x', 'y'].map((name) => this.#local(owner, name, 'f64'));
    const [outcomes, left, right] = [editor.addFlag(), editor.addFlag('f64'), editor.addFlag('f64')];
    const [keep, second, test] =
      against === undefined
        ? [`local.set ${b} local.tee ${a} local.get ${b}`, `local.get ${b}`, instruction.opcode.name]
        : [`local.tee ${a}`, `${type}.const ${against}`, `${type}.eq`];
    const widen = AS_F64[type] ?? '';
    const code = `${keep}
      global.get ${outcomes} i32.const ${BOTH_OUTCOMES} i32.ne
      if
        local.get ${a} ${widen} local.tee ${x} ${second} ${widen} local.tee ${y} f64.sub f64.abs
        global.get ${left} global.get ${right} f64.sub f64.abs f64.lt
        global.get ${outcomes} i32.eqz i32.or
        if local.get ${x} global.set ${left} local.get ${y} global.set ${right} end
        i32.const 1 local.get ${a} ${second} ${test} i32.shl global.get ${outcomes} i32.or global.set ${outcomes}
      end`;
    editor.splice(owner, { start: instruction.start, end: instruction.start, bytes: assemble(code) });
    const at = this.#collectByte(outcomes);
    this.#collect.push(`local.get 0 global.get ${left} f64.store 0 ${at + 1}`);
    this.#collect.push(`local.get 0 global.get ${right} f64.store 0 ${at + 9}`);
    this.bytes = at + READING_BYTES;
    return at;
  }

  finish(): Uint8Array {
    const collect = this.#editor.addFunction({ params: ['i32'], results: [] }, [], this.#collect.join(' '));
    this.#editor.addExport(COLLECT, 'function', collect);
    return this.#editor.finish().bytes;
  }

  #collectByte(global: number): number {
    this.#collect.push(`local.get 0 global.get ${global} i32.store8 0 ${this.bytes} i32.const 0 global.set ${global}`);
    return this.bytes++;
  }

  #local(owner: WasmFunction, name: string, type: ValueType): number {
    const key = `${owner.index} ${name} ${type}`;
    const local = this.#locals.get(key) ?? this.#editor.addLocal(owner, type);
    this.#locals.set(key, local);
    return local;
  }
}

export function readingAt(record: Uint8Array, at: number, { instruction, against }: Probe): Reading {
  const view = new DataView(record.buffer, record.byteOffset + at, READING_BYTES);
  const isExact = against !== undefined || /\.(eq|ne)$/.test(instruction.opcode.name);
  return { outcomes: record[at], left: view.getFloat64(1, true), right: view.getFloat64(9, true), isExact };
}
