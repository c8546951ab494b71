// A compiled kernel has a packer for every type that it might be linked for. An export needs only the linked ones.

import { ModuleEditor } from '../../src/wasm/binary/editor.js';
import { assemble } from '../../src/wasm/binary/encode.js';
import { instructionsOf, readWasm, SECTION_IDS } from '../../src/wasm/binary/module.js';
import { type FusedWasmKernel, HANDS } from '../../src/wasm/kernel.js';
import { packableTypes, packerName } from '../../src/wasm/packers.js';
import { packEntryOf } from '../../src/wasm/sides.js';

/** Empties each packer that nothing calls, and drops the names that no caller needs. All other code stays as it is, to the byte. */
export function trimmedModule(kernel: FusedWasmKernel): Uint8Array {
  const module = readWasm(kernel.module);
  const packers = HANDS.flatMap((hand) => packableTypes(kernel, hand).map((type) => packerName(hand, type)));
  const exported = module.exports.filter(({ kind }) => kind === 'function');
  const needed = new Set(exported.filter(({ name }) => !packers.includes(name)).map(({ index }) => index));
  for (const owner of module.functions) {
    for (const { opcode, immediates } of instructionsOf(module, owner))
      if (opcode.name === 'call') needed.add(immediates[0]);
  }
  const editor = new ModuleEditor(module);
  for (const index of new Set(exported.map((one) => one.index))) {
    const owner = module.functions[index];
    if (!owner.body || needed.has(index)) continue;
    editor.splice(owner, { start: owner.body.code, end: owner.body.end, bytes: assemble('unreachable end') });
  }
  editor.removeSection(SECTION_IDS.export);
  for (const { name, kind, index } of exported)
    if (name === 'runAll' || name === packEntryOf(kernel)) editor.addExport(name, kind, index);
  const { bytes } = editor.finish();
  return bytes.subarray(0, readWasm(bytes).sections.findLast(({ id }) => id !== SECTION_IDS.custom)?.end);
}
