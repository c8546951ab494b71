// What every kernel tells of itself. Kernels are plain data: they survive a structured clone.

import type { BackendKind } from '../backend.js';
import type { ElementType } from '../tensor/element-type.js';

/** On WGSL this is a workgroup's tile. `kr` is the k steps in one turn of the loop. */
export interface Tile {
  mr: number;
  nr: number;
  kr: number;
}

export interface KernelTypes {
  a: ElementType;
  b: ElementType;
  acc: ElementType;
  c: ElementType;
}

/** The narrower type to which each side of a product may be rounded. */
export interface Precision {
  a?: 'f16' | 'q8_0';
  b?: 'f16';
}

export interface Shape {
  m: number;
  n: number;
  k: number;
}

/** Numbers, expressions or macro text, by name. */
export type Defines = Readonly<Record<string, number | string>>;

export interface KernelInfo {
  name: string;
  abi: 'fused' | 'direct' | 'host';
  backend: BackendKind;
  tile: Tile;
  types: KernelTypes;
  /** For an operand that is decoded from fields: the name of its format, or `fields` if the manifest describes it. */
  formats?: { a?: string; b?: string };
  /** A fused kernel that rounds its operands first, and so is chosen only if a product's `precision` allows it. */
  precision?: Precision;
  /** WebGPU feature names, or `relaxed-simd`. */
  features: readonly string[];
  /**
   * A user's kernel: the manifest's path, that of every file that went into the kernel, their hash, and any values that
   * took the place of the manifest's defines.
   */
  origin?: { manifest: string; files: readonly string[]; digest?: string; defines?: Defines };
}

/** The library's `KernelInfo`. A host kernel is a program, so it is checked by its manifest and never handed out. */
export interface LibraryKernel extends KernelInfo {
  abi: 'fused' | 'direct';
}

export interface BuildOptions {
  /** For timing. A direct AssemblyScript kernel is otherwise compiled as written, so that an unused load survives. */
  optimize?: boolean;
  /** In place of the manifest's. */
  defines?: Defines;
}
