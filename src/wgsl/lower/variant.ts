// Chooses, from how a pass's operands lie, which variant of its shader runs.

import { bytesFor, isBlock } from '../../tensor/element-type.js';
import type { KLoop, PanelAxis, SideLayout } from '../generate/spec.js';
import type { FusedWgslKernel } from '../kernel.js';
import { loadedLengths, type Matrix, type Pass, transposed } from './matrix.js';
import { outputsOf } from './passes.js';

/** Its rows are whole runs of `length` elements, each aligned to its own size. */
function hasWideRows(matrix: Matrix, length: number): boolean {
  const { byteOffset, type, rowStride, colStride } = matrix;
  if (matrix.rows === 0 || matrix.cols === 0) return true;
  const wholeRuns = colStride === 1 && loadedLengths(matrix)[1] % length === 0;
  return wholeRuns && rowStride % length === 0 && byteOffset % bytesFor(type, length) === 0;
}

/** A stride of 0 says nothing of where neighbours lie, so beside one only a stride of 1 decides. */
function nearestAxis({ rowStride, colStride, cols }: Matrix): PanelAxis | undefined {
  if (cols === 0 || rowStride === colStride) return undefined;
  if (rowStride > 0 && colStride > 0) return colStride < rowStride ? 'steps' : 'lanes';
  if (colStride === 1) return 'steps';
  return rowStride === 1 ? 'lanes' : undefined;
}

function layoutOf(side: Matrix, usual: PanelAxis, tileLanes: number, length: number): SideLayout {
  if (isBlock(side.type)) return { axis: 'steps', wide: true };
  const axis = nearestAxis(side) ?? usual;
  const wide =
    axis === 'steps' ? hasWideRows(side, length) : tileLanes % length === 0 && hasWideRows(transposed(side), length);
  return { axis, wide };
}

/**
 * On a GPU, A, B and the outputs each get the best that their layout allows. A software driver takes up to a second
 * to build a pipeline, so there an op list has two variants: wide if all of them are row-major and aligned, or general.
 */
export function variantOf(kernel: FusedWgslKernel, loop: KLoop, { ops }: Pass, software: boolean) {
  const { tile, types, design } = kernel;
  const wideCells =
    loop.runLength === 4 && tile.nr % 4 === 0 && outputsOf(ops).every((output) => hasWideRows(output, 4));
  const matmul = ops.find((op) => op.op === 'matmul');
  if (!matmul) return { wideCells };
  const usual = { a: 'steps', b: isBlock(types.b) ? 'steps' : 'lanes' } as const;
  const uniformly = (wide: boolean) => ({ a: { axis: usual.a, wide }, b: { axis: usual.b, wide } });
  if (design.form === 'slices') return { sides: uniformly(true), wideCells };
  const length = loop.wideLength ?? 4;
  const sides = { a: layoutOf(matmul.a, usual.a, tile.mr, length), b: layoutOf(matmul.b, usual.b, tile.nr, length) };
  if (!software) return { sides, wideCells };
  const wide = wideCells && sides.a.wide && sides.b.wide && sides.a.axis === usual.a && sides.b.axis === usual.b;
  return { sides: uniformly(wide), wideCells: wide };
}
