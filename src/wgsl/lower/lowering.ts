// Turns op lists into launches that keep within a backend's limits.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../backend.js';
import { ceilDiv, roundUp } from '../../integers.js';
import { bytesFor, type ElementType, isBlock } from '../../tensor/element-type.js';
import { ENTRY, generateShader } from '../generate/shader.js';
import type { KLoop, ShaderSpec } from '../generate/spec.js';
import { kLoopOf } from '../k-loops/index.js';
import type { FusedWgslKernel } from '../kernel.js';
import { PassArguments } from './arguments.js';
import type { Matrix, MatrixOp, Pass } from './matrix.js';
import { asBits, mapMatrices, matricesOf, normalized, spanOf, transposed } from './matrix.js';
import { applyCut, cutIntoPasses, cutNeeded, isInPlace, isVector, outputsOf, pooledBytes } from './passes.js';
import { variantOf } from './variant.js';

/** The small kernel that copies operands, and that adds up the slices of a split k. */
const auxiliaryKernel = (acc: ElementType): FusedWgslKernel => ({
  name: `wgsl_${acc}_slices`,
  abi: 'fused',
  backend: 'wgsl',
  tile: { mr: 2, nr: 128, kr: 1 },
  types: { a: acc, b: acc, acc, c: acc },
  features: [],
  design: { form: 'slices', rows: 1, cols: 4, split: 1 },
});

const AUXILIARY = { f32: auxiliaryKernel('f32'), i32: auxiliaryKernel('i32') };

const accOf = ({ types }: FusedWgslKernel) => (types.acc === 'i32' ? 'i32' : 'f32');

/** Generating a shader costs far more than running a small product. */
const sources = new WeakMap<FusedWgslKernel, Map<string, string>>();
const MOST_SOURCES = 256;

function sourceOf(kernel: FusedWgslKernel, loop: KLoop, spec: ShaderSpec): string {
  const known = sources.get(kernel) ?? new Map<string, string>();
  sources.set(kernel, known);
  const key = JSON.stringify([spec, loop]);
  const source = known.get(key) ?? generateShader(kernel, loop, spec);
  if (known.size >= MOST_SOURCES) known.clear();
  known.set(key, source);
  return source;
}

export type LoweringTarget = Pick<WgslBackend, 'allocate' | 'write' | 'limits'> & Partial<Pick<WgslBackend, 'adapter'>>;

export class Lowering {
  readonly launches: WgslLaunch[] = [];
  readonly temporaries: DeviceBuffer[] = [];

  constructor(private readonly backend: LoweringTarget) {}

  add(kernel: FusedWgslKernel, list: Pass): void {
    if (list.m === 0 || list.n === 0) return;
    const carry = () => this.#dense(kernel.types.acc, list.m, list.n);
    for (const pass of cutIntoPasses(list, this.backend.limits, carry)) this.#fit(kernel, this.#withoutAliases(pass));
  }

  /** Copies the elements bit for bit. */
  copy(from: Matrix, to: Matrix): void {
    const [tile, c] = [from, to].map((matrix) => normalized({ ...asBits(matrix), padded: false }));
    const ops: MatrixOp[] = [
      { op: 'load-tile', tile },
      { op: 'store', c },
    ];
    // Neighbouring invocations take neighbouring columns, so those should be neighbours in the output.
    if (c.colStride === 1 || c.rows === 1) this.add(AUXILIARY.i32, { m: c.rows, n: c.cols, ops });
    else this.add(AUXILIARY.i32, { m: c.cols, n: c.rows, ops: mapMatrices(ops, transposed) });
  }

  #allocate(byteLength: number): DeviceBuffer {
    const buffer = this.backend.allocate(byteLength);
    this.temporaries.push(buffer);
    return buffer;
  }

  #dense(type: ElementType, rows: number, cols: number): Matrix {
    const rowStride = isBlock(type) ? cols : roundUp(cols, 4);
    const buffer = this.#allocate(roundUp(bytesFor(type, Math.max(rows * rowStride, 1)), 16));
    return normalized({ buffer, byteOffset: 0, type, rows, cols, rowStride, colStride: 1 });
  }

  /** WebGPU lets no launch read a buffer through one binding and write it through another, so such inputs are copied. */
  #withoutAliases(pass: Pass): Pass {
    const outputs = outputsOf(pass.ops);
    const ops = mapMatrices(pass.ops, (matrix, role) => {
      const aliased = !isInPlace(matrix, role, outputs) && outputs.some(({ buffer }) => buffer === matrix.buffer);
      if (!aliased && spanOf(matrix) > 0) return matrix;
      const copy = this.#dense(matrix.type, matrix.rows, matrix.cols);
      this.copy(matrix, copy);
      return copy;
    });
    return { ...pass, ops };
  }

  /** The row and column operands that must share a binding, since there are too few for one each. */
  #overflow({ ops }: Pass): Matrix[] {
    const operands = ops.flatMap(matricesOf);
    const vectors = operands.filter(({ role }) => isVector(role)).map(({ matrix }) => matrix);
    const outputs = outputsOf(ops);
    const others = operands.filter(
      ({ matrix, role }) => !isVector(role) && !(role === 'matrix' && isInPlace(matrix, role, outputs)),
    );
    const free = this.backend.limits.maxStorageBuffersPerShaderStage - others.length;
    return vectors.length <= free ? [] : vectors.slice(Math.max(free - 1, 0));
  }

  #fit(kernel: FusedWgslKernel, pass: Pass): void {
    const cut = cutNeeded(pass, this.#overflow(pass), this.backend.limits);
    if (!cut) this.#splitK(kernel, kernel.precision ? this.#withHalfA(pass) : pass);
    else if (cut.axis === 'k') this.add(kernel, applyCut(pass, cut)[0]);
    else for (const piece of applyCut(pass, cut)) this.#fit(kernel, piece);
  }

  /** Rounds A to f16 once, which halves what each column of tiles must read. */
  #withHalfA(pass: Pass): Pass {
    const ops = pass.ops.map((op): MatrixOp => {
      if (op.op !== 'matmul') return op;
      const { rows: m, cols: n } = op.a;
      const a = this.#dense('f16', m, n);
      this.add(AUXILIARY.f32, {
        m,
        n,
        ops: [
          { op: 'load-tile', tile: op.a },
          { op: 'store', c: a },
        ],
      });
      return { ...op, a };
    });
    return { ...pass, ops };
  }

  #splitK(kernel: FusedWgslKernel, pass: Pass): void {
    const { m, n, ops } = pass;
    const matmul = ops.find((op) => op.op === 'matmul');
    const k = matmul?.a.cols ?? 0;
    const width = roundUp(n, 4);
    const room = Math.floor(this.backend.limits.maxStorageBufferBindingSize / (m * width * 4));
    const most = Math.min(kernel.design.split, room);
    if (!matmul || most < 2) {
      this.#launch(kernel, pass, k);
      return;
    }
    const steps = roundUp(Math.max(ceilDiv(k, most), 1), kernel.tile.kr);
    const slices = Math.max(ceilDiv(k, steps), 1);
    const partial = { ...this.#dense(kernel.types.acc, slices * m, width), colStride: 1 };
    this.#launch(kernel, { m, n: width, ops: [matmul, { op: 'store', c: partial }] }, k, steps);
    const rest = ops.map((op) => (op === matmul ? { ...matmul, a: partial } : op));
    this.#launch(AUXILIARY[accOf(kernel)], { m, n, ops: rest }, slices);
  }

  /** Copies the overflowing operands into one buffer before each run, since their contents may change. */
  #pooled(pass: Pass): { ops: readonly MatrixOp[]; pool?: DeviceBuffer } {
    const overflow = this.#overflow(pass);
    if (overflow.length === 0) return pass;
    const pool = this.#allocate(overflow.reduce((sum, matrix) => sum + pooledBytes(matrix), 0));
    let byteOffset = 0;
    const ops = mapMatrices(pass.ops, (matrix) => {
      if (!overflow.includes(matrix)) return matrix;
      const copy = normalized({ ...matrix, buffer: pool, byteOffset, rowStride: 1, colStride: 1 });
      this.copy(matrix, copy);
      byteOffset += pooledBytes(matrix);
      return copy;
    });
    return { ops, pool };
  }

  /** One workgroup for each tile and each slice of `steps` along k, folded into as many grids as that takes. */
  #launch(kernel: FusedWgslKernel, pass: Pass, k: number, steps = Math.max(k, 1)): void {
    const { backend } = this;
    const { m, n } = pass;
    const { ops, pool } = this.#pooled(pass);
    const loop = kLoopOf(kernel, backend.adapter);
    const software = backend.adapter?.software ?? false;
    const variant = { ...variantOf(kernel, loop, pass, software), unrolled: !software };
    const onlyA = kernel.design.form === 'slices';
    const args = new PassArguments(ops, accOf(kernel), backend.limits.minStorageBufferOffsetAlignment, { pool, onlyA });
    const tileCols = ceilDiv(n, kernel.tile.nr);
    const tiles = ceilDiv(m, kernel.tile.mr) * tileCols;
    const sizes = { m, n, k, last_step: Math.max(k - 1, 0), slice_steps: steps, tiles, tile_cols: tileCols };
    const jobs = tiles * Math.max(ceilDiv(k, steps), 1);
    const most = backend.limits.maxComputeWorkgroupsPerDimension;
    for (let first = 0; first < jobs; first += most * most) {
      const count = Math.min(jobs - first, most * most);
      const height = ceilDiv(count, most);
      const width = ceilDiv(count, height);
      const counts = { ...sizes, first_job: first, end_job: first + count, grid_width: width };
      const bytes = args.parameterBytes(Object.values(counts));
      const parameters = this.#allocate(bytes.length);
      backend.write(parameters, 0, bytes);
      const source = sourceOf(kernel, loop, { ...args.spec(Object.keys(counts)), ...variant });
      this.launches.push({ source, entry: ENTRY, bindings: args.bindings(parameters), grid: [width, height, 1] });
    }
  }
}
