// Every op, once: its name, its kind, its operands and the accumulators that it applies to.
//
// Users write an op by name, as `{ op: 'row-add', x }`. To learn what one does, pass it to `tagged` and switch on `kind`.

import type { PrecisionOption } from '../precision.js';

export const BINARY_FUNCTIONS = ['add', 'mul', 'min', 'max', 'sub', 'rsub'] as const;
export const ACTIVATIONS = ['gelu', 'silu', 'sigmoid', 'tanh', 'gelu-erf'] as const;
export const ROUNDING_POLICIES = ['zero', 'away', 'minus-inf', 'plus-inf', 'even', 'odd'] as const;

export type BinaryFunction = (typeof BINARY_FUNCTIONS)[number];
export type Activation = (typeof ACTIVATIONS)[number];
export type RoundingPolicy = (typeof ROUNDING_POLICIES)[number];

/** The cells that share one value of an operand: all of them, those of a row, or those of a column. */
export type Broadcast = 'scalar' | 'row' | 'col';

/** The ops that are each a kind of their own. */
type LoneOp<T, S, B> =
  | { op: 'matmul'; a: T; b: B; precision?: PrecisionOption }
  | { op: 'leaky-relu'; x: S }
  | { op: 'add-outer'; rows: T; cols: T }
  | { op: 'add-unicast'; d: T; scale?: S }
  | { op: 'q-scale'; mult: S; shift: S; policy: RoundingPolicy }
  | { op: 'shift-right'; shift: S; policy: RoundingPolicy }
  | { op: 'shift-left'; shift: S }
  | { op: 'clear' }
  | { op: 'load-tile'; tile: T }
  | { op: 'store'; c: T };

/** One step on the accumulators. `T` stands for a tensor operand, `S` for a scalar and `B` for a matmul's right side. */
export type OpOf<T, S = number, B = T> =
  | LoneOp<T, S, B>
  | { op: `scalar-${BinaryFunction | 'requantize'}`; x: S }
  | { op: `${'row' | 'col'}-${BinaryFunction | 'requantize'}`; x: T }
  | { op: Activation | 'relu' };

export type OpName = OpOf<unknown>['op'];

type BroadcastKind = { kind: 'binary'; fn: BinaryFunction; per: Broadcast } | { kind: 'requantize'; per: Broadcast };
type ActivationKind = { kind: 'activation'; fn: Activation };
type NamedKind<Op> = Op extends { op: infer Name } ? Op & { kind: Name } : never;

/** An op with its kind, and with the function and the broadcast that its name stands for. */
export type TaggedOp<T, S = number, B = T> =
  | NamedKind<LoneOp<T, S, B>>
  | (BroadcastKind & { op: OpName; x: T | S | 0; policy?: RoundingPolicy })
  | (ActivationKind & { op: OpName });

/** An operand's extent: `left` is m×k, `right` k×n, `row` m values, `col` n values, `matrix` and `output` m×n. */
export type OperandRole = 'left' | 'right' | Broadcast | 'matrix' | 'output';

export type OpRow = (BroadcastKind | ActivationKind | { kind: LoneOp<never, never, never>['op'] }) & {
  /** The role of each operand, by its field in the op. */
  readonly operands: Readonly<Record<string, OperandRole>>;
  /** Its name fixes the `x` that others of its kind take as an operand. */
  readonly x?: 0;
  readonly only?: 'float' | 'integer';
  /** It takes a rounding policy. */
  readonly rounds?: true;
};

/** A table with one row for each binary function under each broadcast. */
export function binaryRows<Row>(rowFor: (fn: BinaryFunction, per: Broadcast) => Row) {
  const rows = (['scalar', 'row', 'col'] as const).flatMap((per) =>
    BINARY_FUNCTIONS.map((fn) => [`${per}-${fn}`, rowFor(fn, per)]),
  );
  return Object.fromEntries(rows) as Record<`${Broadcast}-${BinaryFunction}`, Row>;
}

const activation = (fn: Activation): OpRow => ({ kind: 'activation', fn, operands: {}, only: 'float' });
const requantize = (per: Broadcast): OpRow => ({ kind: 'requantize', per, operands: { x: per }, only: 'integer' });

export const OPS: Readonly<Record<OpName, OpRow>> = {
  matmul: { kind: 'matmul', operands: { a: 'left', b: 'right' } },
  ...binaryRows<OpRow>((fn, per) => ({ kind: 'binary', fn, per, operands: { x: per } })),
  'leaky-relu': { kind: 'leaky-relu', operands: { x: 'scalar' } },
  gelu: activation('gelu'),
  silu: activation('silu'),
  sigmoid: activation('sigmoid'),
  tanh: activation('tanh'),
  'add-outer': { kind: 'add-outer', operands: { rows: 'row', cols: 'col' } },
  'add-unicast': { kind: 'add-unicast', operands: { d: 'matrix', scale: 'scalar' } },
  'q-scale': { kind: 'q-scale', operands: { mult: 'scalar', shift: 'scalar' }, only: 'integer', rounds: true },
  'scalar-requantize': requantize('scalar'),
  'row-requantize': requantize('row'),
  'col-requantize': requantize('col'),
  'shift-right': { kind: 'shift-right', operands: { shift: 'scalar' }, only: 'integer', rounds: true },
  'shift-left': { kind: 'shift-left', operands: { shift: 'scalar' }, only: 'integer' },
  clear: { kind: 'clear', operands: {} },
  'load-tile': { kind: 'load-tile', operands: { tile: 'matrix' } },
  store: { kind: 'store', operands: { c: 'output' } },
  relu: { kind: 'binary', fn: 'max', per: 'scalar', x: 0, operands: {} },
  'gelu-erf': activation('gelu-erf'),
};

export const OP_NAMES = Object.keys(OPS) as OpName[];

// Spreading two objects is several times slower, and the checks do this for every step of every case.
export const tagged = <T, S, B>(op: OpOf<T, S, B>) => Object.assign({}, OPS[op.op], op) as TaggedOp<T, S, B>;

/** The op that applies the same function under another broadcast. */
export const broadcastAs = (op: BroadcastKind, per: Broadcast) =>
  `${per}-${op.kind === 'binary' ? op.fn : op.kind}` as const;

/** A broadcast as it is in the transposed matrix. */
export const ACROSS = { scalar: 'scalar', row: 'col', col: 'row' } as const;

/** The operands that an op was given, in the table's order. */
export function operandsOf<T, S, B>(op: OpOf<T, S, B>): { field: string; role: OperandRole; value: T | S | B }[] {
  const fields = op as unknown as Record<string, T | S | B | undefined>;
  const { operands } = OPS[op.op];
  const given = [];
  for (const field in operands) {
    const value = fields[field];
    if (value !== undefined) given.push({ field, role: operands[field], value });
  }
  return given;
}

/** The ops that have an effect: those up to the last store. */
export const throughLastStore = <Op extends { op: OpName }>(ops: readonly Op[]): Op[] =>
  ops.slice(0, ops.findLastIndex(({ op }) => op === 'store') + 1);
