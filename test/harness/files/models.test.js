import { truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { problemOfData } from '#harness/files/data-cases.js';
import { dataFor } from '#harness/files/npz.js';
import { runOptionsOf } from '#harness/node/check-run.js';
import { openModel, readWeights } from '#harness/node/model-file.js';
import { checkReportPath } from '#harness/node/output-files.js';
import { listedShapes } from '#harness/node/shape-file.js';
import { withBlockTerms } from '#harness/reference/block-terms.js';
import { expectByColumns, fromColumns, isUndecoded } from '#harness/reference/columns.js';
import { decodeSide } from '#harness/reference/decode.js';
import { expect } from '#harness/reference/expect.js';
import { REPORT_FORMATS } from '#harness/report/formats.js';
import { formulaOf } from '#harness/subjects/direct/traits.js';
import { UsageError } from '#src/errors.js';
import { loadedFunction } from '../../support/described.js';
import { writeFiles } from '../../support/direct-kernels.js';
import { scratchFolder } from '../../support/folders.js';
import {
  randomBytes,
  randomOf,
  randomQ4k,
  text,
  u32,
  u64,
  writeGguf,
  writeSafetensors,
} from '../../support/model-files.js';

const refuses = (work, pattern) =>
  assert.throws(
    work,
    (error) => (error instanceof UsageError && pattern.test(error.message)) || assert.unreachable(error.stack),
  );

function shapesIn(shapes, rows = [2]) {
  const notes = [];
  const listed = listedShapes({ shapes, rows }, { note: (note) => notes.push(note) });
  return { sizes: listed.map(({ m, n, k }) => `${m}x${n}x${k}`), notes: notes.join('\n') };
}

async function problemOn(path, keys, options = {}) {
  const kernel = loadedFunction(keys);
  const data = dataFor(await readWeights(path, [{ info: kernel, load: async () => kernel }], options), kernel);
  const { n, k, varied } = data.weight;
  const traits = Object.fromEntries(Object.entries(varied).map(([name, value]) => [`vary.${name}`, String(value)]));
  return { data, problem: problemOfData(data, formulaOf(kernel), { suite: 'data', m: 2, n, k, traits }, 1) };
}

const rejection = (promise) =>
  promise.then(
    () => 'accepted',
    ({ message }) => message,
  );

for (const version of [2, 3]) {
  test(`GGUF ${version} gives its distinct products, and names what it leaves out`, () => {
    const keys = [
      [text('tokens'), u32(9), u32(8), u64(2), text('a'), text('bc')],
      [text('nested'), u32(9), u32(9), u64(1), u32(4), u64(2), u32(1), u32(2)],
      [text('general.alignment'), u32(4), u32(64)],
    ];
    const tensors = [
      ['token_embd.weight', 'q4_k', [1000, 256]],
      ['blk.0.attn_norm.weight', 'f32', [256]],
      ['blk.0.attn_q.weight', 'q4_k', [256, 256]],
      ['blk.0.attn_k.weight', 'q8_0', [256, 256]],
      ['blk.0.ffn_up_exps.weight', 'q4_0', [8, 96, 256]],
      ['blk.0.ssm_conv1d.weight', 'f32', [512, 4]],
      ['stem.weight', 'f16', [64, 3, 16, 16]],
      ['output.weight', 'f16', [1001, 256]],
    ];
    const { sizes, notes } = shapesIn(
      writeGguf(tensors, { version, keys, alignment: 64, path: join(scratchFolder(), 'M.GGUF') }),
    );
    assert.equal(sizes, ['2x256x256', '2x96x256', '2x1001x256']);
    for (const pattern of [
      /embedding: "token_embd/,
      /vector: "blk.0.attn_norm/,
      /convolution: .* and 1 more/,
      /stack.*exps/,
    ])
      assert.match(notes, pattern);
    assert.ok(shapesIn(writeGguf(tensors.slice(0, -1))).sizes.includes('2x1000x256'), 'a tied table is the head');
  });
}

test('packed safetensors give their true sizes, and their scales are no weights', () => {
  const path = writeSafetensors([
    ['gptq.qweight', 'I32', [32, 64]],
    ['gptq.qzeros', 'I32', [2, 8]],
    ['gptq.scales', 'F16', [2, 64]],
    ['awq.qweight', 'I32', [384, 5]],
    ['awq.qzeros', 'I32', [3, 5]],
    ['awq.scales', 'F16', [3, 40]],
    ['mlx.weight', 'U32', [24, 16]],
    ['mlx.scales', 'F16', [24, 2]],
    ['mlx.biases', 'F16', [24, 2]],
    ['moe.up_blocks', 'U8', [4, 10, 3, 16]],
    ['moe.up_scales', 'U8', [4, 10, 3]],
    ['fp8.weight', 'F8_E4M3', [256, 384]],
    ['fp8.weight_scale_inv', 'F32', [2, 3]],
    ['nv.weight', 'U8', [12, 16]],
    ['nv.weight_scale', 'F8_E4M3', [12, 2]],
    ['bnb.weight', 'U8', [2048, 1]],
    ['bnb.weight.absmax', 'F32', [64]],
  ]);
  const { sizes, notes } = shapesIn(path);
  assert.equal(sizes, ['2x64x256', '2x40x384', '2x24x128', '2x10x96', '2x256x384', '2x12x32']);
  assert.match(notes, /no config.json/);
  assert.match(notes, /unknown packing: "bnb.weight"/);
  writeFileSync(join(dirname(path), 'config.json'), '{"quantization": {"group_size": 32, "bits": 8}}');
  assert.is(shapesIn(path).sizes[2], '2x24x64');
});

test('one shard stands for all, and a missing one is named', () => {
  const folder = scratchFolder();
  writeSafetensors([['one.weight', 'F16', [4, 32]]], join(folder, 'm-00001-of-00003.safetensors'));
  const { sizes, notes } = shapesIn(
    writeSafetensors([['two.weight', 'F16', [8, 32]]], join(folder, 'm-00003-of-00003.safetensors')),
  );
  assert.equal(sizes, ['2x4x32', '2x8x32']);
  assert.match(notes, 'm-00002-of-00003.safetensors is missing');
});

test('a cut or lying header is refused with its cause', () => {
  const one = ['w', 'f32', [4, 8]];
  const gguf = (...parts) => writeFiles({ 'm.gguf': Buffer.concat([Buffer.from('GGUF'), ...parts]) });
  const json = (header, size = 64) =>
    writeFiles({ 'm.safetensors': Buffer.concat([text(header), Buffer.alloc(size)]) });
  const entry = (shape, span) => JSON.stringify({ dtype: 'F32', shape, data_offsets: span });
  const huge = writeGguf([['w', 'f32', [2 ** 15, 2 ** 16]]], { keys: [[text('k'), u32(9), u32(8), u64(2 ** 29)]] });
  const faults = [
    [gguf(u32(1)), /version 1/],
    [gguf(u32(3 << 24)), /big-endian/],
    [gguf(u32(3), u64(2n ** 63n), u64(0)), /claims \d+ tensors/],
    [gguf(u32(3), u64(0), u64(1), u64(2 ** 40)), /bytes in a key/],
    [gguf(u32(3), u64(1), u64(0), text('w'), u32(2 ** 31)), /dimensions/],
    [gguf(u32(3), u64(1), u64(0), text('w'), u32(1), u64(2 ** 40)), /claims to be/],
    [huge, /past the limit/],
    [
      writeGguf([one], {
        keys: [
          [
            text('k'),
            u32(9),
            ...Array(50)
              .fill([u32(9), u64(1)])
              .flat(),
          ],
        ],
      }),
      /nested/,
    ],
    [writeGguf([[...one, undefined, 2 ** 40]]), /ends at byte/],
    [writeGguf([one, ['v', 'f32', [4, 8], undefined, 32]]), /overlap/],
    [writeGguf([one, one]), /second tensor/],
    [writeFiles({ 'm.gguf': 'version https://git-lfs.github.com/spec/v1' }), /LFS/],
    [writeFiles({ 'm.safetensors': Buffer.concat([u64(2 ** 50), Buffer.from('{}')]) }), /claims a header/],
    [json(`{"w":${'['.repeat(1e5)}`), /nested/],
    [json('{"w":'), /not JSON/],
    [json(`{"w":${entry([-4, 4], [0, 64])}}`), /no proper/],
    [json(`{"w":${entry([4, 4], [0, 32])}}`), /take 64/],
    [json(`{"w":${entry([4, 4], [0, 64])}}`, 63), /ends at byte/],
    [json(`{"w":${entry([4, 4], [0, 64])},"v":${entry([2, 2], [48, 64])}}`), /overlap/],
  ];
  for (const [path, pattern] of faults) refuses(() => openModel(path), pattern);
  for (const path of [writeGguf([one]), writeSafetensors([['w', 'F32', [4, 8]]])]) {
    const [{ offset, bytes }] = openModel(path).weights[0].parts;
    for (let size = offset + bytes - 1; size >= 0; size--) {
      truncateSync(path, size);
      refuses(() => openModel(path), /cut short/);
    }
  }
});

test('--rows and --tensor need a model, and no report replaces one', () => {
  const listener = { note() {} };
  refuses(() => runOptionsOf({ rows: [1] }, listener), /--rows goes with/);
  refuses(() => runOptionsOf({ tensor: 'w', shapes: 'm.gguf' }, listener), /--tensor goes with/);
  for (const path of [
    writeGguf([['w', 'f32', [4, 8]]]),
    writeSafetensors([['<!doctype html><testsuites', 'F32', [4, 8]]]),
  ])
    for (const format of REPORT_FORMATS) refuses(() => checkReportPath(format, path), /would overwrite/);
});

test('a row of the file is a column of B, also past 4 GiB and in a stack', async () => {
  const bytes = Buffer.from(Float32Array.from({ length: 96 }, (_, at) => at).buffer);
  const path = writeGguf([
    ['big', 'f16', [2 ** 16, 2 ** 16]],
    ['experts', 'f32', [2, 3, 16], bytes],
  ]);
  const { problem, data } = await problemOn(path, {});
  assert.equal([...problem.values.b.subarray(0, 6)], [0, 16, 32, 1, 17, 33]);
  assert.is(problem.values.b.length, 48);
  assert.match(data.weight.notes.join('\n'), /"experts".*first weight[\s\S]*stacks 2/);
});

test('a wrong type or name says what would do', async () => {
  const path = writeGguf([
    ['up\n\u001b', 'q4_0', [4, 256]],
    ['down', 'q4_k', [4, 256]],
    ['norm', 'f32', [4]],
  ]);
  const on = (b, tensor) => rejection(problemOn(path, { types: { b } }, { tensor }));
  assert.match(
    await on('q4_k', 'up\n\u001b'),
    /"up\\n\\u001b".* it is q4_0, and the kernel's B is q4_k. These would do: "down"/,
  );
  assert.match(await on('f16'), /B is f16. The file has weights of q4_0 \(.*\), q4_k \("down"\)/);
  assert.match(await on('q4_k', 'dwon'), 'Did you mean "down"');
  assert.match(await on('q4_k', 'norm'), 'it is a vector');
});

test('companions of one size go to the buffers that are named for them', async () => {
  const [scales, biases] = [randomOf('f16', 8), randomOf('f16', 8)];
  const path = writeSafetensors([
    ['l.weight', 'U32', [4, 16], randomBytes(256)],
    ['l.scales', 'F16', [4, 2], scales],
    ['l.biases', 'F16', [4, 2], biases],
  ]);
  const groups = { type: 'f16', over: { j: 'n', g: 'k / G' } };
  const { problem } = await problemOn(path, {
    vary: { G: [32, 64] },
    shape: { k: { multipleOf: 'G' } },
    fields: { bias: groups, q: { type: 'u4', over: { j: 'n', p: 'k' } }, scale: groups },
    decode: { b: 'bias[j, floor(p / G)] + q[j, p] * scale[j, floor(p / G)]' },
    args: ['a', 'bias', 'q', 'scale', 'c'],
  });
  assert.equal([problem.varied, problem.buffers.scale, problem.buffers.bias], [{ G: 64 }, scales, biases]);
});

test('each format of several buffers takes its own tensors', async () => {
  const f32 = (value) => Buffer.from(Float32Array.of(value).buffer);
  const path = writeSafetensors([
    ['awq.qweight', 'I32', [128, 1]],
    ['awq.qzeros', 'I32', [1, 1]],
    ['awq.scales', 'F16', [1, 8]],
    ['gptq.g_idx', 'I32', [128]],
    ['gptq.qweight', 'I32', [16, 8]],
    ['gptq.qzeros', 'I32', [1, 1]],
    ['gptq.scales', 'F16', [1, 8]],
    ['mlx.biases', 'F16', [8, 2]],
    ['mlx.scales', 'F16', [8, 2]],
    ['mlx.weight', 'U32', [8, 16]],
    ['nv.input_scale', 'F32', [], f32(3)],
    ['nv.weight', 'U8', [8, 64]],
    ['nv.weight_scale', 'F8_E4M3', [8, 8]],
    ['nv.weight_scale_2', 'F32', [], f32(5)],
  ]);
  const formats = {
    gptq4_gidx: { b: 'gptq.qweight', b_groups: 'gptq.g_idx', b_zeros: 'gptq.qzeros', b_scales: 'gptq.scales' },
    awq4: { b: 'awq.qweight', b_zeros: 'awq.qzeros', b_scales: 'awq.scales' },
    mlx4: { b: 'mlx.weight', b_scales: 'mlx.scales', b_biases: 'mlx.biases' },
    nvfp4: { b: 'nv.weight', b_scales: 'nv.weight_scale', b_global: 'nv.weight_scale_2' },
  };
  for (const [b, parts] of Object.entries(formats)) {
    const { data, problem } = await problemOn(path, { types: { b }, args: ['a', ...Object.keys(parts), 'c'] });
    assert.is(problem.values.b.length, 8 * 128);
    for (const [buffer, name] of Object.entries(parts))
      assert.match(data.weight.notes.join(), `${buffer} from "${name}"`);
  }
});

test('a large B, decoded in bands, has the intervals that it has decoded whole', async () => {
  const [n, k] = [530, 2048];
  const repeated = (bytes) => Buffer.alloc((bytes.length / 7) * n, bytes);
  const path = writeGguf([
    ['k', 'q4_k', [n, k], repeated(randomQ4k(7 * k))],
    ['zero', 'q4_0', [n, k], repeated(randomOf('q4_0', 7 * k))],
  ]);
  for (const b of ['q4_k', 'q4_0']) {
    const { problem } = await problemOn(path, { types: { b } });
    assert.ok(isUndecoded(problem));
    const [banded] = expectByColumns(problem);
    if (b === 'q4_k') decodeSide(problem, problem.formula.storage, 'b');
    else problem.values.b = fromColumns(b, problem.blocks.b, n, k);
    assert.equal(banded, expect(withBlockTerms(problem))[0]);
  }
});

test.run();
