// Declares A or B, and the functions that load a run of four of its elements.

import type { SourceWriter } from '../../source-writer.js';
import { isBlock } from '../../tensor/element-type.js';
import type { FusedWgslKernel } from '../kernel.js';
import { readElement, vectorOf, wordsOfFour } from './elements.js';
import type { PanelAxis, SideLayout } from './spec.js';

export type Side = 'a' | 'b';

export const SIDES = ['a', 'b'] as const;

/** The tile's first lane on that side. */
export const originOf = (side: Side): string => (side === 'a' ? 'origin.x' : 'origin.y');

export const declareSide = (side: Side, element: string): string =>
  `@group(0) @binding(${side === 'a' ? 1 : 2}) var<storage, read> ${side}_data: array<${element}>;\n`;

/** The type in which the kernel holds elements of A and B. */
export const heldType = (kernel: FusedWgslKernel): string => (kernel.design.native ? 'f16' : kernel.types.acc);

/** The loads for a loop that needs its runs along `axis`, however the side lies. */
export const along = (axis: PanelAxis, side: SideLayout) => ({ axis, wide: side.wide && side.axis === axis });

// Loads never branch, since a GPU overlaps only those that stand together. Instead, lanes and steps past the last
// repeat it. The sums of such lanes are dropped, and such steps are masked.
const LANE = 'min(lane, view.last_row)';
const STEP = 'min(p, params.last_step)';
const FOUR = 'vec4(0u, 1u, 2u, 3u)';

/** Where the aligned run of `length` elements at (`lane`, `p`) lies, counted in such runs. */
export function wideIndex(axis: PanelAxis, length: number): string {
  return axis === 'steps'
    ? `view.offset / ${length}u + ${LANE} * (view.row_stride / ${length}u) + ${STEP} / ${length}u`
    : `view.offset / ${length}u + ${LANE} / ${length}u + ${STEP} * (view.col_stride / ${length}u)`;
}

/** The indices of four elements from (`lane`, `p`) on. */
export function narrowIndices(axis: PanelAxis): string {
  return axis === 'lanes'
    ? `view.offset + min(lane + ${FOUR}, vec4(view.last_row)) * view.row_stride + ${STEP} * view.col_stride`
    : `view.offset + ${LANE} * view.row_stride + min(p + ${FOUR}, vec4(params.last_step)) * view.col_stride`;
}

/** A run that was loaded at step `p`, with zeros for the steps past k. */
export function masked({ axis, wide }: SideLayout, run: string, p = 'p'): string {
  const inside = axis === 'steps' && !wide ? `${p} + ${FOUR} < vec4(params.k)` : `${p} < params.k`;
  return `select(vec4(), ${run}, ${inside})`;
}

/** The function with which a generated loop loads a side. Past k, B repeats its last step, and A's zeros cancel it. */
export const loaderOf = (side: Side): string => (side === 'a' ? 'a_run' : 'b_load');

/** `SIDE_load(lane, p)` gives four elements along the layout's axis, and `SIDE_run` the same, masked. */
export function writeSide(out: SourceWriter, kernel: FusedWgslKernel, side: Side, layout: SideLayout): void {
  const type = kernel.types[side];
  const { native } = kernel.design;
  const data = `${side}_data`;
  const wide = layout.wide && !isBlock(type);
  const [single, four] = native ? ['f16', 'vec4<f16>'] : ['u32', wide ? wordsOfFour(type) : ''];
  const signature = `(lane: u32, p: u32) -> vec4<${heldType(kernel)}>`;
  out.line(declareSide(side, wide ? four : single));
  out.block(`fn ${side}_load${signature}`, () => {
    out.line(`let view = params.${side};`);
    if (isBlock(type)) {
      out.line(`return ${type}_run(view.offset + ${LANE} * view.row_stride, ${STEP} / 4u * 4u);`);
    } else if (wide) {
      const run = `${data}[${wideIndex(layout.axis, 4)}]`;
      out.line(`return ${native ? run : `from_${type}x4(${run})`};`);
    } else {
      out.line(`let at = ${narrowIndices(layout.axis)};`);
      out.line(`return ${vectorOf((i) => (native ? `${data}[at.${i}]` : readElement(data, type, `at.${i}`)))};`);
    }
  });
  out.line();
  out.block(`fn ${side}_run${signature}`, () => out.line(`return ${masked(layout, `${side}_load(lane, p)`)};`)).line();
}
