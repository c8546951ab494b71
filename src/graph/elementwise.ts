// Lowers elementwise steps to launches of one fixed kernel on each backend.

import { type Backend, type Plan, planOf, type WasmBackend, type WasmBuffer, type WgslBackend } from '../backend.js';
import { UsageError } from '../errors.js';
import { ceilDiv, roundDown, roundUp } from '../integers.js';
import { encode } from '../tensor/codec.js';
import { Descriptor } from '../tensor/descriptor.js';
import { bytesFor, ELEMENT_TYPES, type ElementType, isInteger } from '../tensor/element-type.js';
import { countOf } from '../tensor/lengths.js';
import { isSmallFloat, SMALL_FLOATS } from '../tensor/small-float.js';
import type { TensorView } from '../tensor/tensor.js';
import module from '../wasm/compiled/elementwise.wasm.js';
import source from '../wgsl/shaders/elementwise.wgsl.js';

/** In the order of the kernels' own lists. `scale` is `mul`, but a right side of 0 gives 0 even with a NaN. */
const OPS = ['fill', 'arange', 'copy', 'add', 'sub', 'mul', 'div', 'min', 'max', 'neg', 'sqrt', 'scale'] as const;
const WORKGROUP_SIZE = 64;
const MOST_ELEMENTS = 2 ** 31;

export type MapOp = Exclude<(typeof OPS)[number], 'fill' | 'arange'>;

export type ElementwiseStep = { output: TensorView } & (
  | { op: 'fill'; value: number }
  | { op: 'arange'; start: number; step: number }
  /** One or two inputs with the output's lengths, in buffers other than its: all i32, or any of f32, f16 and bf16. */
  | { op: MapOp; inputs: readonly TensorView[] }
);

/** The elements that one launch covers. Offsets and strides are the output's, the left input's and the right's. */
interface StridedBlock {
  offsets: number[];
  /** The fastest first. */
  axes: { length: number; strides: number[] }[];
}

/** A unary step reads its input twice, and a fill or an arange has none. */
function tensorsOf(step: ElementwiseStep): TensorView[] {
  return 'inputs' in step ? [step.output, step.inputs[0], step.inputs[1] ?? step.inputs[0]] : [step.output];
}

const elementsIn = ({ axes }: StridedBlock): number => countOf(axes.map(({ length }) => length));

/** The whole step, in the order of the output's memory and with as few axes as will do. */
function regionOf(step: ElementwiseStep): StridedBlock {
  const { descriptor } = step.output;
  const [output, ...inputs] = tensorsOf(step).map((tensor) => tensor.descriptor.strides);
  const positions = step.op === 'arange' ? Descriptor.packedRight('i4', descriptor.lengths).strides : undefined;
  const stridesAt = (axis: number) => [output, inputs[0] ?? positions, inputs[1]].map((of) => of?.[axis] ?? 0);
  const sorted = descriptor.lengths
    .map((length, axis) => ({ length, strides: stridesAt(axis) }))
    .filter(({ length, strides }) => length === 0 || (length > 1 && strides[0] > 0))
    .sort((left, right) => left.strides[0] - right.strides[0]);
  const axes: StridedBlock['axes'] = [];
  for (const axis of sorted) {
    const last = axes.at(-1);
    if (last?.strides.every((stride, tensor) => stride * last.length === axis.strides[tensor]))
      last.length *= axis.length;
    else axes.push(axis);
  }
  const region = { offsets: [0, 0, 0], axes: axes.length > 0 ? axes : [{ length: 1, strides: [0, 0, 0] }] };
  if (Math.max(elementsIn(region), lastOffset(region, 0)) > MOST_ELEMENTS) {
    throw new UsageError(`${descriptor} spans more than 2^31 elements. Work on it in slices.`);
  }
  return region;
}

function lastOffset({ offsets, axes }: StridedBlock, tensor: number): number {
  return axes.reduce((last, { length, strides }) => last + Math.max(length - 1, 0) * strides[tensor], offsets[tensor]);
}

function formatWords(type: ElementType): number[] {
  const { bits } = ELEMENT_TYPES[type];
  if (!isSmallFloat(type)) return [bits, isInteger(type) ? 0 : 23, 0, 0, 0];
  const { mantissaBits, greatest, overflow, nan } = SMALL_FLOATS[type];
  return [bits, mantissaBits, greatest, overflow, nan];
}

/** A new buffer that holds the kernels' `Parameters`. */
function parametersOf(backend: Backend, step: ElementwiseStep, region: StridedBlock) {
  const { type } = step.output.descriptor;
  const tensors = tensorsOf(step);
  const formats = [0, 1, 2].flatMap((tensor) => formatWords(tensors[tensor]?.descriptor.type ?? type));
  const axes = region.axes.flatMap(({ length, strides }) => [length, ...strides]);
  const header = [OPS.indexOf(step.op), region.axes.length, elementsIn(region), ...region.offsets];
  const bytes = new Uint8Array(Uint32Array.of(0, 0, 0, 0, ...header, ...formats, ...axes).buffer);
  if (step.op === 'fill') bytes.set(encode(type, [step.value]));
  if (step.op === 'arange') {
    const working = isInteger(type) ? 'i32' : backend.kind === 'wasm' ? 'f64' : 'f32';
    bytes.set(encode(working, [step.start]));
    bytes.set(encode(working, [isInteger(type) ? step.step | 0 : step.step]), 8);
  }
  const buffer = backend.allocate(bytes.length);
  backend.write(buffer, 0, bytes);
  return buffer;
}

function lowerToWasm(backend: WasmBackend, step: ElementwiseStep): Plan {
  const region = regionOf(step);
  if (elementsIn(region) === 0) return planOf(backend, []);
  const addressOf = ({ buffer, byteOffset }: TensorView) => (buffer as WasmBuffer).address + byteOffset;
  const [output, left = 0, right = 0] = tensorsOf(step).map(addressOf);
  const parameters = parametersOf(backend, step, region) as WasmBuffer;
  const args = [parameters.address, output, left, right];
  return planOf(backend, [{ module, entry: 'elementwise', args }], [parameters]);
}

/** The aligned bytes that hold a tensor's part of a region, and the offset of that part within them. */
function windowOf(backend: WgslBackend, view: TensorView, region: StridedBlock, tensor: number) {
  const { type } = view.descriptor;
  const elementBytes = ELEMENT_TYPES[type].bits / 8;
  const start = view.byteOffset + region.offsets[tensor] * elementBytes;
  const end = view.byteOffset + bytesFor(type, lastOffset(region, tensor) + 1);
  const byteOffset = roundDown(start, backend.limits.minStorageBufferOffsetAlignment);
  const byteLength = roundUp(end, 4) - byteOffset;
  return { buffer: view.buffer, byteOffset, byteLength, offset: (start - byteOffset) / elementBytes };
}

/** Halves a region until each tensor's part fits in one binding. */
function splitToFit(backend: WgslBackend, tensors: TensorView[], region: StridedBlock): StridedBlock[] {
  const oversized = tensors.findIndex(
    (view, tensor) => windowOf(backend, view, region, tensor).byteLength > backend.limits.maxStorageBufferBindingSize,
  );
  if (oversized < 0) return [region];
  const spans = region.axes.map(({ length, strides }) => (length - 1) * strides[oversized]);
  const widest = spans.indexOf(Math.max(...spans));
  const { length, strides } = region.axes[widest];
  const part = (start: number, end: number) =>
    splitToFit(backend, tensors, {
      offsets: region.offsets.map((offset, tensor) => offset + start * strides[tensor]),
      axes: region.axes.with(widest, { length: end - start, strides }),
    });
  return [...part(0, ceilDiv(length, 2)), ...part(ceilDiv(length, 2), length)];
}

function lowerToWgsl(backend: WgslBackend, step: ElementwiseStep): Plan {
  const tensors = tensorsOf(step);
  const whole = regionOf(step);
  const launches = (elementsIn(whole) === 0 ? [] : splitToFit(backend, tensors, whole)).map((region) => {
    const windows = tensors.map((view, tensor) => windowOf(backend, view, region, tensor));
    const offsets = region.offsets.map((offset, tensor) => windows[tensor]?.offset ?? offset);
    const buffer = parametersOf(backend, step, { ...region, offsets });
    const parameters = { buffer, byteOffset: 0, byteLength: buffer.byteLength };
    // A missing input still needs something in its binding.
    const [output, left = parameters, right = parameters] = windows;
    const bindings = [parameters, output, left, right].map((range, binding) => ({ ...range, group: 0, binding }));
    const workgroups = ceilDiv(elementsIn(region), WORKGROUP_SIZE);
    const rows = ceilDiv(workgroups, backend.limits.maxComputeWorkgroupsPerDimension);
    return { source, entry: 'elementwise', bindings, grid: [ceilDiv(workgroups, rows), rows, 1] as const };
  });
  const temporaries = launches.map(({ bindings }) => bindings[0].buffer);
  return planOf(backend, launches, temporaries);
}

export function lowerElementwise(step: ElementwiseStep): Plan {
  const { backend } = step.output;
  return backend.kind === 'wasm' ? lowerToWasm(backend, step) : lowerToWgsl(backend, step);
}
