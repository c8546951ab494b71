// Puts one operand of a fused case in a guarded buffer of its own.

import type { Backend } from '../../src/backend.js';
import { roundUp } from '../../src/integers.js';
import type { OperandRole } from '../../src/ops/table.js';
import { Descriptor } from '../../src/tensor/descriptor.js';
import { BLOCK_LENGTH, bytesFor, isBlock } from '../../src/tensor/element-type.js';
import type { TensorView } from '../../src/tensor/tensor.js';
import { choiceOf } from '../cases/case.js';
import { extentOf } from '../cases/problem.js';
import { Image, INPUT_GUARD, OUTPUT_GUARD, type Placement, stridedPlacement } from '../check/image.js';
import type { Job } from '../check/subject.js';
import { writeWindows } from '../check/windows.js';
import type { Region } from '../sanitize/wasm/regions.js';
import { layoutOf, stridesOf } from './layouts.js';

/** Also the alignment of a WebGPU binding. */
const GUARD_BYTES = 256;
/** Aligned for every wide load, and yet not where its binding starts, so that a shader must add its offset. */
const VECTOR_OFFSET = 96;

export interface StagedOperand {
  name: string;
  tensor: TensorView;
  image: Image;
  /** Present for an output. */
  cells?: Placement;
  region: Region;
}

export async function stageOperand(
  backend: Backend,
  job: Job,
  name: string,
  role: OperandRole,
): Promise<StagedOperand> {
  const { testCase, problem } = job;
  const rule = problem.formula.operands[name];
  const { type } = rule;
  const [, rows, cols] = extentOf(role, rule, problem);
  const isOutput = problem.formula.steps.some((step) => step.op === 'store' && step.c === name);
  const layout = layoutOf(testCase, isOutput ? 'output' : role);
  const isVector = role === 'row' || role === 'col';
  const lengths = isVector ? [rows * cols] : [rows, cols];
  const blockStrides = [1, rows + (layout === 'padded' ? BLOCK_LENGTH : 0)];
  const matrixStrides = () => (isBlock(type) ? blockStrides : stridesOf(layout, rows, cols));
  const strides = isVector ? [layout === 'gapped' ? 3 : 1] : matrixStrides();
  const descriptor = new Descriptor(type, lengths, strides);
  const elementBytes = bytesFor(type, 1);
  const byteOffset =
    GUARD_BYTES + (choiceOf(testCase, 'align', ['vector', 'least']) === 'least' ? elementBytes : VECTOR_OFFSET);
  const image = new Image(
    roundUp(byteOffset + descriptor.spaceInBytes + GUARD_BYTES, 16),
    isOutput ? OUTPUT_GUARD : INPUT_GUARD,
  );
  const region: Region = { name, address: byteOffset, writable: isOutput, bytes: elementBytes, elementBytes };

  let cells: Placement | undefined;
  if (isBlock(type)) {
    const [run, stride] = [bytesFor(type, rows), bytesFor(type, strides[1])];
    for (let col = 0; run > 0 && col < cols; col++) {
      image.bytes.set(problem.blocks[name].subarray(col * run, (col + 1) * run), byteOffset + col * stride);
    }
    Object.assign(region, { bytes: run, elementBytes: undefined, axes: [{ name: 'column', count: cols, stride }] });
  } else {
    const placement = stridedPlacement(type, byteOffset, lengths, strides);
    image.placeOperand(placement, job, name);
    if (isOutput) cells = placement;
    region.axes = lengths.map((count, axis) => ({
      name: axis === 0 && role !== 'col' ? 'row' : 'column',
      count,
      stride: strides[axis] * elementBytes,
    }));
  }
  const buffer = backend.allocate(image.bytes.length);
  await writeWindows(backend, buffer, (start, end) => image.bytes.subarray(start, end));
  return { name, tensor: { backend, descriptor, buffer, byteOffset }, image, cells, region };
}
