// A direct kernel: someone's existing code, and how to call it. It is plain data.

import type { KernelInfo } from '../../kernel/info.js';
import type { OperandRole, OpOf } from '../../kernel/ops/table.js';
import type { Axis, SizeRules } from '../../kernel/sizes.js';
import type { ElementType } from '../../tensor/element-type.js';
import type { MappedText } from '../../text/mapped-text.js';
import type { Value } from '../expression.js';
import type { Storage } from '../fields/storage.js';
import type { Field } from '../schema.js';

export interface Packing {
  order: 'packed';
  group: number;
  shuffle: number;
  /** The row or column operands whose values lie before and after each panel. */
  prefix: readonly string[];
  suffix: readonly string[];
}

export interface DirectOperand {
  role: OperandRole;
  type: ElementType;
  /** Row-major for all but matrices. */
  layout: { order: 'row-major' | 'col-major' } | Packing;
  /** Bytes to which its address, and the strides that the call passes, are aligned. */
  align: number;
  /** It has one copy for the whole batch. */
  shared: boolean;
  range?: readonly [number, number];
  /** That of the scales of a block type. */
  scaleRange?: readonly [number, number];
  precision?: ElementType;
  /** The kernel may round it to 8-bit steps, each of which serves this many values along k. */
  quantized?: number | 'row';
  /** Its values come from fields. It is in memory under its own name only if it has `block`. */
  decoded?: boolean;
  /** The blocks of its format. */
  block?: { length: number; bytes: number };
}

/** One value of each number under `vary`. */
export type Varied = Readonly<Record<string, number>>;

/** The sizes of one axis, as the manifest states them. */
export interface StatedSizes {
  min: Value;
  max?: Value;
  multiples: readonly Value[];
}

export interface Contract {
  overread: number | 'any';
  nan: 'unspecified' | 'propagate';
  repeatable: boolean;
  limits: Readonly<Record<string, number>>;
  races: 'none' | 'same-value';
  activationError?: number;
  /** The bytes beyond its starting memory that its allocator may use. */
  heap?: Value;
  /** The least and the greatest subgroup size that its host allows. */
  subgroups?: readonly [number, number];
  /** The only relaxed-SIMD machines that it is held to. */
  relaxed?: readonly string[];
}

/** All that a manifest says of a direct kernel, with the defaults filled in. */
export interface DirectSpec extends KernelInfo {
  /** A host kernel's manifest says the same things of its product. */
  abi: 'direct' | 'host';
  /** It admits the sizes of every setting of `vary`. */
  shape: SizeRules;
  /** The axes whose sizes depend on `vary`. */
  varyingShape?: Partial<Record<Axis, StatedSizes>>;
  /** The values of each number that the cases vary. */
  vary: Readonly<Record<string, readonly number[]>>;
  storage?: Storage;
  operands: Readonly<Record<string, DirectOperand>>;
  /** Operands are names; a number is that constant. */
  epilogue: readonly OpOf<string | number, string | number>[];
  /** The bytes in each work buffer. */
  scratch: Readonly<Record<string, Value>>;
  /** The work buffers that the caller clears before each call. */
  zeroed?: readonly string[];
  /** The defines that are values, and not only macro text. */
  defines: Readonly<Record<string, Value>>;
  contract: Contract;
  /** The names that the call depends on, directly or through defines. */
  mentions: readonly string[];
  /** WGSL: those in one workgroup, in the smallest case. */
  invocations?: number;
}

export interface WasmBuild {
  /** The path of the source. Those in the source map start from its folder. */
  file: string;
  module: Uint8Array;
  sourceMap?: string;
}

/** Read the keys of a call through `passesOf`. Those outside `passes` are the first pass's alone. */
interface Passes<Call> {
  /** Present if there are several: the keys of each. */
  passes?: readonly Partial<Call>[];
  /** How messages name this pass, if it is one of several. */
  passName?: string;
}

export interface DirectWasmKernel extends DirectSpec, WasmBuild, Passes<DirectWasmKernel> {
  abi: 'direct';
  backend: 'wasm';
  entry: string;
  args: readonly Field[];
  /** Each module that is older than some of the files from which it was built, with those files. */
  stale?: readonly { module: string; newer: readonly string[] }[];
  /** Present if the source depends on the case. `module` is then that of the smallest case. */
  template?: MappedText;
}

export interface DirectWgslKernel extends DirectSpec, Passes<DirectWgslKernel> {
  abi: 'direct';
  backend: 'wgsl';
  entry: string;
  /** Extracted and preprocessed, with its placeholders still to fill. */
  template: MappedText;
  bindings: Readonly<Record<string, Field>>;
  dispatch: readonly Value[];
  constants: Readonly<Record<string, Value>>;
}

export type DirectKernel = DirectWasmKernel | DirectWgslKernel;
