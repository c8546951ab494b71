// Interprets a few workgroups of a launch that runs on a device, on the same data, only to see which branches they take.
// Loops are cut short once the budget is spent, so a glance takes the same time at any size, and proves nothing.

import type { WgslLaunch } from '../../../src/backend.js';
import { range } from '../../../src/integers.js';
import { WgslError } from '../../../src/wgsl/language/syntax.js';
import type { BranchLog } from './branches.js';
import { Finding } from './findings.js';
import { shaderCache } from './shader-cache.js';
import { SubgroupLayout } from './subgroup-layout.js';

/** Accesses to shared memory in one workgroup: until its loops are cut short, and until it is left. */
const ACCESSES = { whole: 2 ** 13, most: 2 ** 17 };
const TURNS = { ofShortLoop: 3, most: 2 ** 13 };

class Spent extends Error {}

const shaderFor = shaderCache();

/** `contents` has the bytes of each binding before the launch. Nothing if the interpreter cannot run the shader. */
export function glance(
  launch: WgslLaunch,
  contents: readonly Uint8Array[],
  subgroupSize: number,
): BranchLog | undefined {
  try {
    return interpret(launch, contents, subgroupSize);
  } catch (error) {
    if (error instanceof WgslError || error instanceof RangeError) return undefined;
    throw error;
  }
}

function interpret(launch: WgslLaunch, contents: readonly Uint8Array[], subgroupSize: number): BranchLog {
  const shader = shaderFor(launch);
  const { state, branches } = shader;
  for (const { group, binding, variable } of shader.resources) {
    const bytes = contents[launch.bindings.findIndex((one) => one.group === group && one.binding === binding)];
    variable.bind(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  }
  state.subgroups = new SubgroupLayout(state.width, shader.fixedSubgroupSize ?? subgroupSize);
  state.excuses = { overread: true };
  branches.clear();
  const [x, y, z] = launch.grid;
  const corners = [0, x * y * z - 1, x - 1, x * (y - 1)].filter((index) => index >= 0 && index < x * y * z);
  const lanes = Int32Array.from(range(state.width));
  for (const workgroup of new Set(corners)) {
    let [accesses, allTurns] = [0, 0];
    state.watcher = {
      turned(_, turns) {
        if (++allTurns > TURNS.most || accesses > ACCESSES.most) throw new Spent();
        return turns < TURNS.ofShortLoop || (accesses < ACCESSES.whole && allTurns < TURNS.most / 8);
      },
      touched(_, __, touching) {
        accesses += touching.length;
      },
    };
    try {
      shader.dispatch(launch.grid, { workgroup, lanes });
    } catch (error) {
      // A loop that was cut short may leave a wrong index behind.
      if (!(error instanceof Spent || error instanceof Finding)) throw error;
    }
  }
  return branches;
}
