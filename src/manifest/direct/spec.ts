// Fills in a direct manifest's defaults, and refuses what its keys cannot mean together.

import { leastCommonMultiple, roundUp } from '../../integers.js';
import type { KernelInfo } from '../../kernel/info.js';
import { type OperandRole, tagged } from '../../kernel/ops/table.js';
import type { SizeRule, Sizes } from '../../kernel/sizes.js';
import { suggest } from '../../suggest.js';
import { roundTo } from '../../tensor/codec.js';
import { blockLengthOf, bytesFor, ELEMENT_TYPES, isBlock, isInteger } from '../../tensor/element-type.js';
import type { ManifestDocument, Path } from '../document.js';
import type { DirectManifest } from '../schema.js';
import { describeEpilogue, RESERVED_NAME, RESERVED_RULE } from './epilogue.js';
import type { Contract, DirectOperand, DirectSpec } from './kernel.js';

/** A manifest, less what only a source gives meaning to. */
export type Description = Omit<DirectManifest, 'source'>;

const PACKED_ALIGNMENT = 16;
const BLOCK_ALIGNMENT = 2;

export const isMatrix = (role: OperandRole): boolean => !['scalar', 'row', 'col'].includes(role);

function sizeRule(document: ManifestDocument, manifest: Description, axis: keyof Sizes, unit = 1): SizeRule {
  const given = manifest.shape?.[axis] ?? {};
  const rule = typeof given === 'number' ? { min: given, max: given } : given;
  const multipleOf = leastCommonMultiple(rule.multipleOf ?? 1, unit);
  // Only k can be empty and leave something to check.
  const least = Math.max(rule.min ?? 1, axis === 'k' ? 0 : 1);
  const min = roundUp(least, multipleOf);
  if (rule.max === undefined) return { min, multipleOf };
  if (rule.max < min) {
    const multiple = multipleOf > 1 ? ` and a multiple of ${multipleOf}` : '';
    const message = `no case can meet this: ${axis} must be at least ${least}, at most ${rule.max}${multiple}. Widen it.`;
    throw document.error(['shape', axis], message);
  }
  return { min, max: rule.max - (rule.max % multipleOf), multipleOf };
}

function layoutOf(document: ManifestDocument, manifest: Description, name: string, roles: Map<string, OperandRole>) {
  const fail = (message: string, ...more: Path) => document.error(['layout', name, ...more], message);
  const type = manifest.types?.[name];
  const alongK = name === 'b' ? 'col-major' : 'row-major';
  const given = manifest.layout?.[name] ?? (type && isBlock(type) ? alongK : 'row-major');
  const { order, ...packing } = typeof given === 'string' ? { order: given } : given;
  if (type && isBlock(type) && order !== alongK) throw fail(`the blocks of ${type} run along k. Write "${alongK}".`);
  if (order !== 'packed') {
    const [extra] = Object.keys(packing);
    if (extra) throw fail('only a packed layout has this. Set "order" to "packed", or remove it.', extra);
    return { order };
  }
  if (name !== 'a' && name !== 'b') throw fail('only a and b can be packed. Write "row-major" or "col-major".');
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
  const tables: [Path, object | undefined, string[], string][] = [
    [['types'], manifest.types, [...all, 'acc'], 'operand'],
    [['layout'], manifest.layout, matrices, 'matrix operand'],
    [['contract', 'range'], range, all, 'operand'],
    [['contract', 'precision'], precision, all, 'operand'],
    [['contract', 'align'], typeof align === 'object' ? align : undefined, all, 'operand'],
  ];
  for (const [path, table, known, what] of tables) {
    const name = Object.keys(table ?? {}).find((key) => !known.includes(key));
    if (name) throw document.error([...path, name], `there is no ${what} "${name}". ${suggest(name, known)}`, 'key');
  }
  for (const [index, name] of (manifest.shared ?? []).entries()) {
    if (inputs.includes(name)) continue;
    throw document.error(['shared', index], `"${name}" is not an input. ${suggest(name, inputs)}`);
  }
  for (const name of Object.keys(manifest.scratch ?? {})) {
    if (!roles.has(name) && !RESERVED_NAME.test(name)) continue;
    const why = roles.has(name) ? 'an operand has this one' : RESERVED_RULE;
    throw document.error(['scratch', name], `pick another name: ${why}.`, 'key');
  }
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
  const misplaced =
    info.backend === 'wasm'
      ? {
          overread: overread === 'any' && 'a wasm kernel states a number of bytes, as 16.',
          limits: Object.keys(limits).length > 0 && 'only a WGSL kernel has limits. Remove it.',
          races: races !== 'none' && 'only a WGSL kernel has races. Remove it.',
        }
      : {
          overread: overread !== 0 && overread !== 'any' && 'a WGSL kernel states "any", not a number of bytes.',
          nan: nan === 'propagate' && 'WGSL need not keep a NaN, so no kernel can promise to. Remove it.',
        };
  for (const [key, message] of Object.entries(misplaced)) if (message) throw document.error(['contract', key], message);
  return { overread, nan, repeatable, limits, races };
}

/** The call is yet to be read: `mentions` is empty, and `defines` may hold text that is no value. */
export function specOf(document: ManifestDocument, manifest: Description, info: KernelInfo): DirectSpec {
  const { epilogue, roles } = describeEpilogue(document, manifest.epilogue ?? [], info.types);
  checkOperandKeys(document, manifest, roles);
  const { align, range, precision } = manifest.contract ?? {};
  const scales = epilogue.map(tagged).flatMap((op) => (op.kind === 'requantize' ? [op.x] : []));
  const types = new Map(Object.entries({ ...manifest.types, ...info.types }));
  const own = <T>(table: Record<string, T> = {}, name: string) =>
    Object.hasOwn(table, name) ? table[name] : undefined;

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
      range: own(range, name),
      precision: own(precision, name),
    };
    if (operand.align & (operand.align - 1)) {
      const path = ['contract', 'align', ...(typeof align === 'object' ? [name] : [])];
      throw document.error(path, 'write a power of two.');
    }
    checkNumbers(document, name, operand);
    return [name, operand];
  });

  const blockLength = Math.max(blockLengthOf(info.types.a), blockLengthOf(info.types.b));
  const rule = (axis: keyof Sizes, unit?: number) => sizeRule(document, manifest, axis, unit);
  return {
    ...info,
    abi: 'direct',
    shape: { m: rule('m'), n: rule('n'), k: rule('k', blockLength), batch: rule('batch') },
    operands: Object.fromEntries(operands),
    epilogue,
    scratch: manifest.scratch ?? {},
    defines: manifest.defines ?? {},
    contract: libertiesOf(document, manifest, info),
    mentions: [],
  };
}
