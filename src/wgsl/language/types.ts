// WGSL's types, with the layout that they have in a buffer.

import { range, roundUp } from '../../integers.js';

export type ScalarName = 'bool' | 'i32' | 'u32' | 'f32' | 'f16' | 'abstract-int' | 'abstract-float';

/** The last letter of a literal such as `1u`, or of a type such as `vec4f`. */
export const SUFFIXES: Record<string, ScalarName> = { i: 'i32', u: 'u32', f: 'f32', h: 'f16' };

interface Layout {
  /** Bytes, counting a runtime-sized array as none. */
  size: number;
  align: number;
  /** How many scalars a value holds. */
  scalars: number;
}

export type ScalarType = Layout & { kind: 'scalar'; name: ScalarName };
export type VectorType = Layout & { kind: 'vector'; element: ScalarType; count: number; stride: number };
/** Its elements are its columns. */
export type MatrixType = Layout & { kind: 'matrix'; element: VectorType; count: number; stride: number };
/** Runtime-sized if it has no count. */
export type ArrayType = Layout & { kind: 'array'; element: WgslType; count: number | undefined; stride: number };
export type StructType = Layout & { kind: 'struct'; name: string; members: Member[] };
export type PointerType = Layout & { kind: 'pointer'; space: string; element: WgslType };
export type SubgroupMatrixType = Layout & {
  kind: 'subgroup-matrix';
  name: string;
  element: string;
  rows: number;
  cols: number;
};

export interface Member {
  name: string;
  type: WgslType;
  offset: number;
  /** How many scalars of the struct come before it. */
  firstScalar: number;
}

export type WgslType =
  | ScalarType
  | VectorType
  | MatrixType
  | ArrayType
  | StructType
  | PointerType
  | SubgroupMatrixType
  | (Layout & { kind: 'atomic'; element: ScalarType })
  | (Layout & { kind: 'opaque'; name: string });

export function scalar(name: ScalarName): ScalarType {
  const size = name === 'f16' ? 2 : 4;
  return { kind: 'scalar', name, size, align: size, scalars: 1 };
}

export function vector(element: ScalarType, count: number): VectorType {
  const stride = element.size;
  const align = stride * (count === 3 ? 4 : count);
  return { kind: 'vector', element, count, stride, size: stride * count, align, scalars: count };
}

export function matrix(element: VectorType, count: number): MatrixType {
  const { align } = element;
  return { kind: 'matrix', element, count, stride: align, size: align * count, align, scalars: count * element.count };
}

export function array(element: WgslType, count: number | undefined): ArrayType {
  const stride = roundUp(element.size, element.align);
  const [size, scalars] = [stride * (count ?? 0), element.scalars * (count ?? 0)];
  return { kind: 'array', element, count, stride, size, align: element.align, scalars };
}

export function struct(name: string, fields: (Pick<Member, 'name' | 'type'> & Partial<Layout>)[]): StructType {
  const layout = { size: 0, align: 1, scalars: 0 };
  const members = fields.map(({ name, type, size = type.size, align = type.align }) => {
    const offset = roundUp(layout.size, align);
    layout.size = offset + size;
    layout.align = Math.max(layout.align, align);
    layout.scalars += type.scalars;
    return { name, type, offset, firstScalar: layout.scalars - type.scalars };
  });
  return { kind: 'struct', name, members, ...layout, size: roundUp(layout.size, layout.align) };
}

/** Its two scalars are a variable and an offset within it. */
export function pointer(space: string, element: WgslType): PointerType {
  return { kind: 'pointer', space, element, size: 0, align: 1, scalars: 2 };
}

export const opaque = (name: string): WgslType => ({ kind: 'opaque', name, size: 0, align: 1, scalars: 0 });

export const isAbstract = (name: ScalarName | undefined): boolean =>
  name === 'abstract-int' || name === 'abstract-float';

export const isFloat = (name: ScalarName): boolean => name === 'f32' || name === 'f16' || name === 'abstract-float';

/** The scalar type of a scalar, vector, matrix or array. */
export function scalarOf(type: WgslType): ScalarName | undefined {
  if (type.kind === 'scalar') return type.name;
  return 'stride' in type ? scalarOf(type.element) : undefined;
}

/** The same shape, made of other scalars. */
export function withScalar(type: WgslType, name: ScalarName): WgslType {
  if (type.kind === 'vector') return vector(scalar(name), type.count);
  if (type.kind === 'matrix') return matrix(vector(scalar(name), type.element.count), type.count);
  return type.kind === 'array' ? array(withScalar(type.element, name), type.count) : scalar(name);
}

/** Each scalar of a value in order, with its place in memory. */
export function scalarsIn(type: WgslType, offset = 0): { name: ScalarName; offset: number }[] {
  if (type.kind === 'scalar') return [{ name: type.name, offset }];
  if (type.kind === 'atomic') return scalarsIn(type.element, offset);
  if (type.kind === 'struct') return type.members.flatMap((member) => scalarsIn(member.type, offset + member.offset));
  if (!('stride' in type)) return [];
  return range(type.count ?? 0).flatMap((index) => scalarsIn(type.element, offset + index * type.stride));
}

export function typeName(type: WgslType): string {
  if (type.kind === 'vector') return `vec${type.count}<${type.element.name}>`;
  if (type.kind === 'matrix') return `mat${type.count}x${type.element.count}<${type.element.element.name}>`;
  if (type.kind === 'atomic') return `atomic<${type.element.name}>`;
  if (type.kind === 'pointer') return `ptr<${type.space}, ${typeName(type.element)}>`;
  if (type.kind !== 'array') return type.name;
  return `array<${typeName(type.element)}${type.count === undefined ? '' : `, ${type.count}`}>`;
}
