// Runs op lists on fused kernels, on either backend.

import { type Backend, type Plan, runOnce } from '../backend.js';
import { UnavailableError, UsageError } from '../errors.js';
import type { KernelInfo, KernelTypes, Precision, Shape } from '../kernel/info.js';
import { cutAtOverlaps, joinedThrough } from '../kernel/ops/overlap.js';
import { isPacked, type PackedMatrix, type Program } from '../kernel/ops/program.js';
import { operandsOf } from '../kernel/ops/table.js';
import { checkProgram, checkProgramForm, checkTensor, typeOf } from '../kernel/ops/validate.js';
import { commonPrecision, type PrecisionOption, precisionOf } from '../kernel/precision.js';
import { Descriptor } from '../tensor/descriptor.js';
import { checkBackend, Tensor } from '../tensor/device-tensor.js';
import { accumulatorFor, isBlock } from '../tensor/element-type.js';
import type { Layout, TensorView } from '../tensor/tensor.js';
import { familyOf, loadShipped } from './shipped.js';

export interface KernelChoice {
  /** A shipped kernel's name, or a fused kernel from `loadKernel`. By default the library picks one. */
  kernel?: string | KernelInfo;
}

function typesOf({ ops }: Program): KernelTypes {
  const matmul = ops.find((op) => op.op === 'matmul');
  const c = ops.flatMap((op) => (op.op === 'store' ? [typeOf(op.c)] : []))[0];
  if (matmul) return { a: typeOf(matmul.a), b: typeOf(matmul.b), acc: accumulatorFor(typeOf(matmul.a)), c };
  const tensors = ops.flatMap(operandsOf).flatMap(({ value }) => (typeof value === 'number' ? [] : [typeOf(value)]));
  const acc = accumulatorFor(tensors.includes('f64') ? 'f64' : c);
  return { a: acc, b: acc, acc, c };
}

export function missingFeatures(backend: Backend, { features }: KernelInfo): string[] {
  return features.filter((name) => !(backend.kind === 'wasm' ? backend.relaxedSimd : backend.features.has(name)));
}

type Product = [
  shape: Shape,
  types: KernelTypes,
  layouts: { a?: Layout; b?: Layout } | undefined,
  precision: Precision,
];

async function kernelFor(backend: Backend, choice: KernelChoice['kernel'], ...product: Product): Promise<KernelInfo> {
  if (choice === undefined) return familyOf(backend.kind).choose(backend, ...product);
  const kernel = typeof choice === 'string' ? await loadShipped(choice) : choice;
  if (kernel.abi !== 'fused') throw new UsageError(`${kernel.name} is a direct kernel; only fused ones run op lists`);
  if (kernel.backend !== backend.kind)
    throw new UsageError(`${kernel.name} runs on ${kernel.backend}, not on ${backend.kind}`);
  const missing = missingFeatures(backend, kernel);
  if (missing.length > 0)
    throw new UnavailableError(`${kernel.name} needs ${missing.join(' and ')}, which this backend lacks`);
  return kernel;
}

/** The kernel that laid out each packed matrix, which is the only one that can read it. */
const packers = new WeakMap<PackedMatrix, { backend: Backend; kernel: KernelInfo }>();

async function lowerInOrder(backend: Backend, kernel: KernelInfo, program: Program): Promise<Plan> {
  const family = familyOf(backend.kind);
  const lists = cutAtOverlaps(program.ops);
  if (lists.length === 1) return family.lower(backend, kernel, [program]);
  const { m, n } = program;
  const carry = Tensor.allocate(backend, Descriptor.packedRight(kernel.types.acc, [m, n]));
  try {
    const programs = joinedThrough(carry, lists).map((ops) => ({ m, n, ops }));
    const plan = await family.lower(backend, kernel, programs);
    const dispose = () => {
      plan.dispose();
      carry.dispose();
    };
    return { ...plan, dispose };
  } catch (error) {
    carry.dispose();
    throw error;
  }
}

/** Prepares a program to run many times. Tensors are read when it runs; dispose of the plan afterwards. */
export async function lowerProgram(backend: Backend, program: Program, { kernel }: KernelChoice = {}): Promise<Plan> {
  checkBackend(backend);
  checkProgramForm(program);
  const matmuls = program.ops.filter((op) => op.op === 'matmul');
  const packed = matmuls.flatMap(({ b }) => (isPacked(b) ? [b] : []));
  if (packed.some((b) => packers.get(b)?.backend !== backend)) {
    throw new UsageError('a packed matrix was used after it was disposed, or on another backend');
  }
  const k = Math.max(0, ...matmuls.map(({ a }) => a.descriptor.lengths[1] ?? 0));
  const [first] = matmuls;
  const layouts = first && { a: first.a.descriptor, b: isPacked(first.b) ? undefined : first.b.descriptor };
  const precision = commonPrecision(matmuls.map((op) => op.precision));
  const shape = { m: program.m, n: program.n, k };
  const chosen = await kernelFor(
    backend,
    kernel ?? packers.get(packed[0])?.kernel,
    shape,
    typesOf(program),
    layouts,
    precision,
  );
  const foreign = packed.find(({ packedFor }) => packedFor !== chosen.name);
  if (foreign) throw new UsageError(`B was packed for ${foreign.packedFor}, so ${chosen.name} cannot read it`);
  checkProgram(backend, program, chosen.types);
  return lowerInOrder(backend, chosen, program);
}

export async function runOps(backend: Backend, program: Program, choice: KernelChoice = {}): Promise<void> {
  await runOnce(await lowerProgram(backend, program, choice));
}

export interface PackOptions extends KernelChoice {
  /** The usual number of rows of A, which decides the kernel. By default, many. */
  m?: number;
  /** Lets it choose a kernel that rounds the operands. Every product with the packed matrix then does so. */
  precision?: PrecisionOption;
}

/** Lays out a k×n right side once, for any number of products. It is a copy: `b` may then be disposed. */
export async function packB(backend: Backend, b: TensorView, options: PackOptions = {}): Promise<PackedMatrix> {
  const { kernel, m = 256 } = options;
  checkBackend(backend);
  if (b?.descriptor?.lengths.length !== 2) throw new UsageError('packB needs a device tensor of rank 2');
  checkTensor('B', b, backend);
  const { type, lengths } = b.descriptor;
  const acc = accumulatorFor(type);
  const types = { a: isBlock(type) ? acc : type, b: type, acc, c: acc };
  const chosen = await kernelFor(
    backend,
    kernel,
    { m, n: lengths[1], k: lengths[0] },
    types,
    {},
    precisionOf(options.precision),
  );
  if (chosen.types.b !== type) throw new UsageError(`B is ${type}, and ${chosen.name} takes ${chosen.types.b}`);
  const packed = await familyOf(backend.kind).pack(backend, chosen, b);
  const free = packed.dispose.bind(packed);
  packed.dispose = () => {
    packers.delete(packed);
    free();
  };
  packers.set(packed, { backend, kernel: chosen });
  return packed;
}
