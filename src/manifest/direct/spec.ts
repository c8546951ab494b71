// Fills in a direct manifest's defaults, and refuses what its keys cannot mean together.

import type { KernelInfo } from '../../kernel/info.js';
import { type OperandRole, tagged } from '../../kernel/ops/table.js';
import { quoted, suggest } from '../../suggest.js';
import { roundTo } from '../../tensor/codec.js';
import {
  blockLengthOf,
  bytesFor,
  ELEMENT_TYPES,
  type ElementType,
  isBlock,
  isInteger,
} from '../../tensor/element-type.js';
import type { ManifestDocument, Path } from '../document.js';
import { isShared, storageOf } from '../fields/describe.js';
import type { DirectManifest } from '../schema.js';
import { describeEpilogue, RESERVED_NAME, RESERVED_RULE } from './epilogue.js';
import type { Contract, DirectOperand, DirectSpec } from './kernel.js';

/** A manifest, less what only a source gives meaning to. */
export type Description = Omit<DirectManifest, 'source'>;

type Precision = NonNullable<NonNullable<Description['contract']>['precision']>[string];

const ANY_SIZE = { min: 1, multipleOf: 1 };
const PACKED_ALIGNMENT = 16;
const BLOCK_ALIGNMENT = 2;

export const isMatrix = (role: OperandRole): boolean => !['scalar', 'row', 'col'].includes(role);

function layoutOf(document: ManifestDocument, manifest: Description, name: string, roles: Map<string, OperandRole>) {
  const fail = (message: string, ...more: Path) => document.error(['layout', name, ...more], message);
  const format = name === 'a' || name === 'b' ? manifest.formats?.[name] : undefined;
  const type = manifest.types?.[name];
  const blocks = format?.block ? format.name : type && isBlock(type) && type;
  const alongK = name === 'b' ? 'col-major' : 'row-major';
  const given = manifest.layout?.[name] ?? (blocks ? alongK : 'row-major');
  const { order, ...packing } = typeof given === 'string' ? { order: given } : given;
  if (order === 'packed' && name in (manifest.decode ?? {}))
    throw fail(`the fields of ${name} say where it lies. Remove this.`);
  if (blocks && order !== alongK) throw fail(`the blocks of ${blocks} run along k. Write "${alongK}".`);
  if (order !== 'packed') {
    const [extra] = Object.keys(packing);
    if (extra) throw fail('only a packed layout has this. Set "order" to "packed", or remove it.', extra);
    return { order };
  }
  if (name !== 'a' && name !== 'b') throw fail('only a and b can be packed. Write "row-major" or "col-major".');
  if (!manifest.tile) throw fail('panels are as wide as the tile. Add it, as in "tile": { "mr": 4, "nr": 8 }.');
  const [prefix, suffix] = (['prefix', 'suffix'] as const).map((key) => {
    const role = name === 'a' ? 'row' : 'col';
    const fitting = [...roles.keys()].filter((other) => roles.get(other) === role);
    const listed = [packing[key] ?? []].flat();
    const unfit = listed.find((other) => !fitting.includes(other));
    if (unfit) throw fail(`"${unfit}" is no ${role} operand of the epilogue. ${suggest(unfit, fitting)}`, key);
    return listed;
  });
  return { order, group: packing.group ?? 1, shuffle: packing.shuffle ?? 1, prefix, suffix };
}

/** A key that should be an operand's name and is not would otherwise do nothing, silently. */
function checkOperandKeys(document: ManifestDocument, manifest: Description, roles: Map<string, OperandRole>): void {
  const all = [...roles.keys()];
  const inputs = all.filter((name) => name !== 'c');
  const matrices = [...roles].flatMap(([name, role]) => (isMatrix(role) ? [name] : []));
  const { range, precision, align } = manifest.contract ?? {};
  const fields = Object.entries(manifest.fields ?? {});
  const ofBlocks = all.flatMap((name) => (isBlock(manifest.types?.[name] ?? 'f32') ? [`${name}.q`, `${name}.d`] : []));
  const ranged = [...all, ...fields.map(([name]) => name), ...ofBlocks];
  const aligned = [...all, ...fields.map(([name, field]) => field.in ?? name)];
  const tables: [Path, object | undefined, string[], string][] = [
    [['types'], manifest.types, [...all, 'acc'], 'operand'],
    [['layout'], manifest.layout, matrices, 'matrix operand'],
    [['contract', 'range'], range, ranged, 'operand or field'],
    [['contract', 'precision'], precision, all, 'operand'],
    [['contract', 'align'], typeof align === 'object' ? align : undefined, [...new Set(aligned)], 'operand'],
  ];
  for (const [path, table, known, what] of tables) {
    const name = Object.keys(table ?? {}).find((key) => !known.includes(key));
    if (name) throw document.error([...path, name], `there is no ${what} "${name}". ${suggest(name, known)}`, 'key');
  }
  for (const [index, name] of (manifest.shared ?? []).entries()) {
    if (inputs.includes(name)) continue;
    throw document.error(['shared', index], `"${name}" is not an input. ${suggest(name, inputs)}`);
  }
  const taken = [...all];
  for (const key of ['scratch', 'vary'] as const) {
    for (const name of Object.keys(manifest[key] ?? {})) {
      const why = roles.has(name)
        ? 'an operand has this one'
        : taken.includes(name)
          ? 'a scratch buffer has it'
          : RESERVED_RULE;
      if (taken.includes(name) || RESERVED_NAME.test(name))
        throw document.error([key, name], `pick another name: ${why}.`, 'key');
      taken.push(name);
    }
  }
}

/** What the kernel may round an operand to: a narrower float, or 8-bit steps in blocks. */
function roundingOf(document: ManifestDocument, name: string, type: ElementType, given?: Precision) {
  if (typeof given !== 'object' && given !== 'q8_0') return { precision: given };
  if (name !== 'a' || ELEMENT_TYPES[type].kind !== 'float')
    throw document.error(['contract', 'precision', name], 'a kernel may quantize only a, and only if it is a float.');
  return { quantized: given === 'q8_0' ? blockLengthOf(given) : given.block };
}

function checkNumbers(document: ManifestDocument, name: string, { type, range, precision }: DirectOperand): void {
  if (isBlock(type) && name !== 'a' && name !== 'b') {
    throw document.error(['types', name], `${type} runs along k, so only a and b can have it.`);
  }
  if (range) {
    const [least, greatest] = range;
    const holds = isInteger(type) ? roundTo(type, Math.ceil(least)) : least;
    if (holds < least || holds > greatest) {
      throw document.error(['contract', 'range', name], `no ${type} value lies in it. Write [least, greatest].`);
    }
  }
  const { kind, bits } = ELEMENT_TYPES[precision ?? type];
  if (precision && (kind !== 'float' || isInteger(type) || (!isBlock(type) && bits > ELEMENT_TYPES[type].bits))) {
    throw document.error(['contract', 'precision', name], `${precision} is not a float narrower than ${type}.`);
  }
}

function libertiesOf(document: ManifestDocument, { contract = {} }: Description, info: KernelInfo): Contract {
  const { overread = 0, nan = 'unspecified', repeatable = true, limits = {}, races = 'none' } = contract;
  const { activationError, heap, relaxed, subgroups } = contract;
  const misplaced =
    info.backend === 'wasm'
      ? {
          overread: overread === 'any' && 'a wasm kernel states a number of bytes, as 16.',
          limits: Object.keys(limits).length > 0 && 'only a WGSL kernel has limits. Remove it.',
          races: races !== 'none' && 'only a WGSL kernel has races. Remove it.',
          subgroups: subgroups && 'only a WGSL kernel has subgroups. Remove it.',
        }
      : {
          overread: overread !== 0 && overread !== 'any' && 'a WGSL kernel states "any", not a number of bytes.',
          nan: nan === 'propagate' && 'WGSL need not keep a NaN, so no kernel can promise to. Remove it.',
          heap: heap !== undefined && 'only a wasm kernel has a heap. Remove it.',
          relaxed: relaxed && 'only a wasm kernel has relaxed SIMD. Remove it.',
          subgroups: subgroups && subgroups[0] > subgroups[1] && 'the least size comes first, as in [16, 32].',
        };
  for (const [key, message] of Object.entries(misplaced)) if (message) throw document.error(['contract', key], message);
  return {
    activationError,
    heap,
    relaxed: relaxed && [...new Set([relaxed].flat())],
    overread,
    nan,
    repeatable,
    limits,
    races,
    subgroups,
  };
}

function scratchOf({ scratch = {} }: Description): Pick<DirectSpec, 'scratch' | 'zeroed'> {
  const buffers = Object.entries(scratch).map(([name, given]) =>
    typeof given === 'object' ? { name, ...given } : { name, bytes: given, zeroed: false },
  );
  const zeroed = buffers.filter((buffer) => buffer.zeroed).map(({ name }) => name);
  return {
    scratch: Object.fromEntries(buffers.map(({ name, bytes }) => [name, bytes])),
    ...(zeroed.length > 0 && { zeroed }),
  };
}

/** The call and the shape are yet to be read: `mentions` is empty, and `defines` may hold text that is no value. */
export function specOf(document: ManifestDocument, manifest: Description, info: KernelInfo): DirectSpec {
  const { epilogue, roles } = describeEpilogue(document, manifest.epilogue ?? [], info.types);
  checkOperandKeys(document, manifest, roles);
  const { align, range, precision } = manifest.contract ?? {};
  const scales = epilogue.map(tagged).flatMap((op) => (op.kind === 'requantize' ? [op.x] : []));
  const types = new Map(Object.entries({ ...manifest.types, ...info.types }));
  const own = <T>(table: Record<string, T> = {}, name: string) =>
    Object.hasOwn(table, name) ? table[name] : undefined;

  const decoded = Object.keys(manifest.decode ?? {});
  const others = Object.keys({ ...manifest.scratch, ...manifest.vary });
  const storage = storageOf(document, manifest, [
    ...[...roles.keys()].filter((name) => !decoded.includes(name)),
    ...others,
  ]);

  const operands = [...roles].map(([name, role]): [string, DirectOperand] => {
    const type = types.get(name) ?? (scales.includes(name) ? 'f32' : info.types.acc);
    const layout = isMatrix(role) ? layoutOf(document, manifest, name, roles) : { order: 'row-major' as const };
    const natural = layout.order === 'packed' ? PACKED_ALIGNMENT : isBlock(type) ? BLOCK_ALIGNMENT : bytesFor(type, 1);
    const operand: DirectOperand = {
      role,
      type,
      layout,
      align: (typeof align === 'object' ? own(align, name) : align) ?? natural,
      shared: !isMatrix(role) || (manifest.shared ?? []).includes(name),
      // The range of a block type is that of its codes.
      range: own(range, name) ?? (isBlock(type) ? own(range, `${name}.q`) : undefined),
      ...(isBlock(type) && own(range, `${name}.d`) && { scaleRange: own(range, `${name}.d`) }),
      ...roundingOf(document, name, type, own(precision, name)),
    };
    if (storage && (name === 'a' || name === 'b') && decoded.includes(name)) {
      if (operand.range && !Object.hasOwn(storage.fields, name)) {
        const message = `${name} is decoded from fields, so give the range to one of ${quoted(Object.keys(storage.fields))}.`;
        throw document.error(['contract', 'range', name], message, 'key');
      }
      if (operand.quantized)
        throw document.error(['contract', 'precision', name], `${name} is quantized already. Remove this.`);
      const block = manifest.formats?.[name]?.block;
      const { align } = block ? storage.buffers[name] : operand;
      Object.assign(operand, { decoded: true, block, align, shared: isShared(storage, name), range: undefined });
    }
    if (operand.align & (operand.align - 1)) {
      const path = ['contract', 'align', ...(typeof align === 'object' ? [name] : [])];
      throw document.error(path, 'write a power of two.');
    }
    checkNumbers(document, name, operand);
    return [name, operand];
  });

  return {
    ...info,
    abi: 'direct',
    shape: { m: ANY_SIZE, n: ANY_SIZE, k: ANY_SIZE, batch: ANY_SIZE },
    vary: manifest.vary ?? {},
    ...(storage && { storage }),
    operands: Object.fromEntries(operands),
    epilogue,
    ...scratchOf(manifest),
    defines: manifest.defines ?? {},
    contract: libertiesOf(document, manifest, info),
    mentions: [],
  };
}
