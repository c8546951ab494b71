// Reads the parameters of a module's functions, and finds the functions that hand a buffer to another.

import type { ElementType } from '../../src/tensor/element-type.js';
import { exportedFunction, type WasmFunction, type WasmModule } from '../../src/wasm/binary/module.js';
import { bytesMadeFrom, meaningsOf, scratchNameFor } from './vocabulary.js';

export interface Parameter {
  /** Empty where neither the module nor the source gives one. */
  name: string;
  float: boolean;
  /** It is declared as an address. */
  pointer: boolean;
  /** What a C or Rust pointer points at. */
  pointee?: ElementType;
  /** The manifest's name for it. */
  meaning?: string;
}

const POINTEES: [RegExp, ElementType][] = [
  [/\b(?:uint8_t|unsigned char|u8)\b/, 'u8'],
  [/\b(?:int8_t|char|i8)\b/, 'i8'],
  [/\b(?:int16_t|short|i16)\b/, 'i16'],
  [/\b(?:int32_t|int|i32)\b/, 'i32'],
  [/\b(?:double|f64)\b/, 'f64'],
  [/\b(?:_Float16|__fp16|f16)\b/, 'f16'],
  [/\b(?:float|f32)\b/, 'f32'],
];

/** The parameters as AssemblyScript, C or Rust declares them, or failing that as the module names them. */
export function parametersOf({ params, localNames }: WasmFunction, entry: string, code: string): Parameter[] {
  const lists = code.matchAll(
    new RegExp(`\\b${entry.replace(/\W/g, '.')}\\s*\\(((?:[^()]|\\([^()]*\\))*)\\)(?!\\s*;)`, 'g'),
  );
  const declared = Array.from(lists, (list) => list[1].split(',').filter((part) => part.trim())).find(
    (parts) => parts.length === params.length && parts.every((part) => /\w[\s:*]+[\w*]/.test(part)),
  );
  return params.map((type, index) => {
    const text = declared?.[index] ?? '';
    const written = (/(\w+)\s*:/.exec(text) ?? /(\w+)\s*(?:\[.*)?$/s.exec(text.trim()))?.[1];
    const pointee = /[*[]/.test(text) ? POINTEES.find(([pattern]) => pattern.test(text))?.[1] : undefined;
    return {
      name: written ?? localNames[index]?.replace(/^\$?\d+$/, '') ?? '',
      float: type[0] === 'f',
      pointer: /[*[]|usize/.test(text),
      pointee,
    };
  });
}

/** The functions that fill work buffers from A or B, and then the one that takes those and writes C. */
export function passesIn(module: WasmModule, exported: readonly string[], code: string) {
  const functions = exported.map((entry) => {
    const parameters = parametersOf(exportedFunction(module, entry) as WasmFunction, entry, code);
    const meanings = meaningsOf(parameters.map(({ name }) => name));
    return { entry, parameters: parameters.map((one, index) => ({ ...one, meaning: meanings[index] })), meanings };
  });
  for (const last of functions.filter(({ meanings }) => meanings.includes('c'))) {
    const producers = functions.flatMap((one) => {
      // Of `b` and `packedB` in one function, the one that the last function takes too is the work buffer.
      const isSpare = (meaning = 'work') =>
        meaning === 'work' || one.meanings.filter((each) => each === meaning).length > 1;
      const handed = one.parameters.filter(
        ({ name, pointer, meaning }) =>
          pointer && isSpare(meaning) && last.parameters.some((other) => other.name === name),
      );
      const feeds = !one.meanings.includes('c') && one.meanings.some((meaning) => meaning === 'a' || meaning === 'b');
      return feeds && handed.length > 0 ? [{ ...one, handed: handed.map(({ name }) => name) }] : [];
    });
    if (producers.length === 0) continue;
    const work = new Map(
      producers.flatMap(({ handed, meanings }) => handed.map((name) => [name, bytesMadeFrom(meanings)])),
    );
    const passes = [...producers, last].map(({ entry, parameters }) => ({
      entry,
      parameters: parameters.map((one) => (work.has(one.name) ? { ...one, meaning: scratchNameFor(one.name) } : one)),
    }));
    return { passes, scratch: Object.fromEntries([...work].map(([name, bytes]) => [scratchNameFor(name), bytes])) };
  }
  return undefined;
}
