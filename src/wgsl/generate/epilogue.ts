// Every op in WGSL, once, for one cell or four. `finish` applies a pass's ops to sums that are still in registers.

import {
  type Activation,
  type BinaryFunction,
  type Broadcast,
  type RoundingPolicy,
  type TaggedOp,
  tagged,
} from '../../kernel/ops/table.js';
import type { SourceWriter } from '../../source-writer.js';
import { ELEMENT_TYPES } from '../../tensor/element-type.js';
import { elementsPerWord, readElement, vectorOf, wordOf, wordsOfFour } from './elements.js';
import type { BindingSpec, OperandSpec, ShaderSpec } from './spec.js';

const BINARY: Record<BinaryFunction, (x: string) => string> = {
  add: (x) => `acc += ${x};`,
  sub: (x) => `acc -= ${x};`,
  mul: (x) => `acc *= ${x};`,
  rsub: (x) => `acc = ${x} - acc;`,
  min: (x) => `acc = min(acc, Cells(${x}));`,
  max: (x) => `acc = max(acc, Cells(${x}));`,
};

/** Each activation's function in ops.wgsl. */
const ACTIVATE: Record<Activation, string> = {
  gelu: 'gelu',
  silu: 'silu',
  sigmoid: 'sigmoid',
  tanh: 'finite_tanh',
  'gelu-erf': 'gelu_erf',
};

/** The `ties` argument of `divide_rounding` in ops.wgsl. */
const TIES: Record<RoundingPolicy, number> = {
  zero: 0b0000,
  away: 0b1111,
  'minus-inf': 0b1100,
  'plus-inf': 0b0011,
  even: 0b1010,
  odd: 0b0101,
};

/** A narrow element shares its word with cells of other invocations, so it is stored atomically. */
export function bindingElement({ stores }: BindingSpec, wideCells: boolean): string {
  if (!stores) return 'u32';
  if (wideCells) return wordsOfFour(stores);
  return elementsPerWord(stores) === 1 ? 'u32' : 'atomic<u32>';
}

const indexOf = ({ view }: OperandSpec) => `index_of(params.${view}, row, col)`;

class OpWriter {
  constructor(
    private readonly out: SourceWriter,
    private readonly spec: ShaderSpec,
  ) {}

  /** Writes what an operand's value needs, and returns that value. `alongRow` is false if it is one for the row. */
  read(operand: OperandSpec, alongRow = true): string {
    const { view, binding, type } = operand;
    const at = `${view}_at`;
    const { wideCells, bindings } = this.spec;
    const inPlace = bindings.some(({ name, stores }) => name === binding && stores);
    if (wideCells && !inPlace && alongRow) {
      this.out.line(`let ${at} = ${indexOf(operand)} + vec4(0u, 1u, 2u, 3u) * params.${view}.col_stride;`);
      return vectorOf((i) => readElement(binding, type, `${at}.${i}`));
    }
    this.out.line(`let ${at} = ${indexOf(operand)};`);
    if (inPlace && wideCells) return `from_${type}x4(${binding}[${at} / 4u])`;
    if (inPlace && elementsPerWord(type) > 1) return `from_${type}(atomicLoad(&${wordOf(binding, type, at)}), ${at})`;
    return readElement(binding, type, at);
  }

  store(operand: OperandSpec): string {
    const { view, binding, type } = operand;
    if (this.spec.wideCells) return `${binding}[${indexOf(operand)} / 4u] = to_${type}x4(acc);`;
    if (elementsPerWord(type) === 1) return `${binding}[${indexOf(operand)}] = to_${type}(acc);`;
    const { bits } = ELEMENT_TYPES[type];
    const word = wordOf(binding, type, `${view}_at`);
    return [
      `let ${view}_at = ${indexOf(operand)};`,
      `let ${view}_shift = ${view}_at % ${elementsPerWord(type)}u * ${bits}u;`,
      `atomicAnd(&${word}, ~(0x${(2 ** bits - 1).toString(16)}u << ${view}_shift));`,
      `atomicOr(&${word}, to_${type}(acc) << ${view}_shift);`,
    ].join('\n');
  }

  /** The x of a scalar, row or column op. */
  x({ per, x }: { per: Broadcast; x: OperandSpec | string | 0 }): string {
    if (x === 0) return '0';
    return typeof x === 'string' ? `params.${x}` : this.read(x, per === 'col');
  }

  statement(op: TaggedOp<OperandSpec, string>): string {
    switch (op.kind) {
      case 'matmul':
        return 'acc += product;';
      case 'clear':
        return 'acc = Cells(0);';
      case 'load-tile':
        return `acc = ${this.read(op.tile)};`;
      case 'store':
        return this.store(op.c);
      case 'add-outer':
        return `acc += ${this.read(op.rows, false)} * ${this.read(op.cols)};`;
      case 'add-unicast':
        return `if (params.${op.scale} != 0) {\n  acc += params.${op.scale} * ${this.read(op.d)};\n}`;
      case 'leaky-relu':
        return `acc = select(params.${op.x} * acc, acc, acc > Cells(0));`;
      case 'activation':
        return `acc = ${ACTIVATE[op.fn]}(acc);`;
      case 'q-scale':
        return `acc = q_scale(acc, params.${op.mult}, params.${op.shift}, ${TIES[op.policy]}u);`;
      case 'shift-right':
        return `acc = shift_right(acc, params.${op.shift}, ${TIES[op.policy]}u);`;
      case 'shift-left':
        return `acc <<= Words(u32(params.${op.shift}));`;
      case 'requantize':
        return `acc = requantize(acc, Floats(${this.x(op)}));`;
      case 'binary':
        return BINARY[op.fn](this.x(op));
    }
  }
}

export function writeEpilogue(out: SourceWriter, spec: ShaderSpec): void {
  const cells = (type: string) => (spec.wideCells ? `vec4<${type}>` : type);
  out.line(`alias Cells = ${cells('Acc')};\nalias Words = ${cells('u32')};\nalias Floats = ${cells('f32')};\n`);
  out.block('fn finish(product: Cells, row: u32, col: u32)', () => {
    const writer = new OpWriter(out, spec);
    out.line('var acc = Cells(0);');
    for (const op of spec.ops) {
      out.line(`// ${op.op}`);
      out.line(writer.statement(tagged(op)));
    }
  });
}
