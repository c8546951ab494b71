// Single workgroups of a dispatch of any size, on buffers that are blank. Where a shader reads and writes follows from
// the sizes and not from the operands' values, so such a run needs no data, and its cost does not grow with the shape.

import type { WgslLaunch } from '../../../src/backend.js';
import type { Region } from '../../model/regions.js';
import { BlankMemory, wordsOf } from './blank-memory.js';
import type { Watcher } from './dispatch-state.js';
import type { Excuses } from './findings.js';
import type { Shader } from './shader.js';
import { shaderCache } from './shader-cache.js';
import type { SharedVariable } from './shared-variable.js';
import { chooseSubgroupSize, type SubgroupChoice, SubgroupLayout } from './subgroup-layout.js';

export interface BlankBuffer {
  /** Zeros follow it. */
  header: Uint8Array;
  regions?: readonly Region[];
}

export interface BlankLaunch extends Omit<WgslLaunch, 'bindings'> {
  bindings: { group: number; binding: number; buffer: BlankBuffer; byteLength: number }[];
  subgroups: SubgroupChoice;
}

/** What the launches of one run have written so far. */
export type Contents = Map<BlankBuffer, Map<number, number>>;

export const countOf = ({ grid: [x, y, z] }: BlankLaunch): number => x * y * z;

/** Apart from those of judged runs, so that nothing which a shader records of a blank run is taken for theirs. */
const shaderFor = shaderCache();

export class BlankRun {
  readonly shader: Shader;
  readonly buffers = new Map<SharedVariable, BlankBuffer>();

  constructor(
    private readonly launch: BlankLaunch,
    contents: Contents,
    excuses?: Excuses,
  ) {
    this.shader = shaderFor(launch);
    const { state, resources } = this.shader;
    for (const { group, binding, variable } of resources) {
      const bound = launch.bindings.find((candidate) => candidate.group === group && candidate.binding === binding);
      if (!bound) throw new Error(`nothing is bound to ${variable.name}`);
      const words = contents.get(bound.buffer) ?? wordsOf(bound.buffer.header);
      contents.set(bound.buffer, words);
      variable.bind(new BlankMemory(bound.byteLength, words), bound.buffer.regions);
      this.buffers.set(variable, bound.buffer);
    }
    state.subgroups = new SubgroupLayout(state.width, chooseSubgroupSize(this.shader, launch.subgroups));
    state.excuses = excuses;
    state.excusable = undefined;
  }

  /** With `lanes`, only those invocations run, and no race is looked for. */
  workgroup(index: number, watcher: Watcher, lanes?: Int32Array): void {
    this.shader.state.watcher = watcher;
    this.shader.dispatch(this.launch.grid, { workgroup: index, lanes });
  }
}
