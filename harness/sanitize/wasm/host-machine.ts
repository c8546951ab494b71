// Finds whether this engine runs a module's relaxed instructions as a named machine does, by trying each on both.

import { createRandom } from '../../../src/tensor/random.js';
import { ModuleEditor } from '../../../src/wasm/binary/editor.js';
import { PREAMBLE, readWasm, SECTION_IDS } from '../../../src/wasm/binary/module.js';
import { familyOf } from './relaxed.js';
import { WasmSanitizer } from './sanitizer.js';

const TRIES = 256;
const OPERAND_COUNTS = {
  madd: 3,
  laneselect: 3,
  truncSigned: 1,
  truncUnsigned: 1,
  dot: 2,
  swizzle: 2,
  minMax: 2,
  q15mulr: 2,
};
const SPECIAL_FLOATS = [Number.NaN, 0, -0, 3e9, -3e9, 5e9, -1.5];
const SPECIAL_BYTES = [0, 0x80, 0x80, 0x7f, 0xff, 0x11];

/** Three vectors for each try, rich in the values on which machines differ. */
function operandsFor(instruction: string): Uint8Array {
  const random = createRandom(1, instruction);
  const Floats = instruction.includes('f64') ? Float64Array : instruction.includes('f32') ? Float32Array : undefined;
  if (!Floats) return new Uint8Array(48 * TRIES).map(() => random.pick([...SPECIAL_BYTES, random.integer(0, 255)]));
  const floats = new Floats((48 * TRIES) / Floats.BYTES_PER_ELEMENT);
  for (const at of floats.keys()) floats[at] = random.uniform() < 0.4 ? random.pick(SPECIAL_FLOATS) : random.uniform();
  return new Uint8Array(floats.buffer);
}

function resultsOf(instruction: string, relaxed?: string): string {
  const editor = new ModuleEditor(readWasm(Uint8Array.from([...PREAMBLE, SECTION_IDS.memory, 3, 1, 0, 1])));
  const count = instruction.includes('_add_') ? 3 : OPERAND_COUNTS[familyOf(instruction) ?? 'madd'];
  const loads = [0, 16, 32].slice(0, count).map((offset) => `local.get 0 v128.load 0 ${offset}`);
  const code = `local.get 0 ${loads.join(' ')} ${instruction} v128.store 0 0`;
  editor.addExport('try', 'function', editor.addFunction({ params: ['i32'], results: [] }, [], code));
  editor.addExport('memory', 'memory', 0);
  const { exports, call } = new WasmSanitizer(readWasm(editor.finish().bytes), { relaxed }).instantiate({});
  const { buffer } = exports.memory as WebAssembly.Memory;
  new Uint8Array(buffer).set(operandsFor(instruction));
  for (let turn = 0; turn < TRIES; turn++) call('try', [48 * turn]);
  // No machine fixes the bits of a NaN, so floats are compared as numbers.
  const Lanes = { f32: Float32Array, f64: Float64Array }[instruction.slice(0, 3)] ?? Int32Array;
  const lanes = new Lanes(buffer, 0, (48 * TRIES) / Lanes.BYTES_PER_ELEMENT);
  return Array.from(lanes, (lane) => (Object.is(lane, -0) ? '-0' : lane)).join();
}

export const hostBehavesAs = (machine: string, instructions: Iterable<string>): boolean =>
  [...instructions].every((instruction) => resultsOf(instruction) === resultsOf(instruction, machine));
