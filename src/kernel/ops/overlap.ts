// Ops act in order, each on the whole matrix, but a kernel takes one tile through all of them before the next. The two
// agree unless a store shares bytes with another operand, so the list is cut between any such pair.

import type { DeviceBuffer } from '../../backend.js';
import { bytesFor, ELEMENT_TYPES, isBlock } from '../../tensor/element-type.js';
import type { TensorView } from '../../tensor/tensor.js';
import { isPacked, type Op } from './program.js';
import { type OperandRole, operandsOf, throughLastStore } from './table.js';

type Use = { role: OperandRole; view: TensorView };

/** The axes that move, with strides in bytes, and the bytes at each position. A block type is one run of bytes. */
function footprintOf({ descriptor: { type, lengths, strides } }: TensorView) {
  const axes = lengths
    .map((length, axis) => ({ steps: length - 1, stride: strides[axis] }))
    .filter(({ steps, stride }) => steps > 0 && stride > 0);
  if (isBlock(type) || ELEMENT_TYPES[type].bits < 8) {
    const space = axes.reduce((sum, { steps, stride }) => sum + steps * stride, 1);
    return { axes: [], run: bytesFor(type, space) };
  }
  return { axes: axes.map(({ steps, stride }) => ({ steps, stride: bytesFor(type, stride) })), run: bytesFor(type, 1) };
}

/** False only if two views of one buffer surely have no byte in common. */
export function mayShareBytes(left: TensorView, right: TensorView): boolean {
  if ([left, right].some(({ descriptor }) => descriptor.lengths.includes(0))) return false;
  const [first, second] = left.byteOffset <= right.byteOffset ? [left, right] : [right, left];
  const footprints = [first, second].map(footprintOf);
  // Views that interleave, as the left and right halves of a matrix do, lie apart when addresses wrap at a stride.
  const periods = [Infinity, ...footprints.flatMap(({ axes }) => axes.map(({ stride }) => stride))];
  return !periods.some((period) => {
    const [firstWidth, secondWidth] = footprints.map(({ axes, run }) =>
      axes.reduce((width, { steps, stride }) => width + steps * (stride % period), run),
    );
    const gap = (second.byteOffset - first.byteOffset) % period;
    return gap >= firstWidth && gap + secondWidth <= period;
  });
}

function isCellForCell(...uses: [Use, Use]): boolean {
  const [left, right] = uses.map(({ view }) => view);
  const { type, lengths, strides } = left.descriptor;
  return (
    uses.every(({ role }) => role === 'matrix' || role === 'output') &&
    left.byteOffset === right.byteOffset &&
    type === right.descriptor.type &&
    lengths.every((length, axis) => length === 1 || strides[axis] === right.descriptor.strides[axis])
  );
}

const clash = (earlier: Use, later: Use): boolean =>
  (earlier.role === 'output' || later.role === 'output') &&
  !isCellForCell(earlier, later) &&
  mayShareBytes(earlier.view, later.view);

/** Lists that a kernel may each run tile by tile, one list after the other. Without overlap there is only one. */
export function cutAtOverlaps(ops: readonly Op[]): Op[][] {
  const lists: Op[][] = [[]];
  const earlier = new Map<DeviceBuffer, Use[]>();
  for (const op of throughLastStore(ops)) {
    const uses = operandsOf(op).flatMap(({ role, value }) =>
      typeof value === 'number' || isPacked(value) ? [] : [{ role, view: value }],
    );
    if (uses.some((use) => earlier.get(use.view.buffer)?.some((other) => clash(other, use)))) {
      lists.push([]);
      earlier.clear();
    }
    lists[lists.length - 1].push(op);
    for (const use of uses) earlier.set(use.view.buffer, [...(earlier.get(use.view.buffer) ?? []), use]);
  }
  return lists;
}

/** Hands the accumulators from each list to the next through `carry`, an m×n matrix of their own type. */
export const joinedThrough = (carry: TensorView, lists: readonly Op[][]): Op[][] =>
  lists.map((ops, index) => [
    ...(index > 0 ? [{ op: 'load-tile', tile: carry } as const] : []),
    ...ops,
    ...(index < lists.length - 1 ? [{ op: 'store', c: carry } as const] : []),
  ]);
