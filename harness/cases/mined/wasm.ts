// What a wasm module's integer arithmetic says of the sizes at which it may change its path.
//
// Each function is read once, in order, with a stack of products: a coefficient times some of m, n, k and the batch.
// That folds constants, follows the sizes from the entry's parameters through locals and calls, and tells a number
// that is compared or divided by from one that is only an address. It ignores control flow, so it can only suggest.

import type { Axis } from '../../../src/kernel/sizes.js';
import { instructionsOf, PAGE_BYTES, type WasmFunction, type WasmModule } from '../../../src/wasm/binary/module.js';

interface Product {
  coefficient: number;
  axes: readonly Axis[];
}

type Slot = Product | undefined;

/** A number with which one size is compared. */
export interface SizeLimit {
  axis: Axis;
  size: number;
}

export interface WasmConstants {
  /** Those that are compared, divided by or used as a mask. */
  deciding: number[];
  others: number[];
  limits: SizeLimit[];
  /** The least m·n·k at which a 32-bit product of the three overflows, if the code has one. */
  overflowsAt?: number;
}

const DECIDES = /^(eq|ne|[lg][te]_[su]|div_[su]|rem_[su])$/;
const BINARY = /^(add|sub|mul|and|or|xor|shl|shr_[su])$/;
const UNARY = /^(eqz|extend.*|wrap.*|load.*)$/;

const constant = (coefficient: number): Product => ({ coefficient, axes: [] });
const numberIn = (slot: Slot) => (slot?.axes.length === 0 ? slot.coefficient : undefined);

function multiply(left: Slot, right: Slot): Slot {
  return left && right && { coefficient: left.coefficient * right.coefficient, axes: [...left.axes, ...right.axes] };
}

/** `params` names the size that each parameter of the entry holds. */
export function constantsInWasm(
  module: WasmModule,
  entry: WasmFunction,
  params: readonly (Axis | undefined)[],
): WasmConstants {
  const found: WasmConstants = { deciding: [], others: [], limits: [] };
  const globals = module.globals.map(({ value }) => (value === undefined ? undefined : constant(value)));
  const queue = new Map<WasmFunction, Slot[]>([
    [entry, params.map((axis) => axis && { coefficient: 1, axes: [axis] })],
  ]);

  function binary(type: string, op: string, left: Slot, right: Slot): Slot {
    const values = [numberIn(left), numberIn(right)].filter((value) => value !== undefined);
    const shift = numberIn(right);
    const sized = [left, right].find((slot) => slot?.axes.length === 1);
    if (DECIDES.test(op)) found.deciding.push(...values);
    if (DECIDES.test(op) && sized)
      found.limits.push(...values.map((size) => ({ axis: sized.axes[0], size: Math.ceil(size / sized.coefficient) })));
    // What is left of a size is compared as the size itself would be.
    if (op === 'sub' && sized === left) return sized;
    // A mask of low bits is a remainder, and one of high bits rounds down.
    if (op === 'and') found.deciding.push(...values.map((mask) => (mask < 0 ? -mask : mask + 1)));
    if (op.startsWith('shr') && shift !== undefined) found.deciding.push(2 ** shift);
    if (op === 'add' && values.length === 2) return constant(values[0] + values[1]);
    if (op !== 'mul' && op !== 'shl') return undefined;
    const product = multiply(left, op === 'mul' ? right : shift === undefined ? undefined : constant(2 ** shift));
    if (type === 'i32' && product && (['m', 'n', 'k'] as const).every((axis) => product.axes.includes(axis)))
      found.overflowsAt = Math.min(found.overflowsAt ?? Infinity, 2 ** 31 / Math.max(1, Math.abs(product.coefficient)));
    return product;
  }

  function read(func: WasmFunction, locals: Slot[]): void {
    let stack: Slot[] = [];
    for (const { opcode, immediates } of instructionsOf(module, func)) {
      const [[type, op], [index]] = [opcode.name.split('.'), immediates];
      const isInteger = type === 'i32' || type === 'i64';
      if (isInteger && op === 'const') stack.push(constant(index));
      else if (op === 'get') stack.push(type === 'local' ? locals[index] : globals[index]);
      else if (type === 'local') locals[index] = op === 'tee' ? stack.at(-1) : stack.pop();
      else if (isInteger && (DECIDES.test(op) || BINARY.test(op))) {
        const right = stack.pop();
        stack.push(binary(type, op, stack.pop(), right));
      } else if (isInteger && UNARY.test(op)) {
        if (!op.startsWith('extend') && !op.startsWith('wrap')) stack.splice(-1, 1, undefined);
      } else {
        const callee = opcode.name === 'call' ? module.functions[index] : undefined;
        const args = callee?.params.map((_, at) => stack[stack.length - callee.params.length + at]);
        if (callee && args && !queue.has(callee)) queue.set(callee, args);
        stack = [];
      }
      found.others.push(numberIn(stack.at(-1)) ?? 0);
    }
  }

  // The queue grows as calls are met. What is left is reached through a table, or at the start.
  const done = new Set<WasmFunction>();
  for (const functions of [queue.keys(), module.functions]) {
    for (const func of functions) {
      if (!done.has(func)) read(func, queue.get(func) ?? []);
      done.add(func);
    }
  }
  // A static buffer leaves no constant of its size, but it fits in the module's own memory.
  found.deciding.push(((module.memories[0]?.initial ?? 0) * PAGE_BYTES) / 4);
  return found;
}
