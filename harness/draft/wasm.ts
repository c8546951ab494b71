// Drafts the manifest of a wasm kernel from its signature, and from its source text where there is any.

import { UsageError } from '../../src/errors.js';
import type { Tile } from '../../src/kernel/info.js';
import { RUNTIME_EXPORT } from '../../src/manifest/direct/wasm-kernel.js';
import type { Field } from '../../src/manifest/schema.js';
import { bytesFor, type ElementType, isInteger } from '../../src/tensor/element-type.js';
import {
  exportedFunction,
  instructionsOf,
  relaxedInstructionsOf,
  type WasmFunction,
  type WasmModule,
} from '../../src/wasm/binary/module.js';
import type { Draft } from './draft.js';
import { activationIn, epilogueFor, meaningsOf, typesKey, withoutComments } from './vocabulary.js';
import { type Parameter, parametersOf, passesIn } from './wasm-parameters.js';

type Types = Record<string, ElementType>;

/** The likeliest meanings of so many integer parameters, where they have no names. */
const USUAL_ORDERS: Readonly<Record<number, string>> = {
  3: 'a b c',
  4: 'k a b c',
  5: 'k a b c ldc',
  6: 'a b c m n k',
  7: 'a b bias c m n k',
  9: 'm n k a lda b ldb c ldc',
  10: 'm n k a lda b ldb c ldc bias',
};

/** The largest step of a loop that runs up to the parameter `limit`. */
function stepOver(limit: string | undefined, code: string): number | undefined {
  if (!limit) return undefined;
  const loops = code.matchAll(
    new RegExp(`\\b${limit.replace(/\W/g, '.')}\\b[^;{}]{0,40};[^;(){}]{0,40}?(?:[-+]=\\s*(\\w+)|\\+\\+|--)`, 'g'),
  );
  const constant = (name: string) => new RegExp(`\\b${name}\\b[\\s:=]+(?:[iu]\\w+\\s*=\\s*)?(\\d+)`).exec(code)?.[1];
  const steps = Array.from(loops, ([, step = '1']) => Number(/^\d/.test(step) ? step : (constant(step) ?? 1)));
  return steps.length > 0 ? Math.max(...steps.filter(Number.isInteger), 1) : undefined;
}

function guessTypes(module: WasmModule, hints: string, pointees: Record<string, ElementType | undefined>) {
  const instructions = module.functions.flatMap((each) => instructionsOf(module, each));
  const used = [...new Set(instructions.map(({ opcode }) => opcode.name))];
  const has = (pattern: RegExp) => used.some((name) => pattern.test(name));
  const floats = has(/^f32.*(?:mul|madd)/) ? 'f32' : has(/^f64.*(?:mul|madd)/) ? 'f64' : undefined;
  const signedBytes = has(/(?:load8(?:x8)?|i8x16|i7x16(?:_add)?)_s/) ? 'i8' : undefined;
  const bytes = signedBytes ?? (has(/(?:load8(?:x8)?|i8x16)_u/) ? 'u8' : undefined);
  const named = /(?<![a-z])(?:qs8|i8|int8)(?!\w*x16)/i.test(hints) ? 'i8' : undefined;
  const a = pointees.a ?? named ?? floats ?? bytes ?? (has(/load16|dot_i16/) ? 'i16' : 'i32');
  const acc: ElementType = isInteger(a) ? 'i32' : a === 'f64' ? a : 'f32';
  const narrows = isInteger(a) && has(/store8|i8x16\.narrow/);
  return { a, b: pointees.b ?? a, acc, c: pointees.c ?? (narrows ? 'i8' : acc) };
}

/** XNNPACK's GEMM micro-kernels share one signature: sizes and strides in bytes, and the bias packed with B. */
function draftLibraryStyle(draft: Draft, { mr, nr, kr }: Tile, types: Types, entry: string): void {
  const inBytes = (value: string, type: ElementType) =>
    bytesFor(type, 1) > 1 ? `${value} * ${bytesFor(type, 1)}` : value;
  const integer = isInteger(types.acc);
  const perColumn = /qc8w/.test(entry);
  const shuffle = Number(/\dx\d+(?:c\d+)?s(\d+)/.exec(entry)?.[1] ?? 1);
  const group = Number(/\dx\d+c(\d+)/.exec(entry)?.[1] ?? 1);
  const clamps = integer || /minmax/.test(entry);
  const axisOf = (name: string) => (name === 'bias' || perColumn ? 'col' : 'scalar');
  const epilogue = epilogueFor(['bias', integer && 'scale', clamps && 'lo', clamps && 'hi'], axisOf, integer);
  if (integer) epilogue.splice(2, 0, { op: 'scalar-add', operand: 'zero' });
  if (/_relu_/.test(entry)) epilogue.push({ op: 'relu' });
  const params: Field[] = integer ? [...(perColumn ? [] : ['scale']), 'zero', 'lo', 'hi'] : clamps ? ['lo', 'hi'] : [0];
  const packing = { ...(group > 1 && { group }), ...(shuffle > 1 && { shuffle }) };
  const [kc, aStride, cStride] = [inBytes('k', types.a), inBytes('lda', types.a), inBytes('ldc', types.c)];
  Object.assign(draft.manifest, {
    tile: { mr, nr, kr: Math.max(kr, group * shuffle) },
    types: typesKey({ ...types, ...(integer && { zero: 'i16', lo: 'i16', hi: 'i16' }) }),
    shape: { m: { max: mr } },
    layout: { b: { order: 'packed', prefix: 'bias', ...packing, ...(perColumn && { suffix: 'scale' }) } },
    epilogue,
    args: ['m', 'n', kc, 'a', aStride, 'b', 'c', cStride, nr * bytesFor(types.c, 1), params],
    contract: integer ? { range: { zero: [-128, 127], lo: [-128, 127], hi: [-128, 127] } } : {},
  });
  draft.guess('args', "XNNPACK's calling convention. The last list must follow the fields of the params struct");
}

function guessArguments(draft: Draft, parameters: Parameter[]): (string | undefined)[] {
  const meanings = meaningsOf(parameters.map(({ name }) => name));
  if (parameters.some(({ name }) => name)) return meanings;
  const integers = USUAL_ORDERS[parameters.filter(({ float }) => !float).length]?.split(' ') ?? [];
  const floats = parameters.at(-1)?.float ? ['lo', 'hi'] : ['alpha', 'beta'];
  draft.guess('args', 'the module names no parameters, so this is only a common order');
  return parameters.map(({ float }) => (float ? floats : integers).shift());
}

function guessVectorAxis(name: string, code: string): 'row' | 'col' {
  const indexedByRow = new RegExp(
    `\\b${name.replace(/\W/g, '.')}\\s*(?:\\[|\\+|\\.add\\()[\\s(]*(?:<\\w+>)?(?:row|i|r)\\b`,
  );
  return /row/i.test(name) || indexedByRow.test(code) ? 'row' : 'col';
}

function draftLiberties(draft: Draft, module: WasmModule, code: string): void {
  const grows = module.functions.some((each) =>
    instructionsOf(module, each).some(({ opcode }) => opcode.name === 'memory.grow'),
  );
  if (grows || /\b(?:[mc]alloc|aligned_alloc|heap\.alloc)\(/.test(code)) {
    draft.manifest.contract = { ...draft.manifest.contract, heap: '(m * k + k * n + m * n) * 8 + 1048576' };
    draft.guess('contract', 'it has an allocator, and heap is the most that a call takes from that');
  }
  if (![...relaxedInstructionsOf(module)].some((name) => name.includes('relaxed_dot'))) return;
  draft.guess(
    draft.manifest.passes ? 'passes' : 'args',
    "machines differ where the relaxed dot's second operand passes 127. If it can, add one of these",
    ['"contract": { "range": { "b": [0, 127] } },', '"contract": { "relaxed": ["arm-dot"] },'],
  );
}

/** `text` is the module's source in any language, or empty. */
export function draftWasm(draft: Draft, module: WasmModule, text: string): void {
  const functions = module.exports.filter(({ kind }) => kind === 'function');
  const exported = functions.map(({ name }) => name).filter((name) => !RUNTIME_EXPORT.test(name));
  if (exported.length === 0) throw new UsageError(`${module.file} exports no function. Export the kernel.`);
  const code = withoutComments(text);
  const chain = passesIn(module, exported, code);
  const entry = chain?.passes.at(-1)?.entry ?? draft.choose('entry', exported);
  const parameters: Parameter[] =
    chain?.passes.toReversed().flatMap((pass) => pass.parameters) ??
    parametersOf(exportedFunction(module, entry) as WasmFunction, entry, code);
  const isLibraryStyle =
    !chain && parameters.length === 10 && (/gemm.*ukernel/.test(entry) || parameters[8].name === 'cn_stride');
  const meanings = chain
    ? parameters.map(({ meaning }) => meaning)
    : isLibraryStyle
      ? meaningsOf(parameters.map(({ name }) => name))
      : guessArguments(draft, parameters);
  const parameter = (meaning: string): Parameter | undefined => parameters[meanings.indexOf(meaning)];

  const hints = `${entry} ${module.file.replace(/.*[\\/]/, '')}`;
  const pointees = Object.fromEntries([...'abc'].map((name) => [name, parameter(name)?.pointee]));
  const types = guessTypes(module, hints, pointees);
  draft.guess('types', 'from the declarations and the instructions');
  const spelt = /(?<![a-z\d])([1-9]\d?)[x×]([1-9]\d?)(?!\d)/.exec(`${hints} ${text.slice(0, 500)}`);
  const sizes = spelt?.slice(1).map(Number);
  const [mr, nr, kr] = [...'mnk'].map((axis, index) => sizes?.[index] ?? stepOver(parameter(axis)?.name, code));
  const tile = { mr: mr ?? 4, nr: nr ?? 4, kr: kr ?? 1 };
  draft.guess('tile', mr && nr ? 'from the names and the steps of the loops' : 'the source does not show its tile');
  const meant = parameters.map((one, index) => ({ ...one, meaning: meanings[index] }));
  if (isLibraryStyle) draftLibraryStyle(draft, tile, types, entry);
  else draftByMeanings(draft, tile, types, meant, code);
  if (chain) {
    draft.usePasses(
      chain.passes.map((pass) => ({ entry: pass.entry, args: pass.parameters.map(({ meaning }) => meaning ?? 0) })),
    );
    for (const { name, meaning } of parameters)
      if (!meaning) draft.guess('passes', `nothing is known of ${name}, so it is 0`);
    Object.assign(draft.manifest, { args: undefined, scratch: { ...draft.manifest.scratch, ...chain.scratch } });
  }
  draft.sketchFields(
    chain ? 'passes' : 'args',
    parameters.flatMap(({ name, float }) => (float ? [] : [name])),
  );
  draftLiberties(draft, module, code);
}

function draftByMeanings(draft: Draft, tile: Tile, types: Types, parameters: Parameter[], code: string): void {
  const meanings = parameters.map(({ meaning }) => meaning);
  const parameter = (meaning: string): Parameter | undefined => parameters[meanings.indexOf(meaning)];
  const axisOf = (name: string) =>
    parameter(name)?.float ? 'scalar' : guessVectorAxis(parameter(name)?.name || name, code);
  const epilogue = [...epilogueFor(meanings, axisOf, isInteger(types.acc)), ...activationIn(code)];
  draft.guess('epilogue', 'from the names of the parameters; check the order, and row against col');
  const args = parameters.map(({ name }, index) => {
    if (!meanings[index]) draft.guess('args', `nothing is known of ${name || `parameter ${index + 1}`}, so it is 0`);
    if (/stride/i.test(name)) draft.guess('args', `${name} counts elements; for bytes, multiply it, as in "lda * 4"`);
    return meanings[index] ?? 0;
  });
  const fixed = Object.entries({ m: tile.mr, n: tile.nr, k: tile.kr }).filter(([axis]) => !parameter(axis));
  draft.guess('shape', 'the kernel is not told these sizes, so it does one tile');
  const packed = !parameter('m') && !parameter('n') ? [...'ab'].filter((name) => !parameter(`ld${name}`)) : [];
  const packing = isInteger(types.a) && tile.kr > 1 ? { order: 'packed', group: tile.kr } : 'packed';
  draft.guess('layout', 'a kernel of one tile with no strides usually takes packed panels');
  draft.guess('scratch', 'the bytes that the work buffer needs');
  Object.assign(draft.manifest, {
    tile,
    types: typesKey(types),
    shape: Object.fromEntries(fixed),
    layout: Object.fromEntries(packed.map((name) => [name, packing])),
    epilogue,
    args,
    scratch: parameter('work') && { work: `(m + ${tile.mr}) * (n + ${tile.nr}) * 8 + (m + n + 64) * k * 8` },
  });
}
