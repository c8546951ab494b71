// What `finish` does for each op, as AssemblyScript over one vector of accumulators, whatever the tile.

import { type Broadcast, binaryRows, OPS, type OpName, type OpRow } from '../kernel/ops/table.js';
import { type ElementType, isInteger } from '../tensor/element-type.js';

/**
 * Besides the ops, `finish` carries sums from one k block to the next, and holds `add-outer`'s columns.
 * A `shift-right` is a `q-scale` by 1, and a `relu` is a `scalar-max` of 0.
 */
export type StepName = Exclude<OpName, 'matmul' | 'shift-right' | 'relu'> | 'add-partial' | 'save-partial' | 'hold';

/** The source text of a vector's accumulator, of the op's values for it, and of its place in a scratch tile. */
export interface Terms {
  acc: string;
  /** The scalar, the row's value or the columns' values. */
  x: string;
  /** The arguments that address it in the op's matrix, with `value` between them for a store. */
  cell(value?: string): string;
  offset: number;
  colOffset: number;
}

export interface StepRow {
  x?: Broadcast;
  /** The code is long, so the accumulators rotate through one copy of it. */
  long?: true;
  /** It uses the scratch tile that holds the sums of earlier k blocks. */
  partial?: true;
  statement(terms: Terms): string;
}

const LANE_FUNCTIONS = { add: 'add', mul: 'mul', min: 'least', max: 'greatest', sub: 'sub', rsub: 'rsub' };

const applying = (name: string, x: StepRow['x']): StepRow => ({
  x,
  statement: ({ acc, x }) => `${acc} = ${name}(${acc}, ${x});`,
});

const activating = (name: string): StepRow => ({
  long: true,
  statement: ({ acc }) => `${acc} = activations.${name}(${acc});`,
});

export const STEPS: Readonly<Record<StepName, StepRow>> = {
  store: { statement: ({ acc, cell }) => `v128.store(${cell(acc)});` },
  'add-partial': {
    partial: true,
    statement: ({ acc, offset }) => `${acc} = add(${acc}, v128.load(partial, ${offset}));`,
  },
  'save-partial': { partial: true, statement: ({ acc, offset }) => `v128.store(partial, ${acc}, ${offset});` },
  ...binaryRows((fn, per) => applying(LANE_FUNCTIONS[fn], per)),
  gelu: activating('gelu'),
  silu: activating('silu'),
  sigmoid: activating('sigmoid'),
  tanh: activating('tanh'),
  'gelu-erf': activating('geluErf'),
  'leaky-relu': applying('leakyRelu', 'scalar'),
  hold: { x: 'col', statement: ({ x, colOffset }) => `v128.store(tile.held, ${x}, ${colOffset});` },
  'add-outer': {
    x: 'row',
    statement: ({ acc, x, colOffset }) => `${acc} = addProduct(${acc}, ${x}, v128.load(tile.held, ${colOffset}));`,
  },
  'add-unicast': {
    x: 'scalar',
    statement: ({ acc, x, cell }) => `${acc} = addProduct(${acc}, ${x}, v128.load(${cell()}));`,
  },
  'q-scale': { x: 'scalar', long: true, statement: ({ acc, x }) => `${acc} = scaleAndRound(${acc}, ${x}, op);` },
  'shift-left': { statement: ({ acc }) => `${acc} = i32x4.shl(${acc}, <i32>op.shift);` },
  'scalar-requantize': applying('requantize', 'scalar'),
  'row-requantize': applying('requantize', 'row'),
  'col-requantize': applying('requantize', 'col'),
  clear: { statement: ({ acc }) => `${acc} = zero();` },
  'load-tile': { statement: ({ acc, cell }) => `${acc} = v128.load(${cell()});` },
};

/** A step's code is its index here. */
export const STEP_NAMES = Object.keys(STEPS) as StepName[];

export function stepsFor(acc: ElementType): StepName[] {
  const excluded = isInteger(acc) ? 'float' : 'integer';
  return STEP_NAMES.filter((name) => (OPS as Partial<Record<string, OpRow>>)[name]?.only !== excluded);
}
