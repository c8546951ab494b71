// The faults that can be planted in a wasm module, each by changing one instruction.

import type { ValueType } from '../../src/wasm/binary/cursor.js';
import { ModuleEditor } from '../../src/wasm/binary/editor.js';
import { assemble } from '../../src/wasm/binary/encode.js';
import type { Instruction } from '../../src/wasm/binary/instructions.js';
import { instructionsOf, type WasmFunction, type WasmModule } from '../../src/wasm/binary/module.js';
import { OPCODES } from '../../src/wasm/binary/opcodes.js';
import type { CodePoint } from '../sanitize/wasm/source-lines.js';

interface Change {
  change: string;
  /** The instructions that replace it, in which `$N` is a new local of the Nth type in `locals`. */
  code: string;
  locals?: readonly ValueType[];
  /** The instruction stays, after the code. */
  keeps?: boolean;
}

export interface WasmMutant extends CodePoint {
  kind: string;
  change: string;
  build(): Uint8Array;
}

interface Context {
  /** The function's locals of type v128. */
  vectors: ReadonlySet<number>;
  names: readonly string[];
  /** The one of them that an instruction before this one read last. */
  lastRead?: number;
}

type Mutator = (instruction: Instruction, context: Context) => Change[];

const spell = (name: string, immediates: readonly number[]) => [name, ...immediates].join(' ');

/** Each pair of words may stand for each other within an instruction's name. */
function exchanging(applies: RegExp, ...pairs: (readonly [string, string])[]): Mutator {
  const bothWays = pairs.flatMap((pair) => [pair, pair.toReversed()]);
  return ({ opcode: { name }, immediates }) =>
    (applies.test(name) ? bothWays : [])
      .map(([from, to]) => name.replace(new RegExp(`(?<=[._]p?)${from}(?=_|$)`), to))
      .filter((renamed) => renamed !== name && OPCODES.has(renamed))
      .map((renamed) => ({ change: `${name} → ${renamed}`, code: spell(renamed, immediates) }));
}

const operator = exchanging(
  /./,
  ['add', 'sub'],
  ['min', 'max'],
  ['and', 'or'],
  ['eq', 'ne'],
  ['madd', 'nmadd'],
  ['low', 'high'],
  ['shl', 'shr_u'],
  ['nearest', 'floor'],
);
const bound = exchanging(/^i32\./, ['lt', 'le'], ['gt', 'ge']);
const signedness = exchanging(/./, ['s', 'u']);

const product: Mutator = ({ opcode: { name } }) => {
  const sum = name.replace(/\.(mul|div(_[su])?|dot_i16x8_s)$/, '.add');
  return sum === name ? [] : [{ change: `${name} → ${sum}`, code: sum }];
};

const offset: Mutator = ({ opcode: { name, access }, immediates }) => {
  if (!access) return [];
  const moved = immediates.with(1, immediates[1] + access.bytes);
  return [{ change: `${name} offset ${immediates[1]} → ${moved[1]}`, code: spell(name, moved) }];
};

const constant: Mutator = ({ opcode: { name }, immediates: [value] }) =>
  name === 'i32.const'
    ? [{ change: `i32.const ${value} → ${(value + 1) | 0}`, code: `i32.const ${(value + 1) | 0}` }]
    : [];

const lane: Mutator = ({ opcode, immediates }) => {
  const { name } = opcode;
  if (name === 'i8x16.shuffle') {
    const turned = [...immediates.slice(4), ...immediates.slice(0, 4)];
    if (String(turned) === String(immediates)) return [];
    return [{ change: `${name} turned by four bytes`, code: spell(name, turned) }];
  }
  if (!opcode.immediates.endsWith('lane')) return [];
  const index = immediates[immediates.length - 1];
  return [{ change: `${name} lane ${index} → ${index ^ 1}`, code: spell(name, immediates.with(-1, index ^ 1)) }];
};

/** Those whose last two operands have one type and do not commute. For a madd they are a factor and the addend. */
const ORDERED = /\.(sub|div|rem|[lg][te]|narrow|andnot|swizzle|relaxed_n?madd|relaxed_swizzle)(_|$)|^i(32|64)\.sh/;

const order: Mutator = ({ opcode: { name } }) => {
  if (name === 'select') return [{ change: 'select takes the other operand', code: 'i32.eqz', keeps: true }];
  if (name === 'v128.bitselect') return [{ change: `${name} takes the other operand`, code: 'v128.not', keeps: true }];
  if (!ORDERED.test(name)) return [];
  const type = (/^[if]\d\d\./.test(name) ? name.slice(0, 3) : 'v128') as ValueType;
  const code = 'local.set $0 local.set $1 local.get $0 local.get $1';
  return [{ change: `${name} with its last two operands swapped`, code, locals: [type, type], keeps: true }];
};

const droppedStore: Mutator = ({ opcode: { name } }) => {
  const operands = name.includes('.store') ? 2 : /^memory\.(fill|copy)$/.test(name) ? 3 : 0;
  return operands === 0 ? [] : [{ change: `${name} dropped`, code: 'drop '.repeat(operands) }];
};

const guard: Mutator = ({ opcode: { name } }) =>
  (name === 'if' || name === 'br_if' ? ['never', 'always'] : []).map((when, value) => ({
    change: `${name} ${when} taken`,
    code: `drop i32.const ${value}`,
    keeps: true,
  }));

// An unrolled tile repeats one line for each accumulator, and its usual slips are a line left out and a wrong name.

const nameOf = (local: number, { names }: Context) => names[local] ?? `local ${local}`;

const droppedVector: Mutator = ({ opcode: { name }, immediates: [local] }, context) =>
  name === 'local.set' && context.vectors.has(local)
    ? [{ change: `${nameOf(local, context)} not set`, code: 'drop' }]
    : [];

const otherVector: Mutator = ({ opcode: { name }, immediates: [local] }, context) => {
  const { vectors, lastRead = local } = context;
  if (name !== 'local.get' || !vectors.has(local) || lastRead === local) return [];
  const change = `reads ${nameOf(lastRead, context)} for ${nameOf(local, context)}`;
  return [{ change, code: `local.get ${lastRead}` }];
};

const MUTATORS = {
  offset: [offset, constant],
  lane: [lane],
  operator: [operator, product],
  order: [order],
  bound: [bound],
  signedness: [signedness],
  store: [droppedStore],
  guard: [guard],
  vector: [droppedVector, otherVector],
} satisfies Record<string, Mutator[]>;

/** What an instruction leaves on the stack, if that is a local or a constant. */
function sourceOf({ opcode: { name }, immediates }: Instruction): string | undefined {
  if (name === 'i32.const') return `constant ${immediates}`;
  return name === 'local.get' || name === 'local.tee' ? `local ${immediates}` : undefined;
}

/** How many operands an instruction takes, for the few that make up an index. Each leaves one. */
function arityOf({ opcode: { name } }: Instruction): number | undefined {
  if (/^(local\.get|i32\.const)$/.test(name)) return 0;
  if (/^(local\.tee|i32\.load)$/.test(name)) return 1;
  return /^i32\.(add|sub|mul|shl|and)$/.test(name) ? 2 : undefined;
}

/** Whether the comparison at `index` is that of `select(x, y, x < y)`, in either order. */
function onlyBreaksTie(code: readonly Instruction[], index: number): boolean {
  if (code[index + 1]?.opcode.name !== 'select' || index < 4) return false;
  const compared = code.slice(index - 2, index);
  if (compared.some((instruction) => arityOf(instruction) !== 0)) return false;
  let first = index - 3;
  for (let needed = 1; needed > 0; first--) {
    const operands = first > 0 ? arityOf(code[first]) : undefined;
    if (operands === undefined) return false;
    needed += operands - 1;
  }
  const chosen = [code[first], code[index - 3]].map(sourceOf);
  const overwritten = code
    .slice(first + 1, index - 2)
    .some((instruction) => instruction.opcode.name === 'local.tee' && sourceOf(instruction) === chosen[0]);
  return !overwritten && String(chosen.sort()) === String(compared.map(sourceOf).sort());
}

/** The functions that the entries can call. Through a table that may be any. */
function reachable(module: WasmModule, entries: readonly WasmFunction[]): WasmFunction[] {
  const found = new Set(entries);
  for (const owner of found) {
    for (const { opcode, immediates } of instructionsOf(module, owner)) {
      if (/call_(indirect|ref)$/.test(opcode.name)) return module.functions;
      if (opcode.name.endsWith('call')) found.add(module.functions[immediates[0]]);
    }
  }
  return [...found];
}

function build(module: WasmModule, owner: WasmFunction, { start, end }: Instruction, change: Change): Uint8Array {
  const editor = new ModuleEditor(module);
  const locals = (change.locals ?? []).map((type) => editor.addLocal(owner, type));
  const bytes = assemble(change.code.replace(/\$(\d)/g, (_, index) => String(locals[index])));
  editor.splice(owner, { start, end: change.keeps ? start : end, bytes });
  return editor.finish().bytes;
}

function vectorLocalsOf({ params, body }: WasmFunction): Set<number> {
  const types = [...params, ...(body?.locals ?? []).flatMap(({ count, type }) => Array<ValueType>(count).fill(type))];
  return new Set(types.flatMap((type, local) => (type === 'v128' ? [local] : [])));
}

function mutantsIn(module: WasmModule, owner: WasmFunction): WasmMutant[] {
  const context: Context = { vectors: vectorLocalsOf(owner), names: owner.localNames };
  const code = instructionsOf(module, owner);
  return code.flatMap((instruction, index) => {
    const { opcode, immediates, start } = instruction;
    const kinds = Object.entries(MUTATORS).filter(([kind]) => kind !== 'bound' || !onlyBreaksTie(code, index));
    const mutants = kinds.flatMap(([kind, mutators]) => {
      const changes = mutators.flatMap((mutate) => mutate(instruction, context));
      const site = { kind, functionIndex: owner.index, start };
      return changes.map((one) => ({
        ...site,
        change: one.change,
        build: () => build(module, owner, instruction, one),
      }));
    });
    if (opcode.name === 'local.get' && context.vectors.has(immediates[0])) context.lastRead = immediates[0];
    return mutants;
  });
}

/** Every mutant of the code that the entries can reach. */
export function wasmMutants(module: WasmModule, entries: readonly WasmFunction[]): WasmMutant[] {
  return reachable(module, entries).flatMap((owner) => mutantsIn(module, owner));
}
