// Names a pass's operands for its shader, and lays out the bindings and parameters that go with those names.

import type { DeviceBuffer, WgslBinding } from '../../backend.js';
import { roundUp } from '../../integers.js';
import { type OperandRole, type OpName, operandsOf } from '../../kernel/ops/table.js';
import { bytesFor, isBlock } from '../../tensor/element-type.js';
import type { BindingSpec, OperandSpec, ShaderSpec } from '../generate/spec.js';
import { asBits, bindingRange, isSameMatrix, type Matrix, type MatrixOp } from './matrix.js';
import { outputsOf } from './passes.js';

type Scalar = ShaderSpec['scalars'][number];

interface Slot extends BindingSpec, Omit<WgslBinding, 'group' | 'binding'> {
  matrix?: Matrix;
}

export class PassArguments {
  readonly ops: ShaderSpec['ops'];
  readonly #slots: Slot[] = [];
  readonly #views: { name: string; words: number[] }[] = [];
  readonly #scalars: (Scalar & { value: number })[] = [];

  /** Operands in `pool` share one binding. With `onlyA`, the matmul has no B to bind. */
  constructor(
    ops: readonly MatrixOp[],
    private readonly acc: 'f32' | 'i32',
    private readonly alignment: number,
    { pool, onlyA }: { pool?: DeviceBuffer; onlyA: boolean },
  ) {
    const matmul = ops.find((op) => op.op === 'matmul');
    if (matmul) this.#view('a', matmul.a, this.#bind('a_data', matmul.a));
    if (matmul && !onlyA) this.#view('b', matmul.b, this.#bind('b_data', matmul.b));
    outputsOf(ops).forEach((output, index) => {
      if (!this.#outputSlot(output)) this.#bind(`output${index}`, output).stores = output.type;
    });
    if (pool) this.#slots.push({ name: 'vectors', buffer: pool, byteOffset: 0, byteLength: pool.byteLength });
    this.ops = ops.map((op, index) => {
      if (op.op === 'matmul') return { op: op.op };
      // With or without a scale, it is one pipeline.
      const scaled = op.op === 'add-unicast' ? { ...op, scale: op.scale ?? 1 } : op;
      const named = operandsOf<Matrix, number, Matrix>(scaled).map(({ field, role, value }) => {
        const name = `${field}${index}`;
        if (typeof value === 'number') return [field, this.#scalar(name, op.op, value)];
        return [field, this.#operand(name, role, value, pool)];
      });
      return { ...op, ...Object.fromEntries(named) };
    });
  }

  #outputSlot(output: Matrix): Slot | undefined {
    return this.#slots.find(({ stores, matrix }) => stores && matrix && isSameMatrix(matrix, output));
  }

  #bind(name: string, matrix: Matrix): Slot {
    const slot = { name, matrix, buffer: matrix.buffer, ...bindingRange(matrix, this.alignment) };
    // A side with no steps lies in a stand-in, since a binding may not be empty.
    slot.byteLength ||= matrix.buffer.byteLength;
    this.#slots.push(slot);
    return slot;
  }

  #view(name: string, matrix: Matrix, slot: Slot): void {
    const { type, byteOffset, rowStride, colStride, rows, cols } = isBlock(matrix.type) ? asBits(matrix) : matrix;
    const offset = (byteOffset - slot.byteOffset) / bytesFor(type, 1);
    this.#views.push({ name, words: [offset, rowStride, colStride, cols > 0 ? rows - 1 : 0] });
  }

  #operand(view: string, role: OperandRole, matrix: Matrix, pool?: DeviceBuffer): OperandSpec {
    const shared =
      role === 'matrix' || role === 'output'
        ? this.#outputSlot(matrix)
        : this.#slots.find(({ buffer }) => buffer === pool && buffer === matrix.buffer);
    const slot = shared ?? this.#bind(`${view}_data`, matrix);
    this.#view(view, matrix, slot);
    return { view, binding: slot.name, type: matrix.type };
  }

  #scalar(name: string, op: OpName, value: number): string {
    this.#scalars.push({ name, value, type: op === 'scalar-requantize' ? 'f32' : this.acc });
    return name;
  }

  /** `counts` are further u32 parameters. */
  spec(counts: readonly string[]): Pick<ShaderSpec, 'ops' | 'bindings' | 'views' | 'scalars'> {
    return {
      ops: this.ops,
      bindings: this.#slots.map(({ name, stores }) => ({ name, stores })),
      views: this.#views.map(({ name }) => name),
      scalars: [
        ...this.#scalars.map(({ name, type }) => ({ name, type })),
        ...counts.map((name) => ({ name, type: 'u32' as const })),
      ],
    };
  }

  parameterBytes(counts: readonly number[]): Uint8Array {
    const viewWords = this.#views.flatMap(({ words }) => words);
    const words = new Uint32Array(roundUp(viewWords.length + this.#scalars.length + counts.length, 4));
    const floats = new Float32Array(words.buffer);
    words.set(viewWords);
    this.#scalars.forEach(({ type, value }, index) => {
      (type === 'f32' ? floats : words)[viewWords.length + index] = value;
    });
    words.set(counts, viewWords.length + this.#scalars.length);
    return new Uint8Array(words.buffer);
  }

  bindings(parameters: DeviceBuffer): WgslBinding[] {
    return [{ buffer: parameters, byteOffset: 0, byteLength: parameters.byteLength }, ...this.#slots].map(
      ({ buffer, byteOffset, byteLength }, binding) => ({ group: 0, binding, buffer, byteOffset, byteLength }),
    );
  }
}
