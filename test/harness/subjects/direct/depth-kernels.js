// Shaders whose faults lie deep: each is right, unless it is given its fault. No manifest states a tile.

import { loadKernel } from '#src/node/load-kernel.js';
import { writeFiles } from '../../../support/direct-kernels.js';

const HEAD = `
struct Dims { m: u32, n: u32, k: u32 }
@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<uniform> d: Dims;
fn dot(row: u32, col: u32, first: u32, end: u32) -> f32 {
  var sum = 0.0;
  for (var p = first; p < min(end, d.k); p++) { sum += A[row * d.k + p] * B[p * d.n + col]; }
  return sum;
}`;
const PLAIN_C = '@group(0) @binding(2) var<storage, read_write> C: array<f32>;';
const IDS = `@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32`;
const ADDS = { epilogue: [{ op: 'add-unicast', operand: 'c' }], contract: { repeatable: false } };

export function shader(body, keys, { directives = '', c = PLAIN_C } = {}) {
  const bindings = { A: 'a', B: 'b', C: 'c', d: ['m', 'n', 'k'] };
  return loadKernel(
    writeFiles({
      'k.wgsl': `${directives}${HEAD}\n${c}\n${body}`,
      'k.kernel.json': { source: 'k.wgsl', bindings, ...keys },
    }),
  );
}

/** Four columns of one row share its A, in turns of `step`. */
const stagedRow = (step, closing) => `
@compute @workgroup_size(4) fn main(${IDS}) {
  let col = group.x * 4u + lane;
  var sum = 0.0;
  for (var start = 0u; start < d.k; start += ${step}) {
    for (var p = lane; p < ${step} && start + p < d.k; p += 4u) { stage[p] = A[group.y * d.k + start + p]; }
    workgroupBarrier();
    for (var p = 0u; p < ${step} && start + p < d.k && col < d.n; p++) { sum += stage[p] * B[(start + p) * d.n + col]; }
    ${closing}
  }
  if (col < d.n) { C[group.y * d.n + col] = sum; }
}`;
const BY_ROWS = { dispatch: ['ceil(n / 4)', 'm'] };
const barrierUnless = (wrong) => (wrong ? '' : 'workgroupBarrier();');

function addToC(wrong) {
  if (wrong) return { c: `${PLAIN_C}\nfn add(at: u32, value: f32) { C[at] += value; }` };
  const c = `@group(0) @binding(2) var<storage, read_write> C: array<atomic<u32>>;
fn add(at: u32, value: f32) {
  loop {
    let old = atomicLoad(&C[at]);
    if (atomicCompareExchangeWeak(&C[at], old, bitcast<u32>(bitcast<f32>(old) + value)).exchanged) { break; }
  }
}`;
  return { c };
}

/** Each workgroup takes every `groups.x`th run of 16 cells, and passes the sums on through workgroup memory. */
const persistent = (wrong) => `
var<workgroup> sums: array<f32, 16>;
@compute @workgroup_size(16) fn main(${IDS}) {
  for (var first = group.x * 16u; first < d.m * d.n; first += groups.x * 16u) {
    let cell = first + lane;
    if (cell < d.m * d.n) { sums[lane] = dot(cell / d.n, cell % d.n, 0u, d.k); }
    workgroupBarrier();
    if (first + 15u - lane < d.m * d.n) { C[first + 15u - lane] = sums[15u - lane]; }
    ${barrierUnless(wrong)}
  }
}`;

export const DEEP_RACES = {
  'a turn of k from an override': (wrong) =>
    shader(`override STEP: u32;\nvar<workgroup> stage: array<f32, STEP>;${stagedRow('STEP', barrierUnless(wrong))}`, {
      ...BY_ROWS,
      constants: { STEP: '30 * 50' },
    }),
  'a turn of k from a define': (wrong) =>
    shader(`var<workgroup> stage: array<f32, {{STEP}}>;${stagedRow('{{STEP}}', barrierUnless(wrong))}`, {
      ...BY_ROWS,
      defines: { STEP: 96 },
    }),
  // The second turn has the other buffer, so only a third meets the first.
  'two buffers, of which the next is filled too early': (wrong) =>
    shader(
      `var<workgroup> stage: array<array<f32, 40>, 2>;
fn fill(turn: u32, row: u32, lane: u32) {
  for (var p = lane; p < 40u && turn * 40u + p < d.k; p += 4u) { stage[turn % 2u][p] = A[row * d.k + turn * 40u + p]; }
}
@compute @workgroup_size(4) fn main(${IDS}) {
  let col = group.x * 4u + lane;
  var sum = 0.0;
  fill(0u, group.y, lane);
  for (var turn = 0u; turn * 40u < d.k; turn++) {
    ${wrong ? 'fill(turn + 1u, group.y, lane); workgroupBarrier();' : 'workgroupBarrier(); fill(turn + 1u, group.y, lane);'}
    for (var p = 0u; p < 40u && turn * 40u + p < d.k && col < d.n; p++) {
      sum += stage[turn % 2u][p] * B[(turn * 40u + p) * d.n + col];
    }
  }
  if (col < d.n) { C[group.y * d.n + col] = sum; }
}`,
      BY_ROWS,
    ),
  'a persistent loop that reuses workgroup memory': (wrong) => shader(persistent(wrong), { dispatch: [132] }),
  'a grid-stride loop that turns only past 65,535 workgroups': (wrong) =>
    shader(persistent(wrong), { dispatch: ['min(ceil(m * n / 16), 65535)'] }),
  'a k loop that only many rows and columns take': (wrong) =>
    shader(
      `var<workgroup> stage: array<f32, 48>;${stagedRow('48u', wrong ? 'if (d.m < 300u || d.n < 300u) { workgroupBarrier(); }' : 'workgroupBarrier();')}`,
      BY_ROWS,
    ),
  'slices of k in one flat dispatch': (wrong) =>
    shader(
      `@compute @workgroup_size(4) fn main(${IDS}) {
  let across = (d.n + 3u) / 4u;
  let col = group.x % across * 4u + lane;
  let first = group.x / across * 3000u;
  if (col < d.n) { add(group.y * d.n + col, dot(group.y, col, first, first + 3000u)); }
}`,
      { ...ADDS, dispatch: ['ceil(n / 4) * ceil(k / 3000)', 'm'] },
      addToC(wrong),
    ),
  // Seven workgroups share out the turns of all tiles evenly, so one tile may fall to two of them.
  'stream-k': (wrong) =>
    shader(
      `@compute @workgroup_size(4) fn main(${IDS}) {
  let across = (d.n + 3u) / 4u;
  let turns = (d.k + 1023u) / 1024u;
  let all = d.m * across * turns;
  let share = (all + groups.x - 1u) / groups.x;
  for (var turn = group.x * share; turn < min(all, (group.x + 1u) * share); turn++) {
    let row = turn / turns / across;
    let col = turn / turns % across * 4u + lane;
    let first = turn % turns * 1024u;
    if (col < d.n) { add(row * d.n + col, dot(row, col, first, first + 1024u)); }
  }
}`,
      { ...ADDS, dispatch: [7] },
      addToC(wrong),
    ),
  'a folded grid whose surplus workgroups repeat the last': (wrong) =>
    shader(
      `@compute @workgroup_size(4) fn main(${IDS}) {
  let cell = ${wrong ? 'min(group.y * groups.x + group.x, (d.m * d.n - 1u) / 4u)' : '(group.y * groups.x + group.x)'} * 4u + lane;
  if (cell < d.m * d.n) { C[cell] = dot(cell / d.n, cell % d.n, 0u, d.k); }
}`,
      { dispatch: ['min(ceil(m * n / 4), 65535)', 'ceil(m * n / 4 / 65535)'] },
    ),
};

/** One subgroup's worth of cells for each turn. `lane` and `subgroup` are WGSL, and `total` reduces `sum`. */
export function bySubgroup({ size = '32', lane = 'id', subgroup = 'own', total = 'subgroupAdd(sum)', contract }) {
  const body = `@compute @workgroup_size(${size}) fn main(${IDS}, @builtin(subgroup_size) size: u32,
  @builtin(subgroup_invocation_id) id: u32, @builtin(subgroup_id) own: u32, @builtin(num_subgroups) count: u32) {
  for (var turn = 0u; turn < 8u; turn += count) {
    let col = group.x * 8u + turn + ${subgroup};
    let isMine = turn + ${subgroup} < 8u && col < d.n;
    var sum = 0.0;
    for (var p = ${lane}; p < d.k && isMine; p += min(size, 32u)) { sum += dot(group.y, col, p, p + 1u); }
    let total = ${total};
    if (${lane} == 0u && isMine) { C[group.y * d.n + col] = total; }
  }
}
fn down(value: f32, id: u32, width: u32) -> f32 {
  var sum = value;
  for (var distance = width / 2u; distance > 0u; distance /= 2u) { sum += subgroupShuffleDown(sum, distance); }
  return sum;
}`;
  const directives = 'enable subgroups;\nrequires subgroup_id;\ndiagnostic(off, subgroup_uniformity);';
  return shader(body, { dispatch: ['ceil(n / 8)', 'm'], contract }, { directives });
}
