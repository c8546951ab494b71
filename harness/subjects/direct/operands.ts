// How a direct kernel's manifest, or a user's packer, lays out each operand.

import { UsageError } from '../../../src/errors.js';
import { range } from '../../../src/integers.js';
import type { Sizes } from '../../../src/kernel/sizes.js';
import { type Call, DISTANCE_KINDS } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { packPanels } from '../../../src/manifest/direct/pack.js';
import { suggest } from '../../../src/suggest.js';
import { ELEMENT_TYPES } from '../../../src/tensor/element-type.js';
import type { Job } from '../../model/subject.js';
import type { OperandLayout } from '../staging/stage.js';
import { passedBuffers } from './traits.js';

/** Makes the bytes of one matrix from its values in row-major order. `operands` has every input by name. */
export type Packer = (
  values: Float64Array,
  context: Sizes & { operands: Readonly<Record<string, Float64Array>> },
) => ArrayBufferView;

export type Packers = Readonly<Record<string, Packer>>;

export function checkPackers(spec: DirectSpec, packers: Packers = {}): void {
  const inputs = passedBuffers(spec).filter((name) => name !== 'c');
  for (const name of Object.keys(packers)) {
    if (!inputs.includes(name))
      throw new UsageError(`pack.${name}: the call passes no such input. ${suggest(name, inputs)}`);
    const distance = DISTANCE_KINDS.find((kind) => spec.mentions.includes(kind + name));
    if (distance)
      throw new UsageError(`pack.${name} decides the layout of ${name}, so the call cannot use ${distance}${name}.`);
  }
}

export function layoutOf(spec: DirectSpec, name: string, call: Call, { problem }: Job, packer?: Packer): OperandLayout {
  const { layout, type } = spec.operands[name];
  const plain = { ...call.geometry[name], byColumn: layout.order === 'col-major' };
  const { rows, cols, copies } = plain;
  const matrices = () =>
    range(copies).map((at) => problem.values[name].subarray(at * rows * cols, (at + 1) * rows * cols));
  if (!packer) {
    if (layout.order !== 'packed') return plain;
    return {
      ...plain,
      packed: matrices().map((matrix) => packPanels(spec, name, layout, call.sizes, matrix, problem.values)),
    };
  }
  const operands = Object.fromEntries(
    Object.entries(problem.values).map(([key, values]) => [key, new Float64Array(values)]),
  );
  const views = matrices().map((matrix) => packer(new Float64Array(matrix), { ...call.sizes, operands }));
  if (!views.every(ArrayBuffer.isView)) throw new UsageError(`pack.${name} must return a typed array.`);
  const packed = views.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength));
  const length = (packed[0].length * 8) / ELEMENT_TYPES[type].bits;
  return { ...plain, lines: 1, length, stride: length, packed };
}
