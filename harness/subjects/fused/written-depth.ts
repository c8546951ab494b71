// How long k must be for each loop of a hand-written k loop to turn three times, whatever its manifest's `kr` says.
// The user's text is probed alone, with loaders that give zero.

import { range } from '../../../src/integers.js';
import type { FusedWgslKernel } from '../../../src/wgsl/kernel.js';
import type { BlankLaunch } from '../../sanitize/wgsl/blank-run.js';
import { featsOf } from '../../sanitize/wgsl/probe.js';

/** The multiplications in one tile, past which a depth would take the interpreter minutes. */
const MOST_WORK = 2 ** 26;
const LONGEST_K = 2 ** 17;

function launchOf({ tile, design, types, written }: FusedWgslKernel, k: number): BlankLaunch {
  const [height, width] = [tile.mr / design.rows, tile.nr / design.cols];
  const constants = {
    MR: tile.mr,
    NR: tile.nr,
    KR: tile.kr,
    ROWS: design.rows,
    COLS: design.cols,
    WORKGROUP_ROWS: height,
    WORKGROUP_COLS: width,
  };
  const loaders = ['a', 'b'].flatMap((side) => [
    `fn load_${side}(i: u32, j: u32) -> Acc { return Acc(); }`,
    `fn load_${side}4(i: u32, j: u32) -> vec4<Acc> { return vec4<Acc>(); }`,
  ]);
  const source = [
    written?.text,
    ...Object.entries(constants).map(([name, value]) => `const ${name} = ${value}u;`),
    `alias Acc = ${types.acc};`,
    'alias Block = array<array<Acc, COLS>, ROWS>;',
    ...loaders,
    '@group(0) @binding(0) var<uniform> probed_k: u32;',
    `@compute @workgroup_size(${height * width}) fn probe_k_loop(@builtin(local_invocation_index) lane: u32) {`,
    `  _ = k_loop(vec2(0u), vec2(lane / ${width}u, lane % ${width}u), probed_k);`,
    '}',
  ].join('\n');
  const buffer = { header: new Uint8Array(Uint32Array.of(k).buffer) };
  const bindings = [{ group: 0, binding: 0, buffer, byteLength: 4 }];
  return { source, entry: 'probe_k_loop', bindings, grid: [1, 1, 1], subgroups: {} };
}

/** `k` is the least power of two that does all that a longer one does, if `usual` does not. */
export function depthOf(kernel: FusedWgslKernel, usual: number): { k?: number; isAffordable: boolean } {
  if (!kernel.written) return { isAffordable: true };
  const featsAt = (k: number) => featsOf([launchOf(kernel, k)]);
  const lacking = (k: number) => {
    const keys = new Set(featsAt(k).map(({ key }) => key));
    return all.filter(({ key }) => !keys.has(key));
  };
  const all = featsAt(LONGEST_K);
  if (lacking(usual).length === 0) return { isAffordable: true };
  const { mr, nr } = kernel.tile;
  const depths = range(Math.log2(LONGEST_K) + 1)
    .map((power) => 2 ** power)
    .filter((k) => k > usual && k * mr * nr <= MOST_WORK);
  const left = lacking(depths.at(-1) ?? usual);
  const k = left.length < lacking(usual).length ? depths.find((one) => lacking(one).length <= left.length) : undefined;
  return { k, isAffordable: !left.some(({ duty }) => duty) };
}
