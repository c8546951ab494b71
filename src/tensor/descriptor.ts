// Where a tensor's elements lie: an element type, lengths and strides, at any rank.

import { UsageError } from '../errors.js';
import { blockLengthOf, bytesFor, checkElementType, type ElementType, isBlock } from './element-type.js';
import { checkedExtent, countOf, listed, stretchesTo } from './lengths.js';
import type { Layout } from './tensor.js';

/** Dense strides, the first axis moving fastest. */
function leftStrides(lengths: readonly number[]): number[] {
  return lengths.map((_, axis) => countOf(lengths.slice(0, axis).map((length) => length || 1)));
}

export class Descriptor<T extends ElementType = ElementType, R extends number = number> implements Layout {
  readonly type: T;
  readonly lengths: readonly number[] & { readonly length: R };
  readonly strides: readonly number[];

  /** Strides count elements, and a stride of 0 broadcasts. */
  constructor(type: T, lengths: readonly number[] & { readonly length: R }, strides: readonly number[]) {
    checkElementType(type);
    this.type = type;
    this.lengths = checkedExtent('lengths', lengths) as typeof lengths;
    this.strides = checkedExtent('strides', strides);
    this.#checkRank('strides', strides);
    if (![this.elementCount, this.elementSpace, this.spaceInBytes].every(Number.isSafeInteger)) {
      throw new UsageError(`${this} is too large: its element count and its bytes must stay below 2^53.`);
    }
    const block = blockLengthOf(type);
    if (isBlock(type) && !this.#holdsWholeBlocks(block)) {
      throw new UsageError(
        `${this} cuts blocks apart. One axis needs stride 1 and a length that is a multiple of ${block}, ` +
          `and the other strides must be multiples of ${block}. For k×n weights, use column-major strides.`,
      );
    }
  }

  /** Row-major: the last axis has stride 1. */
  static packedRight<T extends ElementType, const L extends readonly number[]>(type: T, lengths: L) {
    const strides = leftStrides(checkedExtent('lengths', lengths).toReversed()).reverse();
    return new Descriptor<T, L['length']>(type, lengths, strides);
  }

  /** The first axis has stride 1. */
  static packedLeft<T extends ElementType, const L extends readonly number[]>(type: T, lengths: L) {
    return new Descriptor<T, L['length']>(type, lengths, leftStrides(checkedExtent('lengths', lengths)));
  }

  /** A row-major batch of column-major matrices. */
  static columnMajor<T extends ElementType, const L extends readonly number[]>(type: T, lengths: L) {
    if (checkedExtent('lengths', lengths).length < 2) {
      throw new UsageError(`Column-major strides swap the last two axes, but ${listed(lengths)} has fewer than two.`);
    }
    const swapped = lengths.toSpliced(-2, 2, ...lengths.slice(-2).reverse());
    return Descriptor.packedRight(type, swapped).transpose() as Descriptor<T, L['length']>;
  }

  get rank(): R {
    return this.lengths.length;
  }

  get elementCount(): number {
    return countOf(this.lengths);
  }

  /** Elements from the first to the last, gaps included. */
  get elementSpace(): number {
    if (this.elementCount === 0) return 0;
    return this.lengths.reduce((space, length, axis) => space + (length - 1) * this.strides[axis], 1);
  }

  get spaceInBytes(): number {
    return bytesFor(this.type, this.elementSpace);
  }

  /** The whole space as one axis. */
  spaceDescriptor(): Descriptor<T, 1> {
    return Descriptor.packedRight(this.type, [this.elementSpace]);
  }

  /** Elements from element 0 to the one at `index`. */
  offsetOf(index: readonly number[]): number {
    this.#checkRank('indices', checkedExtent('indices', index));
    if (index.some((position, axis) => position >= this.lengths[axis])) {
      throw new UsageError(`The index ${listed(index)} lies outside the lengths ${listed(this.lengths)}.`);
    }
    return index.reduce((offset, position, axis) => offset + position * this.strides[axis], 0);
  }

  /** Axis i of the result is axis `axes[i]` of this. */
  permute(axes: readonly number[]): Descriptor<T, R> {
    this.#checkRank('axes', checkedExtent('axes', axes));
    if (!this.lengths.every((_, axis) => axes.includes(axis))) {
      throw new UsageError(`The axes ${listed(axes)} must name each of 0 to ${this.rank - 1} once.`);
    }
    const reordered = (values: readonly number[]) => axes.map((axis) => values[axis]);
    return new Descriptor(this.type, reordered(this.lengths), reordered(this.strides)) as Descriptor<T, R>;
  }

  /** Swaps the last two axes. */
  transpose(): Descriptor<T, R> {
    const { rank } = this;
    if (rank < 2) throw new UsageError(`A transpose swaps the last two axes, but ${this} has fewer than two.`);
    return this.permute([...this.lengths.keys()].toSpliced(-2, 2, rank - 1, rank - 2));
  }

  /** Stretches axes of length 1, and adds leading ones, with stride 0. */
  broadcastTo<const L extends readonly number[]>(lengths: L): Descriptor<T, L['length']> {
    if (!stretchesTo(this.lengths, checkedExtent('lengths', lengths))) {
      throw new UsageError(`${listed(this.lengths)} does not broadcast to ${listed(lengths)}.`);
    }
    const added = lengths.length - this.rank;
    const kept = (length: number, axis: number) => (this.lengths[axis] === length ? this.strides[axis] : 0);
    const strides = lengths.map((length, axis) => kept(length, axis - added));
    return new Descriptor<T, L['length']>(this.type, lengths, strides);
  }

  toString(): string {
    return `${this.type}${listed(this.lengths)} with strides ${listed(this.strides)}`;
  }

  #checkRank(name: string, extent: readonly number[]): void {
    if (extent.length === this.rank) return;
    const given = `The ${name} ${listed(extent)} have rank ${extent.length}`;
    throw new UsageError(`${given}, but the lengths ${listed(this.lengths)} have rank ${this.rank}.`);
  }

  #holdsWholeBlocks(block: number): boolean {
    const [within, ...others] = this.lengths
      .map((length, axis) => ({ length, stride: this.strides[axis] }))
      .filter(({ length, stride }) => length > 1 && stride % block !== 0);
    return this.elementCount === 0 || (within?.stride === 1 && within.length % block === 0 && !others.length);
  }
}
