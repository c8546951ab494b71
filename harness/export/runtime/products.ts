// What the exports of both backends share: named operands become a program, which the library's own code lowers.
//
// An operand is a typed array, which is copied into a buffer that the product owns, or a buffer of the user's, which is
// used where it lies. Whatever a call allocates is freed if it fails.

import type { Backend, DeviceBuffer, Plan } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { Op, PackedMatrix, Program } from '../../../src/kernel/ops/program.js';
import { operandsOf } from '../../../src/kernel/ops/table.js';
import { blockLengthOf, bytesFor, isBlock } from '../../../src/tensor/element-type.js';
import type { TensorView } from '../../../src/tensor/tensor.js';
import { type Arguments, checkKeys, checkScalar, checkWhole, classOf, shown } from './arguments.js';
import type { ExportedOperand, ExportSpec } from './spec.js';

export interface Target<Lowered extends Pick<Plan, 'dispose'>> {
  backend: Backend;
  /** The buffer behind a value that is one of the user's buffers. It throws if that does not suit the operand. */
  bufferOf(value: unknown, name: string, operand: ExportedOperand): DeviceBuffer | undefined;
  pack(b: TensorView): Promise<PackedMatrix>;
  lower(program: Program): Lowered;
}

export interface Weights {
  readonly n: number;
  readonly k: number;
  dispose(): void;
}

type Owned = Pick<Plan, 'dispose'>[];

function disposeAll(owned: Owned): void {
  for (const each of owned.splice(0)) each.dispose();
}

export function productsOn<Lowered extends Pick<Plan, 'dispose'>>(spec: ExportSpec, target: Target<Lowered>) {
  const { operands } = spec;
  const { backend } = target;
  const packed = new WeakMap<object, PackedMatrix>();

  function allocate(byteLength: number, owned: Owned): DeviceBuffer {
    const buffer = backend.allocate(byteLength);
    owned.push(buffer);
    return buffer;
  }

  function bufferFor(name: string, value: unknown, lengths: number[], owned: Owned): DeviceBuffer {
    const { type, array, role } = operands[name];
    const bytes = bytesFor(type, lengths[0] * (lengths[1] ?? 1));
    const holds = `${lengths.join('×')} ${type} values`;
    const own = target.bufferOf(value, name, operands[name]);
    if (own && own.byteLength >= bytes) return own;
    if (own) throw new UsageError(`${name} needs ${bytes} bytes for ${holds}, and its buffer has ${own.byteLength}.`);
    if (role === 'output') throw new UsageError(`c must be a buffer, but got ${shown(value)}.`);
    if (classOf(value) !== array)
      throw new UsageError(`${name} must be ${array} or a buffer, but got ${shown(value)}.`);
    const given = value as Uint8Array;
    if (given.byteLength !== bytes) {
      const length = bytes / given.BYTES_PER_ELEMENT;
      throw new UsageError(`${name} holds ${holds}, so its length must be ${length}, but is ${given.length}.`);
    }
    const buffer = allocate(bytes, owned);
    if (bytes > 0) backend.write(buffer, 0, new Uint8Array(given.buffer, given.byteOffset, bytes));
    return buffer;
  }

  function viewOf(name: string, buffer: DeviceBuffer, lengths: number[], strides = [...lengths.slice(1), 1]) {
    return { backend, buffer, byteOffset: 0, descriptor: { type: operands[name].type, lengths, strides } };
  }

  async function pack(given: Arguments): Promise<Weights> {
    checkKeys(given, ['n', 'k', 'b', 'order']);
    const [n, k] = ['n', 'k'].map((size) => checkWhole(size, given[size]));
    const { type } = operands.b;
    const block = blockLengthOf(type);
    if (k % block !== 0) throw new UsageError(`k must be a multiple of ${block} for ${type}, but got ${k}.`);
    const orders = isBlock(type) ? ['col-major'] : ['row-major', 'col-major'];
    const order = String(given.order ?? orders[0]);
    if (!orders.includes(order)) throw new UsageError(`order must be ${orders.join(' or ')}, but got ${order}.`);
    const owned: Owned = [];
    try {
      const source = bufferFor('b', given.b, [k, n], owned);
      const matrix = await target.pack(viewOf('b', source, [k, n], order === 'row-major' ? [n, 1] : [1, k]));
      const dispose = () => {
        if (packed.delete(weights)) matrix.dispose();
      };
      const weights = { n, k, dispose };
      packed.set(weights, matrix);
      return weights;
    } finally {
      disposeAll(owned);
    }
  }

  /** Unless the caller `givesC`, the product has a C of its own. */
  function lower(given: Arguments, givesC: boolean) {
    const names = Object.keys(operands).filter((name) => givesC || name !== 'c');
    checkKeys(given, ['m', ...names]);
    const m = checkWhole('m', given.m);
    const weights = given.b as object;
    const b = packed.get(weights);
    if (!b) throw new UsageError("b must be weights from this kernel's pack(), and not disposed.");
    const { n, k } = b;
    const extents: Record<string, number[]> = { left: [m, k], row: [m], col: [n], matrix: [m, n], output: [m, n] };
    const owned: Owned = [];
    try {
      const values = new Map<string | number, TensorView | number>();
      const used: DeviceBuffer[] = [];
      for (const name of names.filter((other) => other !== 'b')) {
        const { role } = operands[name];
        const isShared = givesC && given[name] === given.c && role !== 'output' && role !== 'matrix';
        if (role === 'scalar') values.set(name, checkScalar(name, given[name], operands[name]));
        else {
          const buffer = bufferFor(name, given[name], extents[role], owned);
          if (isShared) throw new UsageError(`c cannot be the same buffer as ${name}.`);
          used.push(buffer);
          values.set(name, viewOf(name, buffer, extents[role]));
        }
      }
      if (!givesC) values.set('c', viewOf('c', allocate(bytesFor(operands.c.type, m * n), owned), [m, n]));
      const c = values.get('c') as TensorView;
      const epilogue = spec.epilogue.map((op) => {
        const named = operandsOf(op).map(({ field, value }) => [field, values.get(value) ?? value]);
        return { ...op, ...Object.fromEntries(named) };
      });
      const ops = [{ op: 'matmul', a: values.get('a'), b }, ...epilogue, { op: 'store', c }] as Op[];
      const lowered = target.lower({ m, n, ops });
      owned.push(lowered);
      const checkLive = () => {
        if (owned.length === 0 || !packed.has(weights) || used.some(({ disposed }) => disposed))
          throw new UsageError('This product, its weights or one of its buffers has been disposed.');
      };
      return { lowered, c: c.buffer, checkLive, dispose: () => disposeAll(owned) };
    } catch (error) {
      disposeAll(owned);
      throw error;
    }
  }

  return { pack, lower };
}

type ArrayClass = new (buffer: ArrayBufferLike) => ArrayBufferView;

/** `bytes` must fill their buffer. */
export const resultOf = ({ operands }: ExportSpec, bytes: Uint8Array): ArrayBufferView =>
  new (Reflect.get(globalThis, operands.c.array) as ArrayClass)(bytes.buffer);

interface Loaded {
  pack(given: Arguments): Promise<Weights>;
  run(given: Arguments): unknown;
}

/** A host kernel's entry. It takes the same path as a program that keeps its weights, so a check covers that path. */
export function matmulOf({ operands }: ExportSpec, kernelOn: (gpu: unknown) => Promise<Loaded>) {
  return async (given: Arguments) => {
    checkKeys(given, ['gpu', 'm', 'n', 'k', 'batch', ...Object.keys(operands).filter((name) => name !== 'c')]);
    const { gpu, n, k, batch = 1, ...rest } = given;
    checkWhole('batch', batch, 1, 1);
    const kernel = await kernelOn(gpu);
    const b = await kernel.pack({ n, k, b: rest.b });
    try {
      return await kernel.run({ ...rest, b });
    } finally {
      b.dispose();
    }
  };
}
