// Refuses a user's numbers for which the kernel has promised nothing, since it could not be judged on them.

import { UsageError } from '../../src/errors.js';
import { decode } from '../../src/tensor/codec.js';
import { blockLengthOf, bytesFor, INTEGER_RANGES, isBlock, isInteger } from '../../src/tensor/element-type.js';
import type { OperandRule } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { FORMATS } from '../reference/formats.js';
import { GREATEST_CODE } from '../reference/quantized.js';

/** Within these magnitudes a block's step is finite in f16, and its reciprocal in f32. */
const QUANTIZABLE = [2 ** -120, GREATEST_CODE * FORMATS.f16.greatest];

/** `exact` are the values as the operand's type holds them. */
export function checkValues(values: Values, exact: Values, { type, range }: OperandRule, label: string): void {
  const refuse = (isWrong: (index: number) => boolean, cause: string) => {
    const index = values.findIndex((_, at) => isWrong(at));
    if (index >= 0) throw new UsageError(`${label} holds ${values[index]} at flat index ${index}, ${cause}.`);
  };
  const changed = (at: number) => values[at] !== exact[at];
  if (isInteger(type)) refuse(changed, `but ${type} takes whole numbers from ${INTEGER_RANGES[type].join(' to ')}`);
  refuse((at) => Number.isFinite(values[at]) && !Number.isFinite(exact[at]), `which overflows ${type}`);
  refuse((at) => !Number.isFinite(values[at]) && Number.isFinite(exact[at]), `which ${type} cannot hold`);
  if (range && !isBlock(type))
    refuse((at) => exact[at] < range[0] || exact[at] > range[1], `outside the kernel's range of ${range.join(' to ')}`);
}

/** The range of a block type is that of its codes, and its scales have one of their own. */
export function checkBlocks(bytes: Uint8Array, { type, range, scaleRange }: OperandRule, label: string): void {
  if (!isBlock(type) || !(range || scaleRange)) return;
  const size = bytesFor(type, 1);
  for (let at = 0; at < bytes.length; at += size) {
    const check = (value: number, [least, greatest]: readonly [number, number], what: string) => {
      if (!(value < least || value > greatest)) return;
      const cause = `outside the kernel's range of ${least} to ${greatest}`;
      throw new UsageError(`${label} has the ${what} ${value} in block ${at / size}, ${cause}.`);
    };
    const [scale] = decode('f16', bytes.subarray(at, at + 2), 1);
    if (scaleRange) check(scale, scaleRange, 'scale');
    if (!range || scale === 0) continue;
    for (const value of decode(type, bytes.subarray(at, at + size), blockLengthOf(type)))
      check(value / scale, range, 'code');
  }
}

/** For an A that the kernel may quantize. */
export function checkQuantizable(values: Values, k: number, block: number | 'row', label: string): void {
  const [least, greatest] = QUANTIZABLE;
  const length = block === 'row' ? k : block;
  for (let row = 0; row < values.length; row += k) {
    for (let first = row; first < row + k; first += length) {
      let most = 0;
      for (let at = first; at < Math.min(first + length, row + k); at++) most = Math.max(most, Math.abs(values[at]));
      if (most === 0 || (most >= least && most <= greatest)) continue;
      const cause = `The kernel may quantize it, and no step suits a block outside 2^${Math.log2(least)} to ${greatest}`;
      throw new UsageError(
        `${label} has a greatest magnitude of ${most} in the block at flat index ${first}. ${cause}.`,
      );
    }
  }
}
