// All that a generated shader depends on. Sizes, strides and scalars are not here: they are run-time values.

import type { AdapterInfo } from '../../backend.js';
import type { OpOf } from '../../kernel/ops/table.js';
import type { SourceWriter } from '../../source-writer.js';
import type { ElementType } from '../../tensor/element-type.js';
import type { FusedWgslKernel } from '../kernel.js';

/** A and B are both seen as lanes (A's rows, B's columns) by steps of k. */
export type PanelAxis = 'lanes' | 'steps';

/** How a side of the product lies in memory. */
export interface SideLayout {
  /** The axis along which its elements are nearest. */
  axis: PanelAxis;
  /** Whole runs along that axis are aligned, so each is one load. */
  wide: boolean;
}

export type Sides = Record<'a' | 'b', SideLayout>;

/** An operand of the epilogue: the names of its view in the parameters and of the binding that holds it. */
export interface OperandSpec {
  view: string;
  binding: string;
  type: ElementType;
}

export interface BindingSpec {
  name: string;
  /** The element type, if the shader stores to it. */
  stores?: ElementType;
}

export interface ShaderSpec {
  /** Absent if the pass has no matmul. */
  sides?: Sides;
  /** A scalar is the name of a parameter. */
  ops: OpOf<OperandSpec, string>[];
  /** In the order of their binding numbers, which start at 1. */
  bindings: BindingSpec[];
  views: string[];
  scalars: { name: string; type: 'f32' | 'i32' | 'u32' }[];
  /** Four neighbouring cells of every output are one aligned store. */
  wideCells: boolean;
  /** Loops of a fixed length are written out. GPUs need that to keep sums in registers; software drivers compile it slowly. */
  unrolled: boolean;
}

/** A way to compute a workgroup's tile of the product. */
export interface KLoop {
  invocations: number;
  /** Each invocation ends with this many runs of sums, each `runLength` cells along a row. */
  runs: number;
  runLength: 1 | 4;
  /** Where in the tile run `i` of invocation `local` starts: WGSL for its row and column. Outside it, it is dropped. */
  place: [string, string];
  /** Some runs reach outside the tile. */
  overhangs: boolean;
  /** WGSL directives. */
  directives?: string[];
  /** Built-in values that `multiply` takes after `origin`, `local`, `first` and `end`. */
  builtins?: string[];
  /** The elements in one wide load, if not 4. */
  wideLength?: number;
  /** Declares A, B and `multiply`. */
  write(out: SourceWriter, sides: Sides, unrolled: boolean): void;
}

export type KLoopMaker = (kernel: FusedWgslKernel, adapter?: AdapterInfo) => KLoop;

/** Writes the function that returns an invocation's `Sums` for steps `first` to `end` of the tile at `origin`. */
export function writeMultiply(out: SourceWriter, body: () => void, builtins: readonly string[] = []): void {
  const parameters = ['invocation', 'first', 'end', ...builtins].map((name) => `${name}: u32`);
  out.block(`fn multiply(origin: vec2<u32>, ${parameters.join(', ')}) -> Sums`, () => {
    // Compilers drop the bounds checks of workgroup memory only where they can see an index's range.
    out.line('let local = invocation % INVOCATIONS;');
    body();
  });
}
