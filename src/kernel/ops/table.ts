// Every op, once: its name, its operands and the accumulators that it applies to.

export const BINARY_FUNCTIONS = ['add', 'mul', 'min', 'max', 'sub', 'rsub'] as const;
export const ACTIVATIONS = ['gelu', 'silu', 'sigmoid', 'tanh'] as const;
export const ROUNDING_POLICIES = ['zero', 'away', 'minus-inf', 'plus-inf', 'even', 'odd'] as const;

export type BinaryFunction = (typeof BINARY_FUNCTIONS)[number];
export type Activation = (typeof ACTIVATIONS)[number];
export type RoundingPolicy = (typeof ROUNDING_POLICIES)[number];

/** One step on the accumulators. `T` stands for a tensor operand, `S` for a scalar and `B` for a matmul's right side. */
export type OpOf<T, S = number, B = T> =
  | { op: 'matmul'; a: T; b: B }
  | { op: `scalar-${BinaryFunction}` | 'scalar-requantize' | 'leaky-relu'; x: S }
  | { op: `${'row' | 'col'}-${BinaryFunction | 'requantize'}`; x: T }
  | { op: Activation | 'clear' }
  | { op: 'add-outer'; rows: T; cols: T }
  | { op: 'add-unicast'; d: T; scale?: S }
  | { op: 'q-scale'; mult: S; shift: S; policy: RoundingPolicy }
  | { op: 'shift-right'; shift: S; policy: RoundingPolicy }
  | { op: 'shift-left'; shift: S }
  | { op: 'load-tile'; tile: T }
  | { op: 'store'; c: T };

export type OpName = OpOf<unknown>['op'];

/** An operand's extent: `left` is m×k, `right` k×n, `row` m values, `col` n values, `matrix` and `output` m×n. */
export type OperandRole = 'left' | 'right' | 'scalar' | 'row' | 'col' | 'matrix' | 'output';

export interface OpRow {
  /** The role of each operand, by its field in the op. */
  readonly operands: Readonly<Record<string, OperandRole>>;
  readonly only?: 'float' | 'integer';
  /** It takes a rounding policy. */
  readonly rounds?: true;
}

function binaryRows<Axis extends 'scalar' | 'row' | 'col'>(axis: Axis) {
  const rows = BINARY_FUNCTIONS.map((name) => [`${axis}-${name}`, { operands: { x: axis } }]);
  return Object.fromEntries(rows) as Record<`${Axis}-${BinaryFunction}`, OpRow>;
}

export const OPS: Readonly<Record<OpName, OpRow>> = {
  matmul: { operands: { a: 'left', b: 'right' } },
  ...binaryRows('scalar'),
  ...binaryRows('row'),
  ...binaryRows('col'),
  'leaky-relu': { operands: { x: 'scalar' } },
  gelu: { operands: {}, only: 'float' },
  silu: { operands: {}, only: 'float' },
  sigmoid: { operands: {}, only: 'float' },
  tanh: { operands: {}, only: 'float' },
  'add-outer': { operands: { rows: 'row', cols: 'col' } },
  'add-unicast': { operands: { d: 'matrix', scale: 'scalar' } },
  'q-scale': { operands: { mult: 'scalar', shift: 'scalar' }, only: 'integer', rounds: true },
  'scalar-requantize': { operands: { x: 'scalar' }, only: 'integer' },
  'row-requantize': { operands: { x: 'row' }, only: 'integer' },
  'col-requantize': { operands: { x: 'col' }, only: 'integer' },
  'shift-right': { operands: { shift: 'scalar' }, only: 'integer', rounds: true },
  'shift-left': { operands: { shift: 'scalar' }, only: 'integer' },
  clear: { operands: {} },
  'load-tile': { operands: { tile: 'matrix' } },
  store: { operands: { c: 'output' } },
};

export const OP_NAMES = Object.keys(OPS) as OpName[];

/** The operands that an op was given, in the table's order. */
export function operandsOf<T, S, B>(op: OpOf<T, S, B>): { field: string; role: OperandRole; value: T | S | B }[] {
  const fields = op as unknown as Record<string, T | S | B | undefined>;
  return Object.entries(OPS[op.op].operands).flatMap(([field, role]) => {
    const value = fields[field];
    return value === undefined ? [] : [{ field, role, value }];
  });
}

/** The F of a `scalar-F`, `row-F` or `col-F` op. */
export function binaryFunctionOf(name: OpName): BinaryFunction | undefined {
  const suffix = /^(?:scalar|row|col)-(.*)$/.exec(name)?.[1];
  return BINARY_FUNCTIONS.find((candidate) => candidate === suffix);
}
