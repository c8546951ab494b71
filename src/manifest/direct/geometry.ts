// Where an operand's elements lie in memory for one call, and the values that the call's names take.

import { ceilDiv, clamp, leastCommonMultiple, range, roundUp } from '../../integers.js';
import { nearestSize, type Sizes } from '../../kernel/sizes.js';
import { blockLengthOf, bytesFor, ELEMENT_TYPES } from '../../tensor/element-type.js';
import { Scope } from '../expression.js';
import { scalarFields } from '../fields/storage.js';
import type { DirectOperand, DirectSpec, Packing } from './kernel.js';
import { namedOperands } from './names.js';
import { shapeUnder } from './shape.js';

/** An operand is `copies` matrices of `lines` runs of `length` elements. A packed matrix is one run. */
export interface Geometry {
  rows: number;
  cols: number;
  copies: number;
  lines: number;
  length: number;
  /** The elements between lines, between matrices, and before the first matrix. */
  ld: number;
  stride: number;
  offset: number;
}

export const DISTANCE_KINDS = ['ld', 'stride', 'offset'] as const;

export type Distance = (typeof DISTANCE_KINDS)[number];

/** Chooses a distance that the call passes, from its least value and the step by which it may grow. */
export type Spacing = (distance: Distance, operand: string, least: number, step: number) => number;

export interface Call {
  sizes: Sizes;
  /** For every operand that lies in memory under its own name. */
  geometry: Readonly<Record<string, Geometry>>;
  /** The scalar operands, the fields that are passed as numbers, and the numbers under `vary`. */
  scalars: Readonly<Record<string, number>>;
}

/** The panels of a packed a or b: their lanes, their padded k, and the bytes in each. */
export function panelsOf(spec: DirectSpec, name: string, packing: Packing, { m, n, k }: Sizes) {
  const [lanes, width] = name === 'a' ? [m, spec.tile.mr] : [n, spec.tile.nr];
  const depth = roundUp(k, packing.group * packing.shuffle);
  const bytesOf = (names: readonly string[]) =>
    names.reduce((sum, other) => sum + bytesFor(spec.operands[other].type, width), 0);
  const bytes = bytesOf(packing.prefix) + bytesFor(spec.operands[name].type, width * depth) + bytesOf(packing.suffix);
  return { count: ceilDiv(lanes, width), lanes, width, depth, bytes };
}

export const bitsPerElement = ({ type, block }: DirectOperand): number =>
  block ? (8 * block.bytes) / block.length : ELEMENT_TYPES[type].bits;

function geometryOf(spec: DirectSpec, name: string, sizes: Sizes, spacing?: Spacing): Geometry {
  const { role, type, layout, align, shared, block } = spec.operands[name];
  const { m, n, k } = sizes;
  const extents: Record<string, number[]> = { left: [m, k], right: [k, n], row: [1, m], col: [1, n] };
  const [rows, cols] = extents[role] ?? [m, n];
  const bits = bitsPerElement(spec.operands[name]);
  const unit = block?.length ?? blockLengthOf(type);
  const step = (leastCommonMultiple(unit * bits, align * 8) / (unit * bits)) * unit;
  const distance = (kind: Distance, dense: number) => {
    if (!spec.mentions.includes(kind + name)) return dense;
    // As in BLAS, a leading dimension is at least 1 even where the lines are empty.
    const least = roundUp(kind === 'ld' ? Math.max(dense, 1) : dense, step);
    return spacing ? roundUp(spacing(kind, name, least, step), step) : least;
  };
  let [lines, length] = layout.order === 'col-major' ? [cols, rows] : [rows, cols];
  let ld: number;
  if (layout.order === 'packed') {
    const panels = panelsOf(spec, name, layout, sizes);
    [lines, length, ld] = [1, ceilDiv(panels.count * panels.bytes * 8, bits), (panels.bytes * 8) / bits];
  } else ld = distance('ld', length);
  const stride = shared ? 0 : distance('stride', layout.order === 'packed' ? length : lines * ld);
  return { rows, cols, copies: shared ? 1 : sizes.batch, lines, length, ld, stride, offset: distance('offset', 0) };
}

/** The elements from the operand's address to the end of its last one. */
export function spanOf({ copies, lines, length, ld, stride, offset }: Geometry): number {
  return offset + (lines * length === 0 ? 0 : (copies - 1) * stride + (lines - 1) * ld + length);
}

/** Without `spacing`, every distance is the least that the alignment allows. */
export function callOf(spec: DirectSpec, sizes: Sizes, scalar: (name: string) => number, spacing?: Spacing): Call {
  const geometry: Record<string, Geometry> = {};
  const scalars: Record<string, number> = {};
  for (const name of [...Object.keys(spec.vary), ...scalarFields(spec.storage)]) scalars[name] = scalar(name);
  for (const [name, { role }] of namedOperands(spec)) {
    if (role === 'scalar') scalars[name] = scalar(name);
    else geometry[name] = geometryOf(spec, name, sizes, spacing);
  }
  return { sizes, geometry, scalars };
}

export function scopeOf(spec: DirectSpec, call: Call, addresses: Readonly<Record<string, number>> = {}): Scope {
  const { m, n, k, batch } = call.sizes;
  const values: Record<string, number> = Object.assign(Object.create(null), call.scalars, addresses, {
    m,
    n,
    k,
    batch,
  });
  for (const [name, geometry] of Object.entries(call.geometry))
    for (const kind of DISTANCE_KINDS) values[kind + name] = geometry[kind];
  return new Scope(values, spec.defines);
}

/** A few small calls, the smallest first, that between them show a manifest's values to be whole or not. */
export function probeCalls(spec: DirectSpec): Call[] {
  const scalar = (name: string) => {
    if (!Object.hasOwn(spec.operands, name)) return 1;
    const { type, range } = spec.operands[name];
    const [least, greatest] = range ?? [-Infinity, Infinity];
    return clamp(ELEMENT_TYPES[type].kind === 'integer' ? 1 : 0.5, least, greatest);
  };
  return range(Math.max(3, ...Object.values(spec.vary).map(({ length }) => length))).map((steps) => {
    const varied = Object.fromEntries(
      Object.entries(spec.vary).map(([name, values]) => [name, values[steps % values.length]]),
    );
    const shape = shapeUnder(spec, varied);
    const size = (axis: keyof Sizes) => {
      const { min, multipleOf } = shape[axis];
      return nearestSize(shape[axis], Math.max(min, 1) + (steps % 3) * multipleOf);
    };
    const sizes = { m: size('m'), n: size('n'), k: size('k'), batch: size('batch') };
    const number = (name: string) => (Object.hasOwn(varied, name) ? varied[name] : scalar(name));
    return callOf(spec, sizes, number, (_distance, _operand, least, step) => least + (steps === 2 ? step : 0));
  });
}
