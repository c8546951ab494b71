// The two sides of a matmul as the driver sees them: packed on the way, read where they lie, or packed beforehand.

import type { WasmBackend, WasmBuffer } from '../backend.js';
import { UsageError } from '../errors.js';
import { ceilDiv, range } from '../integers.js';
import { isPacked, type PackedMatrix } from '../kernel/ops/program.js';
import { bytesFor, isBlock } from '../tensor/element-type.js';
import type { TensorView } from '../tensor/tensor.js';
import { type FusedWasmKernel, type Hand, operandAt, panelOf, tileLayoutOf, VECTOR_BYTES } from './kernel.js';
import { addressOf } from './passes.js';
import { expandedBytes, type Fields, RecordWriter } from './records.js';

export type Side = Required<Fields<'Side'>>;

type PackedWasmMatrix = PackedMatrix & { readonly buffer: WasmBuffer };

/** Up to this many left panels, reading the right side from its own rows beats packing it. */
export const MOST_PANELS_UNPACKED = 2;

/** Turns of the k loop that are packed across all panels at once, where a step's lanes lie together in memory. */
const SWEPT_TURNS = 16;
const WHOLE_DEPTH = 2 ** 31 - 1;

/** A side with no source: all that a pass without a matmul needs. */
export const emptySide = (lanes: number): Side => ({
  address: 0,
  laneStride: 0,
  stepStride: 0,
  vectorSteps: 0,
  sweepDepth: WHOLE_DEPTH,
  directLanes: lanes,
  directPanelBytes: 0,
  directStride: 0,
});

function sideToPack(kernel: FusedWasmKernel, hand: Hand, view: TensorView): Side {
  const { type, lengths, strides } = view.descriptor;
  const panel = panelOf(kernel, hand);
  const [laneAxis, stepAxis] = operandAt(kernel, hand) === 'a' ? [0, 1] : [1, 0];
  const size = bytesFor(type, 1);
  const laneStride = bytesFor(type, strides[laneAxis]);
  const stepStride = lengths[stepAxis] > 1 ? strides[stepAxis] * size : size;
  const quantizes = kernel.form === 'quantizing';
  const acrossLanes = panel.interleaved && !quantizes && laneStride === size;
  const stepsAtOnce = acrossLanes ? tileLayoutOf(kernel).group : VECTOR_BYTES / bytesFor(panel.type, 1);
  return {
    ...emptySide(0),
    address: addressOf(view),
    laneStride,
    stepStride,
    vectorSteps: acrossLanes || stepStride === size ? -stepsAtOnce : 0,
    sweepDepth: !isBlock(type) && !quantizes && laneStride < stepStride ? SWEPT_TURNS * kernel.tile.kr : WHOLE_DEPTH,
  };
}

/**
 * A dot loop reads a tile's columns side by side, and the processor fetches ahead only along runs that are longer than a
 * column. So B is packed in streams: the first columns of all tiles, then their second columns, and so on.
 */
function streamsOf(kernel: FusedWasmKernel, n: number, k: number) {
  const { width, tileLanes, bytes } = panelOf(kernel, handOfB(kernel));
  const streams = kernel.form === 'dot' && !isBlock(kernel.types.b) && tileLanes === width ? width : 1;
  return { streams, streamBytes: ceilDiv(n, streams * tileLanes) * bytes(k) };
}

function prepackedSide(kernel: FusedWasmKernel, hand: Hand, packed: PackedMatrix): Side {
  const { buffer, k, n } = packed as PackedWasmMatrix;
  if (buffer.disposed) throw new UsageError('the packed B has been disposed');
  const { width, interleaved, bytes } = panelOf(kernel, hand);
  const { streams, streamBytes } = streamsOf(kernel, n, k);
  const laneStride = streams > 1 ? streamBytes : bytes(k) / width;
  return {
    ...emptySide(n),
    address: buffer.address,
    directPanelBytes: bytes(k) / streams,
    directStride: interleaved ? width * tileLayoutOf(kernel).accBytes : laneStride,
  };
}

/** `lanes` are the extents of the product's two sides. */
export function sideOf(
  kernel: FusedWasmKernel,
  hand: Hand,
  operand: TensorView | PackedMatrix,
  { k, lanes }: { k: number; lanes: Record<Hand, number> },
): Side {
  if (isPacked(operand)) return prepackedSide(kernel, hand, operand);
  const side = sideToPack(kernel, hand, operand);
  const { type, width, tileLanes, interleaved } = panelOf(kernel, hand);
  const { group, rows } = tileLayoutOf(kernel);
  const size = bytesFor(type, 1);
  const readable =
    (kernel.form === 'strided' || kernel.form === 'dot') &&
    operand.descriptor.type === type &&
    k % kernel.tile.kr === 0 &&
    tileLanes === width &&
    (interleaved
      ? side.laneStride === size && group === 1 && lanes.left <= MOST_PANELS_UNPACKED * rows
      : side.stepStride === size);
  if (!readable) return side;
  return {
    ...side,
    directLanes: lanes[hand] - (lanes[hand] % width),
    directPanelBytes: width * side.laneStride,
    directStride: interleaved ? side.stepStride : side.laneStride,
  };
}

const handOfB = (kernel: FusedWasmKernel): Hand => (operandAt(kernel, 'left') === 'b' ? 'left' : 'right');

/** The export that packs all of B. */
export const packEntryOf = (kernel: FusedWasmKernel): string =>
  handOfB(kernel) === 'left' ? 'packLeftPanels' : 'packRightPanels';

export async function packMatrix(backend: WasmBackend, kernel: FusedWasmKernel, b: TensorView): Promise<PackedMatrix> {
  const { type, lengths } = b.descriptor;
  const [k, n] = lengths;
  const side = sideToPack(kernel, handOfB(kernel), b);
  const { streams, streamBytes } = streamsOf(kernel, n, k);
  const records = new RecordWriter();
  const offsets = range(Math.min(streams, n)).map((stream) =>
    records.add('Side', {
      ...side,
      address: side.address + stream * side.laneStride,
      laneStride: streams * side.laneStride,
    }),
  );
  const buffer = backend.allocate(streams * streamBytes);
  let work: WasmBuffer | undefined;
  try {
    work = backend.allocate(records.byteLength + expandedBytes(type));
    const { address } = work;
    backend.write(work, 0, records.bytesAt(address));
    const launches = offsets.map((offset, stream) => {
      const [to, lanes] = [buffer.address + stream * streamBytes, ceilDiv(n - stream, streams)];
      const args = [to, address + offset, 0, lanes, 0, k, address + records.byteLength];
      return { module: kernel.module, entry: packEntryOf(kernel), args };
    });
    // The system places a page when it is first touched, and the packer goes across the panels. Pages that were touched
    // in order are read a tenth faster.
    new Uint8Array(backend.memory.buffer, buffer.address, buffer.byteLength).fill(0);
    await backend.run(launches);
  } catch (error) {
    buffer.dispose();
    throw error;
  } finally {
    work?.dispose();
  }
  const packed: PackedWasmMatrix = { packedFor: kernel.name, type, k, n, buffer, dispose: () => buffer.dispose() };
  return packed;
}
