// Gives a module a heap below the operands.
//
// The real memory already holds the operands at its top, so an allocator must not see its size. `memory.size` and
// `memory.grow` are rewritten to count pages in a global, from the module's own up to a limit. Until the heap is
// opened, as while the module starts, they act on the real memory.

import type { ModuleEditor } from '../../../src/wasm/binary/editor.js';
import { assemble } from '../../../src/wasm/binary/encode.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { WasmFunction } from '../../../src/wasm/binary/module.js';

const GLOBALS = ['open', 'pages', 'limit', 'refused'] as const;

const exportOf = (name: string) => `tilecheck.heap.${name}`;

/** The returned function rewrites one body, and gives the instructions that it left as they were. */
export function heapRewriter(editor: ModuleEditor) {
  const [open, pages, limit, refused] = GLOBALS.map((name) => {
    const index = editor.addFlag();
    editor.addExport(exportOf(name), 'global', index);
    return index;
  });
  const size = `global.get ${open} if global.get ${pages} return end memory.size 0`;
  // An allocator may ask for more than it needs and then settle for less, so only its last refusal stands.
  const grow = `
    global.get ${open} i32.eqz if local.get 0 memory.grow 0 return end
    local.get 0 global.get ${limit} global.get ${pages} i32.sub i32.gt_u
    if local.get 0 global.set ${refused} i32.const -1 return end
    local.get 0 if i32.const 0 global.set ${refused} end
    global.get ${pages} global.get ${pages} local.get 0 i32.add global.set ${pages}`;
  const standIns = new Map([
    ['memory.size', editor.addFunction({ params: [], results: ['i32'] }, [], size)],
    ['memory.grow', editor.addFunction({ params: ['i32'], results: ['i32'] }, [], grow)],
  ]);
  return (owner: WasmFunction, body: readonly Instruction[]): Instruction[] =>
    body.filter(({ opcode, start, end }) => {
      const standIn = standIns.get(opcode.name);
      if (standIn !== undefined) editor.splice(owner, { start, end, bytes: assemble(`call ${standIn}`) });
      return standIn === undefined;
    });
}

/** Lets a rewritten instance grow by `spare` pages. The result gives the pages in all that it was refused, or 0. */
export function openHeap(exports: WebAssembly.Exports, ownPages: number, spare: number): () => number {
  const [open, pages, limit, refused] = GLOBALS.map((name) => exports[exportOf(name)] as WebAssembly.Global);
  [open.value, pages.value, limit.value] = [1, ownPages, ownPages + spare];
  return () => refused.value && pages.value - ownPages + (refused.value >>> 0);
}
