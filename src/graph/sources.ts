// The nodes from which a graph starts.

import { UsageError } from '../errors.js';
import { input as buildInput, checkNumbers } from '../tensor/input.js';
import { checkedExtent, countOf } from '../tensor/lengths.js';
import { checkArange } from './device-kernels.js';
import { constant, type Definition, GraphNode, type GraphType } from './node.js';

type Lengths = readonly number[];
type RandomSource = Extract<Definition, { draw: unknown }>;

function source<T extends GraphType, L extends Lengths>(type: T, lengths: L, definition: Definition) {
  return new GraphNode<T, L['length']>(type, lengths, definition);
}

/** Values that `run` is given under `name`. */
export function input<T extends GraphType, const L extends Lengths>(name: string, type: T, lengths: L) {
  if (typeof name !== 'string' || name === '') throw new UsageError(`An input needs a name, but got '${name}'.`);
  return source(type, lengths, { op: 'input', name });
}

export function fill<T extends GraphType, const L extends Lengths>(type: T, lengths: L, value: number) {
  return constant<T, L['length']>(type, lengths, value);
}

export function ones<T extends GraphType, const L extends Lengths>(type: T, lengths: L) {
  return fill(type, lengths, 1);
}

/** Equal steps from `start` towards `stop`, which is excluded, in row-major order. */
export function arange<T extends GraphType, const L extends Lengths>(type: T, lengths: L, start: number, stop: number) {
  checkNumbers({ start, stop });
  const count = countOf(checkedExtent('lengths', lengths));
  const step = (stop - start) / Math.max(count, 1);
  checkArange(type, count, start, step);
  return source(type, lengths, { op: 'arange', start, step });
}

/** Uniform in [0, 1). Without a seed the values follow from the node's place in its graph. */
export function rand<T extends GraphType, const L extends Lengths>(type: T, lengths: L, seed?: number) {
  return random(type, lengths, { op: 'rand', seed, draw: (from) => buildInput(lengths).type(type).uniform(from) });
}

export function randn<T extends GraphType, const L extends Lengths>(
  type: T,
  lengths: L,
  mean = 0,
  std = 1,
  seed?: number,
) {
  const draw = (from: number) => buildInput(lengths).type(type).normal(from, mean, std);
  return random(type, lengths, { op: 'randn', seed, draw });
}

function random<T extends GraphType, L extends Lengths>(type: T, lengths: L, recipe: RandomSource) {
  // Making the recipe checks its arguments, and draws nothing yet.
  recipe.draw(recipe.seed ?? 0);
  return source(type, lengths, recipe);
}
