import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KernelError } from '#src/errors.js';
import { sanitize } from './run-shader.js';

const HEAD = `enable f16; enable subgroups;
struct Block { scale: f32, parts: array<array<u32, 2>, 3> }
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(0) @binding(2) var<storage, read_write> counter: atomic<u32>;
var<workgroup> tile: array<u32, 8>;
var<workgroup> one: u32;
var<workgroup> quad: vec4u;
var<workgroup> halves: array<f16, 8>;
var<workgroup> blocks: array<Block, 2>;
var<workgroup> tally: atomic<u32>;
var<private> mine: array<u32, 4>;
fn put(place: ptr<workgroup, u32>, value: u32) { *place = value; }
fn fetch(list: ptr<function, array<u32, 4>>, at: u32) -> u32 { return list[at]; }
@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u, @builtin(subgroup_size) size: u32) {`;
const FIRST_LINE = HEAD.split('\n').length + 1;

function run(body, { groups = 1, regions, ...options } = {}) {
  const data = {
    input: Uint32Array.of(1, 2, 3, 4, 5, 6, 7, 8),
    output: new Uint32Array(16),
    counter: new Uint32Array(1),
  };
  return sanitize(`${HEAD}\n${body}\n}`, { data, grid: [groups, 1, 1], regions }, options);
}

const two = { groups: 2 };
const operand = (name, writable) => [
  { name, address: 0, bytes: 12, writable, axes: [{ name: 'row', count: 2, stride: 16 }] },
];
const gaps = { regions: { input: operand('a', false), output: operand('c', true) } };
const overread = { excuses: { overread: true } };
const sameValue = { excuses: { sameValueRaces: true } };

const FAULTY = [
  ['race', 'tile[i] = i; _ = tile[i ^ 1];', /tile\[1\] in workgroup memory: written .* and read/],
  ['race', '_ = tile[i ^ 1]; tile[i] = i;', /read on .* and written/],
  ['race', '_ = tile[0]; if i == 0 { tile[0] = 1; }', /read on line \d+ by invocation \(7, 0, 0\)/],
  ['race', '_ = tile[0]; if i == 7 { tile[0] = 1; }', /read on line \d+ by invocation \(0, 0, 0\)/],
  ['race', 'one = i;', /Race on one in/],
  ['race', 'put(&tile[i / 2], i);', /tile\[0\]/],
  ['race', 'tile[i] = i; storageBarrier(); _ = tile[i ^ 1];', /No workgroupBarrier/],
  ['race', 'output[i] = i; workgroupBarrier(); _ = output[i ^ 1];', /No storageBarrier/],
  ['race', 'if i == 0 { quad.xy = vec2(1); } else if i == 1 { quad.zw = vec2(2); }', /Race on quad in/],
  ['race', 'if i < 4 { quad[i] = i + 1; }', /Race on quad in .* one component of a vector/],
  ['race', 'if i == 0 { quad.x = 1; } else { _ = quad.y; }', /one component of a vector/],
  ['race', 'if i == 0 { blocks[1].parts[2][1] = 1; } else { _ = blocks[1]; }', /blocks\[1\]\.parts\[2\]\[1\]/],
  [
    'race',
    'storageBarrier(); output[i] = group.x + 1; storageBarrier();',
    /workgroup \(0, 0, 0\).*workgroup \(1, 0, 0\)/,
    two,
  ],
  ['race', 'if group.x == 0 { _ = output[i]; } else { _ = output[i]; output[i] = 1; }', /two workgroups/, two],
  ['race', 'output[0] = 5;', /"races": "same-value"/, { excuses: {} }],
  ['race', 'output[0] = i;', /between them\.$/, sameValue],
  ['race', 'output[0] = 5; output[1] = i;', /output\[1\].*between them\.$/, { excuses: {} }],
  ['race', 'output[0] = 5; if i == 7 { _ = output[0]; }', /and read/, sameValue],
  ['race', 'one = 5; workgroupBarrier(); output[i] = one;', /bits are equal, but line \d+ reads/, sameValue],
  ['stray-read', '_ = input[i + 1];', /^input\[8\] is out of range: the length is 8.*invocation \(7, 0, 0\)[^"]*$/],
  ['stray-read', '_ = input[i + 1];', /"overread": "any"/, { excuses: {} }],
  ['stray-read', '_ = select(input[i32(i) - 1], 0, i == 0);', /input\[-1\]/],
  ['stray-read', 'output[i] = input[i + 1];', /^input\[8\][^"]*$/, { excuses: {} }],
  ['stray-read', '_ = input[i - 1];', /input\[4294967295\]/],
  ['stray-read', '_ = output[i + 9];', /output\[16\][^"]*$/, overread],
  ['stray-read', '_ = tile[i + 1];', /tile\[8\]/, overread],
  ['stray-read', '_ = blocks[0].parts[0][i];', /blocks\[0\]\.parts\[0\]\[2\] is out of range: the length is 2/],
  ['stray-read', '_ = blocks[i].parts[0][1];', /^blocks\[2\]/],
  ['stray-read', 'var own: array<u32, 4>; _ = fetch(&own, i);', /list\[4\] \(in own\)/],
  ['stray-read', 'const list = array(1, 2, 3); _ = list[i];', /list\[3\]/],
  ['stray-read', 'let v = vec3(i); _ = v[i];', /v\[3\]/],
  ['stray-read', 'var m: mat2x2f; _ = m[i][0];', /m\[2\]/],
  ['stray-read', '_ = input[i];', /input\[3\] lies outside a/, gaps],
  ['stray-write', 'output[i] = 0;', /output\[3\] lies outside c/, gaps],
  ['stray-write', 'output[i % 3] = 0;', /belongs to the input b/, { regions: { output: operand('b', false) } }],
  ['stray-write', 'mine[i] = 1;', /mine\[4\]/],
  ['stray-write', 'put(&tile[i + 1], i);', /tile\[8\]/],
  ['stray-write', 'output[i + 9] = 1;', /output\[16\]/, overread],
  ['compile', 'if i < 3 { workgroupBarrier(); }', /Only 3 of 8/],
];

for (const [kind, body, message, options] of FAULTY) {
  test(`${kind}: ${body}`, async () => {
    const { faults } = await run(body, options);
    assert.equal(
      faults.map((fault) => fault.kind),
      [kind],
    );
    assert.match(faults[0].message, message);
  });
}

const RIGHT = [
  ['tile[i] = i; workgroupBarrier(); output[i] = tile[i ^ 1]; workgroupBarrier(); tile[i] = 0;'],
  ['output[i] = i; storageBarrier(); output[8 + i] = output[i ^ 1];'],
  ['if i == 0 { one = 3; } output[i] = workgroupUniformLoad(&one); if i == 1 { one = 4; }'],
  ['tile[i] += 1; output[8 * group.x + i] += tile[i];', two],
  ['halves[i] = f16(i); halves[i] += 1;'],
  ['atomicAdd(&tally, i); atomicMax(&counter, atomicLoad(&tally)); atomicStore(&counter, i);', two],
  ['if i < 7 && input[i + 1] > 0 || i == 7 || input[99 + i] > 0 { output[i] = 1; }'],
  ['let place = &input[i + 4]; if i < 4 { output[i] = *place; }'],
  ['if i < 3 { output[4 + i] = input[4 + i]; }', gaps],
  ['output[0] = 5;', { ...two, ...sameValue }],
  ['output[i] = select(input[i + 1], 0, i == 7);', overread],
];

for (const [body, options] of RIGHT) {
  test(`passes: ${body}`, async () => {
    const { faults, notChecked, completed } = await run(body, options);
    assert.equal([faults, notChecked, completed], [[], [], true]);
  });
}

test("a race has both lines, in the user's file", async () => {
  const locate = (line, column) => ({ file: 'mine.rs', line: line + 100, column });
  const { faults } = await run('tile[i] = i;\n  _ = tile[i ^ 1];', { locate });
  const line = FIRST_LINE + 100;
  assert.equal(faults[0].places, [
    { file: 'mine.rs', line, column: 1 },
    { file: 'mine.rs', line: line + 1, column: 7 },
  ]);
  assert.match(faults[0].message, new RegExp(`written on line ${line} .* read on line ${line + 1} `));
});

test('an excused load yields a poison', async () => {
  const { results } = await run('output[i] = u32(bitcast<f32>(input[i + 1]) * 0 == 0);', overread);
  assert.equal([...results.output.slice(0, 8)], [1, 1, 1, 1, 1, 1, 1, 0]);
});

test('an unknown construct is named with its line, and is no fault', async () => {
  const { faults, notChecked, completed } = await run('output[i] = futureBuiltin(i);');
  assert.equal([faults, completed], [[], false]);
  assert.match(notChecked[0].why, `shader.wgsl:${FIRST_LINE}:13: the function futureBuiltin`);
});

test('a shader that the device refuses too is a compile error', async () => {
  const device = { prepare: () => Promise.reject(new KernelError('compile', 'unresolved call')) };
  const { faults, notChecked } = await run('output[i] = misspelt(i);', { device });
  assert.equal([faults, notChecked], [[{ kind: 'compile', message: 'unresolved call', places: [] }], []]);
});

test('a shader too deep or too large to run is not checked, and is no fault', async () => {
  const calls = Array.from({ length: 20000 }, (_, at) => `fn f${at}() { f${at + 1}(); }`).join('');
  for (const body of [`f0(); } ${calls} fn f20000() {`, 'var vast: array<u32, 1000000>;']) {
    const { faults, notChecked, completed } = await run(body);
    assert.equal([faults, notChecked.map(({ name }) => name), completed], [[], ['wgsl-sanitizer'], false]);
  }
});

test('a NaN keeps its bits from load to store', async () => {
  const body =
    'output[i] = bitcast<u32>(bitcast<vec2h>(0x7c01fd00 + i).yx); output[8 + i] = bitcast<u32>(bitcast<f32>(0x7f800001 + i));';
  const { results } = await run(body);
  assert.equal([results.output[1], results.output[9]], [0xfd017c01, 0x7f800002]);
});

test('only a result that changes with the subgroup size is blamed on it', async () => {
  for (const subgroupSize of [4, 32]) {
    assert.is((await run('output[i] = subgroupAdd(1u);', { subgroupSize })).blame.kind, 'portability');
    assert.is((await run('output[i] += subgroupAdd(1u) / min(size, 8);', { subgroupSize })).blame, undefined);
  }
});

test('subgroup operations see only the lanes that reach them', async () => {
  const body = `
    var sum = 0u;
    if i % 2 == 0 { sum = subgroupAdd(i); } else { sum = 100 * subgroupExclusiveAdd(1u); }
    for (var turn = 0u; turn < i % 4; turn++) { if turn == 1 { continue; } sum += 1000 * subgroupAdd(1u); }
    output[i] = sum;
    if i == 0 { return; }
    output[8 + i] = subgroupBallot(true).x + 100 * subgroupBroadcastFirst(i);`;
  const { results } = await run(body, { subgroupSize: 4 });
  assert.equal([...results.output], [2, 3000, 3002, 4100, 10, 3000, 3010, 4100, 0, 114, 114, 114, 415, 415, 415, 415]);
});

test.run();
