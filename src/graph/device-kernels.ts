// Fill, eye and arange, computed on the device and written through any view.

import { runOnce } from '../backend.js';
import { UsageError } from '../errors.js';
import { Descriptor } from '../tensor/descriptor.js';
import { checkLive, type Tensor } from '../tensor/device-tensor.js';
import { type ElementType, INTEGER_RANGES, isBlock, isInteger } from '../tensor/element-type.js';
import { checkMatrices, checkNumbers } from '../tensor/input.js';
import { overlaps } from '../tensor/strided.js';
import { type ElementwiseStep, lowerElementwise } from './elementwise.js';

export const runElementwise = async (step: ElementwiseStep): Promise<void> => runOnce(lowerElementwise(step));

function checkTarget(kernel: string, tensor: Tensor): void {
  checkLive(tensor);
  if (isBlock(tensor.type)) {
    throw new UsageError(`${kernel} writes single elements, which ${tensor.type} blocks lack. Build it with input().`);
  }
}

export function checkArange(type: ElementType, count: number, start: number, step: number): void {
  checkNumbers({ start, step });
  if (!isInteger(type) || count === 0) return;
  const [least, greatest] = INTEGER_RANGES[type];
  const values = [0, Math.min(1, count - 1), count - 1].map((position) => start + position * step);
  if (!values.every((value) => Number.isInteger(value) && value >= least && value <= greatest)) {
    throw new UsageError(
      `An ${type} arange needs whole numbers from ${least} to ${greatest}, ` +
        `but ${count} values from ${start} in steps of ${step} end at ${values[2]}.`,
    );
  }
}

export async function fill(tensor: Tensor, value: number): Promise<void> {
  checkTarget('fill', tensor);
  checkNumbers({ value }, { finite: false });
  await runElementwise({ op: 'fill', output: tensor, value });
}

/** Ones on the diagonal of each matrix in the last two axes, and zeros elsewhere. */
export async function eye(tensor: Tensor): Promise<void> {
  checkTarget('eye', tensor);
  const { type, lengths, strides } = tensor.descriptor;
  checkMatrices(lengths);
  const [rowStride, columnStride] = strides.slice(-2);
  const diagonal = lengths.toSpliced(-2, 2, Math.min(...lengths.slice(-2)));
  const descriptor = new Descriptor(type, diagonal, strides.toSpliced(-2, 2, rowStride + columnStride));
  await Promise.all([fill(tensor, 0), runElementwise({ op: 'fill', output: { ...tensor, descriptor }, value: 1 })]);
}

/** start, start + step, … in logical row-major order. */
export async function arange(tensor: Tensor, { start = 0, step = 1 } = {}): Promise<void> {
  checkTarget('arange', tensor);
  const { descriptor } = tensor;
  checkArange(descriptor.type, descriptor.elementCount, start, step);
  if (overlaps(descriptor)) throw new UsageError(`arange needs a place for each value, but ${descriptor} overlaps.`);
  if (descriptor.type === 'f64' && tensor.backend.kind === 'wgsl') {
    throw new UsageError('WGSL has no f64 arithmetic for arange. Build the tensor with input().');
  }
  await runElementwise({ op: 'arange', output: tensor, start, step });
}
