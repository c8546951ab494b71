// Lets rewritten code call JavaScript. A new import would renumber every function, so the calls go through a new table.

import { ModuleEditor } from '../../../src/wasm/binary/editor.js';
import { encodeName, encodeSignature, unsigned, vector } from '../../../src/wasm/binary/encode.js';
import {
  EXTERNAL_KINDS,
  type ExternalKind,
  PREAMBLE,
  readWasm,
  SECTION_IDS,
  type Signature,
  type WasmModule,
} from '../../../src/wasm/binary/module.js';
import { LOOKUP, siteCache } from './site-cache.js';

export interface Hooks {
  /** Called for an access that the site cache does not allow. */
  check(address: number, bytes: number, site: number): void;
  fma(a: number, b: number, c: number): number;
}

/** Finds an exported function of an instance. */
export type FindExport = (name: string) => CallableFunction;

const SIGNATURES: Readonly<Record<keyof Hooks, Signature>> = {
  check: { params: ['i32', 'i32', 'i32'], results: [] },
  fma: { params: ['f64', 'f64', 'f64'], results: ['f64'] },
};
const NAMES = Object.keys(SIGNATURES) as (keyof Hooks)[];

/** A table holds only wasm functions, so this module exports the hooks that it imports, with `check` behind its cache. */
function relayModule(): WebAssembly.Module {
  const section = (id: number, items: number[][]) => [id, ...unsigned(vector(items).length), ...vector(items)];
  const imported = (name: string, kind: ExternalKind, ...type: number[]) => [
    ...encodeName('hooks'),
    ...encodeName(name),
    EXTERNAL_KINDS.indexOf(kind),
    ...type,
  ];
  const types = NAMES.map((name) => encodeSignature(SIGNATURES[name]));
  const imports = [...NAMES.map((name, type) => imported(name, 'function', type)), imported('memory', 'memory', 0, 0)];
  const header = [...PREAMBLE, ...section(SECTION_IDS.type, types), ...section(SECTION_IDS.import, imports)];
  const editor = new ModuleEditor(readWasm(Uint8Array.from(header)));
  const code = `${LOOKUP.code} local.get 0 local.get 1 local.get 2 call ${NAMES.indexOf('check')}`;
  editor.addExport('check', 'function', editor.addFunction(SIGNATURES.check, LOOKUP.locals, code));
  editor.addExport('fma', 'function', NAMES.indexOf('fma'));
  return new WebAssembly.Module(editor.finish().bytes);
}

let relay: WebAssembly.Module | undefined;

/** The original code is valid without the table, so it can neither name nor change it. */
export class HookedEditor extends ModuleEditor {
  /** For each hook, the instructions that call it. */
  readonly calls: Readonly<Record<keyof Hooks, string>>;
  #connector = 'tilecheck.connect';

  constructor(module: WasmModule) {
    super(module);
    const table = this.addTable(NAMES.length);
    const call = (name: keyof Hooks) =>
      `i32.const ${NAMES.indexOf(name)} call_indirect ${this.addType(SIGNATURES[name])} ${table}`;
    this.calls = { check: call('check'), fma: call('fma') };

    const code = NAMES.map((_, slot) => `i32.const ${slot} local.get ${slot} table.set ${table}`);
    // The start function needs the hooks as any other does, so it waits for them.
    if (module.start !== undefined) code.push(`call ${module.start}`);
    this.removeSection(SECTION_IDS.start);
    const connect = this.addFunction({ params: NAMES.map(() => 'funcref'), results: [] }, [], code.join(' '));
    while (module.exports.some(({ name }) => name === this.#connector)) this.#connector += '_';
    this.addExport(this.#connector, 'function', connect);
  }

  /** Gives a new instance of the edited module its hooks, and starts it. */
  connect(find: FindExport, hooks: Hooks): void {
    relay ??= relayModule();
    const { exports } = new WebAssembly.Instance(relay, { hooks: { ...hooks, memory: siteCache().memory } });
    find(this.#connector)(...NAMES.map((name) => exports[name]));
  }
}
