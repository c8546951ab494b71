// How a direct kernel's manifest, or a user's packer, lays out each operand.

import { UsageError } from '../../../src/errors.js';
import { range } from '../../../src/integers.js';
import type { Sizes } from '../../../src/kernel/sizes.js';
import { bitsPerElement, type Call, DISTANCE_KINDS, panelsOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { packPanels } from '../../../src/manifest/direct/pack.js';
import { writeBuffer } from '../../../src/manifest/fields/buffers.js';
import { bitsOf } from '../../../src/manifest/fields/field-type.js';
import { fieldsIn, type Storage } from '../../../src/manifest/fields/storage.js';
import { suggest } from '../../../src/suggest.js';
import { storageArrayOf } from '../../../src/tensor/codec.js';
import { ELEMENT_TYPES, type ElementType } from '../../../src/tensor/element-type.js';
import { storageScope } from '../../model/problem.js';
import type { Job } from '../../model/subject.js';
import { type Margins, type OperandLayout, type Staged, stageBytes, stageOperand } from '../staging/stage.js';
import { dirtOf } from './scratch.js';
import { passedBuffers } from './traits.js';

/** Makes the bytes of one matrix from its values in row-major order. `operands` has every input by name. */
export type Packer = (
  values: Float64Array,
  context: Sizes & { operands: Readonly<Record<string, Float64Array>> },
) => ArrayBufferView;

export type Packers = Readonly<Record<string, Packer>>;

export function checkPackers(spec: DirectSpec, packers: Packers = {}): void {
  const inputs = passedBuffers(spec).filter((name) => name !== 'c' && !spec.operands[name].decoded);
  for (const name of Object.keys(packers)) {
    if (!inputs.includes(name))
      throw new UsageError(`pack.${name}: the call passes no such input. ${suggest(name, inputs)}`);
    const distance = DISTANCE_KINDS.find((kind) => spec.mentions.includes(kind + name));
    if (distance)
      throw new UsageError(`pack.${name} decides the layout of ${name}, so the call cannot use ${distance}${name}.`);
  }
}

function layoutOf(spec: DirectSpec, name: string, call: Call, { problem }: Job, packer?: Packer): OperandLayout {
  const { layout, type } = spec.operands[name];
  const plain = { ...call.geometry[name], byColumn: layout.order === 'col-major' };
  const { rows, cols, copies } = plain;
  const matrixAt = (copy: number) => problem.values[name].subarray(copy * rows * cols, (copy + 1) * rows * cols);
  if (!packer) {
    if (layout.order !== 'packed') return plain;
    const panels = panelsOf(spec, name, layout, call.sizes);
    const write = (copy: number, into: Uint8Array) =>
      packPanels(spec, name, layout, call.sizes, matrixAt(copy), problem.values, into);
    return { ...plain, packed: { bytes: panels.count * panels.bytes, write } };
  }
  const operands = Object.fromEntries(
    Object.entries(problem.values).map(([key, values]) => [key, new Float64Array(values)]),
  );
  const views = range(copies).map((copy) => packer(new Float64Array(matrixAt(copy)), { ...call.sizes, operands }));
  if (!views.every(ArrayBuffer.isView)) throw new UsageError(`pack.${name} must return a typed array.`);
  const packed = views.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength));
  const length = (packed[0].length * 8) / ELEMENT_TYPES[type].bits;
  if (packed.some((bytes) => bytes.length > packed[0].length))
    throw new UsageError(`pack.${name} gave more bytes for a later matrix of the batch than for the first.`);
  const write = (copy: number, into: Uint8Array) => into.set(packed[copy]);
  return { ...plain, lines: 1, length, stride: length, packed: { bytes: packed[0].length, write } };
}

/** The bytes of a buffer of fields. */
export function bytesOfFields(job: Job, storage: Storage, name: string): Uint8Array {
  const { buffers = {} } = job.problem;
  if (Object.hasOwn(buffers, name)) return buffers[name];
  return writeBuffer(storage, name, storageScope(job.problem, storage), job.problem.fields ?? {}, dirtOf(job));
}

/** An operand or a buffer of fields, as the call passes it. */
export function stageBuffer(
  spec: DirectSpec,
  name: string,
  call: Call,
  job: Job,
  margins: Margins,
  packers: Packers = {},
): Staged {
  const { storage, operands } = spec;
  if (!storage || !Object.hasOwn(storage.buffers, name))
    return stageOperand(job, name, layoutOf(spec, name, call, job, packers[name]), margins);
  const bytes = bytesOfFields(job, storage, name);
  if (operands[name]?.block) {
    const blocks = { bytes, size: bitsPerElement(operands[name]) / 8 };
    return stageOperand(job, name, { ...layoutOf(spec, name, call, job), blocks }, margins);
  }
  const staged = stageBytes(name, bytes, margins);
  const [only, ...others] = fieldsIn(storage, name).map((field) => storage.fields[field]);
  // A message can count in elements where the buffer is one plain array.
  if (others.length === 0 && only.at === undefined && bitsOf(only.type) % 8 === 0)
    staged.region.elementBytes = bitsOf(only.type) / 8;
  return staged;
}

/** The typed array through which JavaScript sees a buffer. One that mixes types, or has an odd one, is bytes. */
export function arrayKindOf({ storage, operands }: DirectSpec, name: string) {
  if (!storage || !Object.hasOwn(storage.buffers, name)) return storageArrayOf(operands[name]?.type ?? 'u8');
  const [type, ...others] = new Set(fieldsIn(storage, name).map((field) => storage.fields[field].type));
  if (others.length > 0 || bitsOf(type) < 8) return Uint8Array;
  if (type === 'u16' || type === 'u32') return type === 'u16' ? Uint16Array : Uint32Array;
  return type in ELEMENT_TYPES ? storageArrayOf(type as ElementType) : Uint8Array;
}
