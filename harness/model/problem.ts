// What a kernel is to compute, free of any memory layout.

import type { BackendKind } from '../../src/backend.js';
import type { Shape } from '../../src/kernel/info.js';
import { type OperandRole, type OpOf, operandsOf } from '../../src/kernel/ops/table.js';
import { Scope } from '../../src/manifest/expression.js';
import type { FieldValues } from '../../src/manifest/fields/field-type.js';
import type { Storage } from '../../src/manifest/fields/storage.js';
import type { ElementType } from '../../src/tensor/element-type.js';
import type { Values } from './values.js';

/** An op whose operands are names. A number in place of a name is that constant. */
export type Step = OpOf<string | number, string | number>;

export interface OperandRule {
  type: ElementType;
  /** The least and greatest value allowed. */
  range?: readonly [number, number];
  /** A narrower type to which the kernel may round it first. */
  precision?: ElementType;
  /** The least and greatest scale of a block type. */
  scaleRange?: readonly [number, number];
  /** The kernel may round it to 8-bit steps, each of which serves this many values along k. */
  quantized?: number | 'row';
  /** A matrix with one copy for the whole batch. Scalars, rows and columns always have one. */
  shared?: boolean;
  /** For both sides of a matmul that has its own k. */
  depth?: number;
  /** A matrix whose rows, or columns, are all the same, so that a stride of 0 can hold it. */
  repeats?: 'rows' | 'cols';
}

/** The steps include the matmuls and the stores. An operand that is both read and stored is updated in place. */
export interface Formula {
  backend: BackendKind;
  acc: ElementType;
  steps: readonly Step[];
  operands: Readonly<Record<string, OperandRule>>;
  /** The fields from which A or B is decoded, and any others that the call passes. */
  storage?: Storage;
  /** The relative error of one operation, where it is not the backend's usual one for `acc`. */
  roundoff?: number;
  /** The error allowed in an activation, where it is not the default. */
  activationError?: number;
  /** It rounds f16 stores itself, and so has none of the freedom that WGSL's own conversion has. */
  narrowsExactly?: boolean;
}

/**
 * What is known of each lane of a decoded operand: a power of two that divides its terms, the least and greatest
 * product of some of a term's factors, and the sum of the terms that have a subnormal factor.
 */
export const LANE_FACTS = ['quantum', 'floor', 'ceiling', 'subnormal'] as const;

/** A decoded operand as the sum of products that a kernel may take it for. */
export interface Terms {
  /** The terms in one value, and the most roundings that one of them passes through. */
  count: number;
  roundings: number;
  /** Each value with every term made positive. Absent if a value has one term. */
  magnitudes?: Values;
  /** On WGSL, each value with its subnormal scale read as zero. Absent if no value has one, or some may have several. */
  flushed?: Values;
  /** The greatest magnitude of one value, counted in the power of two that divides its terms. */
  span: number;
  /** The `LANE_FACTS` of each row of A or column of B in turn, batch first. */
  lanes: Float64Array;
}

export interface Problem extends Shape {
  batch: number;
  formula: Formula;
  /** Every input by name, in logical row-major order, batch first, each value exact in the operand's type. */
  values: Record<string, Values>;
  /** For an input of a block type, its bytes: each run along k in turn (a column of B, a row of A), batch first. */
  blocks: Record<string, Uint8Array>;
  /** The value of each number under `vary`. */
  varied?: Readonly<Record<string, number>>;
  /** Every stored field, dense and in the order of its indices. */
  fields?: Record<string, FieldValues>;
  /** The bytes of those buffers of fields that are ready-made, as a model's are. */
  buffers?: Record<string, Uint8Array>;
  /** For each computed field that its type could not hold, the greatest relative error. */
  fieldErrors?: Record<string, number>;
  terms?: Record<string, Terms>;
  /** A cell whose row of A or column of B holds a NaN or an infinity is not judged. */
  spoilt?: boolean;
}

/** The numbers that the expressions of the problem's fields may use. */
export const storageScope = ({ m, n, k, batch, varied }: Problem, { defines }: Storage): Scope =>
  new Scope({ ...varied, m, n, k, batch }, defines);

/** What one store must write, batch×m×n. A cell is right from `low` to `high`, or as NaN where `value` is. */
export interface Expectation {
  operand: string;
  value: Float64Array;
  low: Float64Array;
  high: Float64Array;
  /** What lies strictly between these is wrong after all: a subnormal is read as itself or as zero, and nothing else. */
  gap?: { low: Float64Array; high: Float64Array };
}

const knownRoles = new WeakMap<Formula['steps'], Map<string, OperandRole>>();

/** Each named operand's role where it is first used. One that is updated in place is thus a `matrix`. */
export function rolesOf(formula: Formula): Map<string, OperandRole> {
  const known = knownRoles.get(formula.steps);
  if (known) return known;
  const roles = new Map<string, OperandRole>();
  knownRoles.set(formula.steps, roles);
  for (const { role, value } of formula.steps.flatMap(operandsOf)) {
    if (typeof value === 'string' && !roles.has(value)) roles.set(value, role);
  }
  return roles;
}

export const isStored = ({ steps }: Formula, name: string): boolean =>
  steps.some((step) => step.op === 'store' && step.c === name);

/** An operand's logical lengths as [batch, rows, columns]. A row operand is m×1 and a column operand 1×n. */
export function extentOf(role: OperandRole, rule: OperandRule, size: Shape & { batch: number }): Extent {
  const { m, n } = size;
  const k = rule.depth ?? size.k;
  const batch = rule.shared ? 1 : size.batch;
  const extents: Record<OperandRole, Extent> = {
    left: [batch, m, k],
    right: [batch, k, n],
    scalar: [1, 1, 1],
    row: [1, m, 1],
    col: [1, 1, n],
    matrix: [batch, m, n],
    output: [batch, m, n],
  };
  return extents[role];
}

export type Extent = [batch: number, rows: number, cols: number];
