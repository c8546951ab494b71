// The nodes of a graph. Each is immutable, and checks its operands as it is built.

import { UsageError } from '../errors.js';
import { roundTo } from '../tensor/codec.js';
import { Descriptor } from '../tensor/descriptor.js';
import { checkElementType, INTEGER_RANGES } from '../tensor/element-type.js';
import { checkNumbers, type Input } from '../tensor/input.js';
import { broadcastLengths, listed, type MaxRank, stretchesTo } from '../tensor/lengths.js';
import type { MapOp } from './elementwise.js';

export const GRAPH_TYPES = ['f32', 'i32', 'f16', 'bf16'] as const;

export type GraphType = (typeof GRAPH_TYPES)[number];

export type Source =
  | { op: 'input'; name: string }
  | { op: 'fill'; value: number }
  | { op: 'arange'; start: number; step: number }
  | { op: 'rand' | 'randn'; seed: number | undefined; draw: (seed: number) => Input<GraphType, number> };

export type Definition = Source | { op: MapOp | 'matmul' };

export interface AxpbyScales {
  /** Multiplies the product. By default 1. */
  productScale?: number;
  /** Multiplies the existing tensor. By default 1; with 0 its contents do not matter. */
  existingScale?: number;
}

/** A node with at least the two axes that a product needs. */
type Matrices<T extends GraphType, R extends number> = R extends 0 | 1 ? never : GraphNode<T, R>;

export const accumulatorOf = (type: GraphType): 'f32' | 'i32' => (type === 'i32' ? 'i32' : 'f32');

export function constant<T extends GraphType, R extends number>(type: T, lengths: readonly number[], value: number) {
  checkNumbers({ value }, { finite: false });
  checkElementType(type, GRAPH_TYPES);
  const rounded = roundTo(type, value);
  if (type === 'i32' && rounded !== value) {
    throw new UsageError(`An i32 must be a whole number from ${INTEGER_RANGES.i32.join(' to ')}, but got ${value}.`);
  }
  return new GraphNode<T, R>(type, lengths, { op: 'fill', value: rounded });
}

export class GraphNode<T extends GraphType = GraphType, R extends number = number> {
  readonly lengths: readonly number[] & { readonly length: R };

  constructor(
    readonly type: T,
    lengths: readonly number[],
    readonly definition: Definition,
    readonly operands: readonly GraphNode[] = [],
  ) {
    checkElementType(type, GRAPH_TYPES);
    this.lengths = Descriptor.packedRight(type, lengths).lengths as this['lengths'];
  }

  add<S extends number = 0>(other: GraphNode<T, S> | number): GraphNode<T, MaxRank<R, S>> {
    return this.#binary('add', other);
  }

  sub<S extends number = 0>(other: GraphNode<T, S> | number): GraphNode<T, MaxRank<R, S>> {
    return this.#binary('sub', other);
  }

  mul<S extends number = 0>(other: GraphNode<T, S> | number): GraphNode<T, MaxRank<R, S>> {
    return this.#binary('mul', other);
  }

  /** In i32 it rounds towards zero, and dividing by 0 gives 0. */
  div<S extends number = 0>(other: GraphNode<T, S> | number): GraphNode<T, MaxRank<R, S>> {
    return this.#binary('div', other);
  }

  min<S extends number = 0>(other: GraphNode<T, S> | number): GraphNode<T, MaxRank<R, S>> {
    return this.#binary('min', other);
  }

  max<S extends number = 0>(other: GraphNode<T, S> | number): GraphNode<T, MaxRank<R, S>> {
    return this.#binary('max', other);
  }

  neg(): GraphNode<T, R> {
    return new GraphNode(this.type, this.lengths, { op: 'neg' }, [this]);
  }

  /** In i32 it is the exact floor, and 0 for a negative value. */
  sqrt(): GraphNode<T, R> {
    return new GraphNode(this.type, this.lengths, { op: 'sqrt' }, [this]);
  }

  /** Multiplies the matrices in the last two axes. The axes before them broadcast. */
  matmul<S extends number>(
    right: Matrices<T, R> extends never ? never : GraphNode<T, S> & Matrices<T, S>,
  ): GraphNode<T, MaxRank<R, S>> {
    return new GraphNode(this.type, this.#productLengths('matmul', right), { op: 'matmul' }, [this, right]);
  }

  /** productScale·(this·right) + existingScale·existing, rounded to the type once. */
  axpby<S extends number>(
    right: Matrices<T, R> extends never ? never : GraphNode<T, S> & Matrices<T, S>,
    existing: GraphNode<T>,
    scales: AxpbyScales = {},
  ): GraphNode<T, MaxRank<R, S>> {
    const lengths = this.#productLengths('axpby', right);
    this.#checkOperand('axpby', existing);
    if (!stretchesTo(existing.lengths, lengths)) {
      throw new UsageError(`axpby cannot add the existing ${existing} to a product of lengths ${listed(lengths)}.`);
    }
    const { productScale = 1, existingScale = 1, ...unknown } = scales;
    if (typeof scales !== 'object' || Object.keys(unknown).length > 0) {
      throw new UsageError(`axpby takes { productScale, existingScale }, but got ${JSON.stringify(scales)}.`);
    }
    const wide = accumulatorOf(this.type);
    const scaled = (node: GraphNode, op: MapOp, scale: number) =>
      scale === 1 ? node : new GraphNode(wide, node.lengths, { op }, [node, constant(wide, [], scale)]);
    const product = new GraphNode(wide, lengths, { op: 'matmul' }, [this, right]);
    const terms = [scaled(product, 'mul', productScale), scaled(existing, 'scale', existingScale)];
    return new GraphNode(this.type, lengths, { op: 'add' }, terms);
  }

  toString(): string {
    return `${this.type}${listed(this.lengths)}`;
  }

  #checkOperand(op: string, other: GraphNode): void {
    if (!(other instanceof GraphNode)) {
      throw new UsageError(`${op} needs a graph node, but got ${other}. Data enters a graph through graph.input().`);
    }
    if (other.type !== this.type)
      throw new UsageError(`${op} needs operands of one type, but got ${this} and ${other}.`);
  }

  #binary<Rank extends number>(op: MapOp, operand: GraphNode | number): GraphNode<T, Rank> {
    const other = typeof operand === 'number' ? constant(this.type, [], operand) : operand;
    this.#checkOperand(op, other);
    const lengths = broadcastLengths(this.lengths, other.lengths);
    if (!lengths) {
      const message = `${op} cannot broadcast ${this} with ${other}: from the last axis, lengths must match or be 1.`;
      throw new UsageError(message);
    }
    return new GraphNode(this.type, lengths, { op }, [this, other]);
  }

  #productLengths(op: string, right: GraphNode): number[] {
    this.#checkOperand(op, right);
    const refusal = (why: string) => new UsageError(`${op} cannot multiply ${this} by ${right}: ${why}.`);
    if (this.lengths.length < 2 || right.lengths.length < 2) throw refusal('each needs at least two axes');
    const [m, k] = this.lengths.slice(-2);
    const [rightK, n] = right.lengths.slice(-2);
    if (k !== rightK) throw refusal(`the left has ${k} columns and the right has ${rightK} rows`);
    const batch = broadcastLengths(this.lengths.slice(0, -2), right.lengths.slice(0, -2));
    if (!batch) throw refusal('their batch lengths must match or be 1');
    return [...batch, m, n];
  }
}
