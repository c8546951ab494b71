// Small arithmetic, mostly on sizes and tiles.

export const ceilDiv = (value: number, divisor: number): number => Math.ceil(value / divisor);

export const roundUp = (value: number, multiple: number): number => ceilDiv(value, multiple) * multiple;

export const roundDown = (value: number, multiple: number): number => Math.floor(value / multiple) * multiple;

export const clamp = (value: number, least: number, greatest: number): number =>
  Math.min(Math.max(value, least), greatest);

/** 0, 1, …, count − 1. */
export function range(count: number): number[] {
  const numbers: number[] = [];
  for (let index = 0; index + 1 <= count; index++) numbers.push(index);
  return numbers;
}

export const greatestCommonDivisor = (left: number, right: number): number =>
  right === 0 ? left : greatestCommonDivisor(right, left % right);

export const leastCommonMultiple = (left: number, right: number): number =>
  (left / greatestCommonDivisor(left, right)) * right;
