// The kernels that a manifest's author may have meant: its usual mistakes undone.

import { ACROSS, broadcastAs, tagged } from '../../src/kernel/ops/table.js';
import type { DirectKernel, DirectOperand, DirectWasmKernel } from '../../src/manifest/direct/kernel.js';
import { bufferNames } from '../../src/manifest/direct/names.js';
import { inPass, mapPasses, passesOf } from '../../src/manifest/direct/passes.js';
import { isMatrix } from '../../src/manifest/direct/spec.js';
import { namesIn, type Value } from '../../src/manifest/expression.js';
import type { Field } from '../../src/manifest/schema.js';
import { bytesFor, type ElementType, isBlock } from '../../src/tensor/element-type.js';

export interface Alternative {
  kernel: DirectKernel;
  /** The difference, and the manifest text that makes it. */
  description: string;
  /** What a pass no longer covers under it, or what the caller must then do. */
  givesUp?: string;
  /** The axes that it limits to one tile, although the call passes their sizes. */
  limits?: readonly ('m' | 'n')[];
  /** Sizes that are multiples of this keep dense operands dense under it. */
  denseAt?: number;
}

type Renaming = Readonly<Record<string, string>>;

const SIZE_ORDERS = ['nmk', 'mkn', 'knm', 'nkm', 'kmn'];

export const json = (value: unknown): string =>
  JSON.stringify(value).replace(/(["\]\d}])([,:])(?=["[{\d-]|true)/g, '$1$2 ');

function mapField(field: Field, change: (value: Value) => Value): Field {
  return typeof field === 'object' ? field.map((inner) => mapField(inner, change)) : change(field);
}

const renamed = (names: Renaming) => (value: Value) =>
  typeof value === 'number'
    ? value
    : value.replace(/[A-Za-z_]\w*\b(?!\s*\()/g, (name) => (Object.hasOwn(names, name) ? names[name] : name));

const swapping = (left: string, right: string): Renaming => ({ [left]: right, [right]: left });

/** Changes each value that the kernel is given. There is no alternative if that changes nothing. */
function withValues(kernel: DirectKernel, why: string, change: (value: Value) => Value): Alternative[] {
  if (kernel.passes) {
    const each = passesOf(kernel).map((pass) => withValues(pass, why, change).at(0));
    const description = [...new Set(each.flatMap((one) => one?.description ?? []))].join(', and ');
    return description ? [{ kernel: mapPasses(kernel, (pass, at) => each[at]?.kernel ?? pass), description }] : [];
  }
  const mapTable = <T extends Field>(table: Readonly<Record<string, T>>) =>
    Object.fromEntries(Object.entries(table).map(([name, field]) => [name, mapField(field, change) as T]));
  const tables: Record<string, unknown> =
    kernel.backend === 'wasm'
      ? { args: mapField(kernel.args, change) }
      : { bindings: mapTable(kernel.bindings), constants: mapTable(kernel.constants) };
  const changed = Object.entries(tables).filter(
    ([key, table]) => json(table) !== json(kernel[key as keyof DirectKernel]),
  );
  if (changed.length === 0) return [];
  const text = changed.map(([key, table]) => `"${key}": ${json(table)}`).join(', ');
  return [{ kernel: { ...kernel, ...tables }, description: `${why}: ${text}` }];
}

type OperandChange = (operand: DirectOperand) => Partial<DirectOperand>;

export function withOperands(kernel: DirectKernel, names: readonly string[], change: OperandChange) {
  const changed = names.map((name) => [name, { ...kernel.operands[name], ...change(kernel.operands[name]) }]);
  return { ...kernel, operands: { ...kernel.operands, ...Object.fromEntries(changed) } } as DirectKernel;
}

function otherSizeOrders(kernel: DirectKernel): Alternative[] {
  return SIZE_ORDERS.flatMap(([m, n, k]) => withValues(kernel, 'm, n and k in another order', renamed({ m, n, k })));
}

function otherDispatches(kernel: Exclude<DirectKernel, DirectWasmKernel>): Alternative[] {
  if (kernel.passes) {
    return passesOf(kernel).flatMap((pass, index) =>
      otherDispatches(pass).map((one) => ({
        kernel: mapPasses<DirectKernel>(kernel, (other, at) => (at === index ? one.kernel : other)),
        description: inPass(pass, one.description),
      })),
    );
  }
  const [x, y = 1, ...z] = kernel.dispatch;
  const [rows, cols] = [`ceil(m / ${kernel.tile.mr})`, `ceil(n / ${kernel.tile.nr})`];
  const tries: [string, readonly Value[]][] = [
    ['the dispatch axes swapped', [y, x, ...z]],
    ['m and n swapped in the dispatch', kernel.dispatch.map(renamed(swapping('m', 'n')))],
    ['a workgroup for each tile', [cols, rows, ...z]],
    ['a workgroup for each tile', [rows, cols, ...z]],
  ];
  const seen = [kernel.dispatch, ...tries.map(([, dispatch]) => dispatch)].map(json);
  return tries
    .filter(([, dispatch], index) => seen.indexOf(json(dispatch)) > index)
    .map(([why, dispatch]) => ({
      kernel: { ...kernel, dispatch },
      description: `${why}: "dispatch": ${json(dispatch)}`,
    }));
}

function transposed(kernel: DirectKernel): Alternative[] {
  const strided = Object.entries(kernel.operands)
    .filter(
      ([, { role, layout, type, decoded }]) =>
        isMatrix(role) && layout.order !== 'packed' && !isBlock(type) && !decoded,
    )
    .map(([name]) => name);
  const groups = [...strided.map((name) => [name]), strided.filter((name) => name < 'c'), strided];
  const distinct = new Map(groups.filter(({ length }) => length > 0).map((group) => [group.join(), group]));
  return [...distinct.values()].map((group) => {
    const other = withOperands(kernel, group, ({ layout }) => ({
      layout: { order: layout.order === 'row-major' ? 'col-major' : 'row-major' },
    }));
    const layouts = Object.fromEntries(group.map((name) => [name, other.operands[name].layout.order]));
    return { kernel: other, description: `${group.join(' and ')} transposed: "layout": ${json(layouts)}` };
  });
}

/** Strides, and k as XNNPACK's `kc`, counted in bytes where the manifest has elements, and the reverse. */
function otherUnits(kernel: DirectKernel): Alternative[] {
  const typeOf = (name: string): ElementType | undefined =>
    kernel.operands[name === 'k' ? 'a' : (/^(?:ld|stride|offset)(.*)/.exec(name)?.[1] ?? '')]?.type;
  const subjects = {
    strides: (name: string) => name !== 'k',
    k: (name: string) => name === 'k',
    'strides and k': () => true,
  };
  return Object.entries(subjects).flatMap(([subject, chosen]) => {
    const countedIn = (unit: string) => (value: Value) => {
      const [name, ...more] = namesIn(value);
      const type = name && more.length === 0 && chosen(name) && typeOf(name);
      if (!type || isBlock(type) || bytesFor(type, 1) <= 1) return value;
      return unit === 'bytes' ? `${name} * ${bytesFor(type, 1)}` : name;
    };
    return ['bytes', 'elements'].flatMap((unit) => withValues(kernel, `${subject} in ${unit}`, countedIn(unit)));
  });
}

function swappedOperands(kernel: DirectKernel): Alternative[] {
  const scalars = Object.keys(kernel.operands).filter((name) => kernel.operands[name].role === 'scalar');
  const kinds = [bufferNames(kernel), scalars, kernel.mentions.filter((name) => name.startsWith('ld'))];
  return kinds.flatMap((all) => {
    const names = all.filter((name) => kernel.mentions.includes(name)).slice(0, 5);
    const pairs = names.flatMap((left, index) => names.slice(index + 1).map((right) => [left, right]));
    return pairs.flatMap(([a, b]) => withValues(kernel, `${a} and ${b} swapped`, renamed(swapping(a, b))));
  });
}

/** A bias along the other axis, and a kernel that adds to the C that it is given. */
function otherEpilogues(kernel: DirectKernel): Alternative[] {
  const turned = kernel.epilogue.flatMap((step, index): Alternative[] => {
    const op = tagged(step);
    if (!('per' in op) || op.per === 'scalar' || !kernel.mentions.includes(String(op.x))) return [];
    const role = ACROSS[op.per];
    const epilogue = kernel.epilogue.with(index, { ...step, op: broadcastAs(op, role), x: op.x });
    const description = `${op.x} along the other axis: "op": "${broadcastAs(op, role)}"`;
    return [{ kernel: { ...withOperands(kernel, [String(op.x)], () => ({ role })), epilogue }, description }];
  });
  if (kernel.epilogue.some((step) => 'd' in step && step.d === 'c')) return turned;
  const epilogue = [{ op: 'add-unicast', d: 'c' } as const, ...kernel.epilogue];
  const description = 'the old C added: { "op": "add-unicast", "operand": "c" } first in "epilogue"';
  const givesUp = 'a caller who wants only the product must clear C first';
  return [...turned, { kernel: { ...kernel, epilogue }, description, givesUp }];
}

/** A micro-kernel computes one tile along an axis, or at most one if it is told the size. */
function oneTile(kernel: DirectWasmKernel): Alternative[] {
  const sizes = { m: kernel.tile.mr, n: kernel.tile.nr };
  const groups = [['m'], ['n'], ['m', 'n']] as const;
  return groups
    .filter((axes) => axes.every((axis) => kernel.shape[axis].max !== sizes[axis]))
    .map((axes) => {
      const told = (axis: 'm' | 'n') => kernel.mentions.includes(axis);
      const shape = axes.map((axis) => [axis, { min: told(axis) ? 1 : sizes[axis], max: sizes[axis], multipleOf: 1 }]);
      const written = axes.map((axis) => [axis, told(axis) ? { max: sizes[axis] } : sizes[axis]]);
      const description = `one tile to a call: "shape": ${json(Object.fromEntries(written))}`;
      return {
        kernel: { ...kernel, shape: { ...kernel.shape, ...Object.fromEntries(shape) } },
        description,
        givesUp: `the caller must loop over the tiles along ${axes.join(' and ')}, and nothing checks that loop`,
        limits: axes.filter(told),
      };
    });
}

/** Other numbers of k steps to a group, and groups where the manifest has a shuffle or the reverse. */
function otherPackings(kernel: DirectKernel): Alternative[] {
  const packed = ['a', 'b'].filter((name) => kernel.operands[name].layout.order === 'packed');
  const sides = packed.length > 1 ? [packed, ['a'], ['b']] : packed.map((name) => [name]);
  const plain = [1, 2, 4, 8, 16].map((group) => ({ group, shuffle: 1 }));
  const packings = [...plain, { group: 1, shuffle: 4 }, { group: 2, shuffle: 4 }];
  return sides.flatMap((names) =>
    packings.map((packing) => ({
      kernel: withOperands(kernel, names, ({ layout }) => ({ layout: { ...layout, ...packing } })),
      description: `${names.join(' and ')} packed with ${json(packing).slice(1, -1).replace(', "shuffle": 1', '')}`,
    })),
  );
}

/** The likeliest first. */
export function alternativesTo(kernel: DirectKernel): Alternative[] {
  const kinds = [otherSizeOrders, transposed, otherUnits, otherPackings, otherEpilogues, swappedOperands];
  const single = kinds.flatMap((alternativesOf) => alternativesOf(kernel));
  if (kernel.backend === 'wasm') return [...single, ...oneTile(kernel)];
  const dispatches = otherDispatches(kernel);
  const both = dispatches
    .slice(0, 1)
    .flatMap(({ kernel: turned, description }) =>
      otherSizeOrders(turned).map((next) => ({ ...next, description: `${description}, and ${next.description}` })),
    );
  return [...dispatches, ...single, ...both];
}
