import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { arange, eye, fill, runElementwise } from '#src/graph/device-kernels.js';
import { lowerElementwise } from '#src/graph/elementwise.js';
import { range } from '#src/integers.js';
import { ELEMENT_TYPES, isBlock, isInteger } from '#src/tensor/element-type.js';
import { Descriptor, decode, input, roundTo, Tensor } from '#src/tensor/index.js';
import { refuses, sameValues } from '../../support/assertions.js';
import { openBackends } from '../../support/backends.js';

const backends = await openBackends();
const TYPES = Object.keys(ELEMENT_TYPES).filter((type) => !isBlock(type));
const GUARD = 3;
const GUARD_ELEMENTS = 10;
const LAYOUTS = [
  [
    [2, 3, 5],
    [15, 5, 1],
  ],
  [
    [2, 5, 3],
    [15, 1, 5],
  ],
  [
    [2, 2, 3],
    [3, 41, 7],
  ],
  [
    [1, 1],
    [9, 9],
  ],
  [
    [2, 0, 3],
    [3, 3, 1],
  ],
];

/** Runs `write` on a view in the middle of a buffer, and checks every element of the buffer. */
async function checkWrites(backend, type, [lengths, strides], write, valueAt) {
  const descriptor = new Descriptor(type, lengths, strides);
  const whole = input([descriptor.elementSpace + 2 * GUARD_ELEMENTS])
    .type(type)
    .fill(GUARD)
    .device(backend);
  await write(new Tensor(backend, descriptor, whole.buffer, (GUARD_ELEMENTS * ELEMENT_TYPES[type].bits) / 8));
  const expected = Array(whole.lengths[0]).fill(GUARD);
  const indices = lengths.reduce(
    (starts, length) => starts.flatMap((start) => range(length).map((at) => [...start, at])),
    [[]],
  );
  indices.forEach((index, position) => {
    expected[GUARD_ELEMENTS + descriptor.offsetOf(index)] = roundTo(type, valueAt(index, position));
  });
  sameValues((await whole.read()).values, expected, `${descriptor}`);
  whole.dispose();
}

const zeros = (backend, type, lengths) => Tensor.allocate(backend, Descriptor.packedRight(type, lengths));

for (const backend of backends) {
  test(`${backend.kind}: fill and eye write their elements and nothing else`, async () => {
    for (const type of TYPES) {
      for (const layout of [
        ...LAYOUTS,
        [
          [4, 2, 3],
          [0, 4, 1],
        ],
      ]) {
        await checkWrites(
          backend,
          type,
          layout,
          (view) => fill(view, -4 / 3),
          () => -4 / 3,
        );
        await checkWrites(backend, type, layout, eye, (index) => Number(index.at(-1) === index.at(-2)));
      }
    }
  });

  test(`${backend.kind}: arange counts in logical order`, async () => {
    for (const type of TYPES.filter((name) => name !== 'f64' || backend.kind === 'wasm')) {
      const [start, step] = type === 'i4' ? [-8, 1] : isInteger(type) ? [120, -4] : [-2, 0.375];
      for (const layout of type === 'i4' ? LAYOUTS.slice(2) : LAYOUTS) {
        await checkWrites(
          backend,
          type,
          layout,
          (view) => arange(view, { start, step }),
          (_, at) => start + at * step,
        );
      }
    }
  });

  test(`${backend.kind}: f16 and bf16 widen from every pattern, and narrow at and beside every tie`, async () => {
    for (const type of ['f16', 'bf16']) {
      const bytes = new Uint8Array(Uint16Array.from(range(65536)).buffer);
      const values = decode(type, bytes, 65536);
      const wide = zeros(backend, 'f32', [65536]);
      await runElementwise({
        op: 'copy',
        output: wide,
        inputs: [Tensor.allocate(backend, Descriptor.packedRight(type, [65536]), bytes)],
      });
      sameValues((await wide.read()).values, values, type, { signedZero: true });

      const half = type === 'f16' ? 0x1000 : 0x8000;
      const bits = new Uint32Array(Float32Array.from(values).buffer);
      const near = new Float32Array(
        Uint32Array.from([...bits].flatMap((at) => [at, at + half - 1, at + half, at + half + 1])).buffer,
      );
      const given = [...near, ...range(8192).map((at) => at * 2 ** -26), 1e30];
      const narrow = zeros(backend, type, [given.length]);
      await runElementwise({
        op: 'copy',
        output: narrow,
        inputs: [input([given.length]).custom(given).device(backend)],
      });
      sameValues(
        (await narrow.read()).values,
        given.map((value) => roundTo(type, value)),
        type,
        { signedZero: true },
      );
    }
  });

  test(`${backend.kind}: a kernel keeps its place in the queue without being awaited`, async () => {
    const tensor = zeros(backend, 'f32', [2, 2]);
    const [, { values }] = await Promise.all([eye(tensor), tensor.read()]);
    sameValues(values, [1, 0, 0, 1]);
  });

  test(`${backend.kind}: what a kernel cannot do is refused`, async () => {
    const vector = zeros(backend, 'u8', [300]);
    await refuses(() => arange(vector), 'end at 299');
    await refuses(() => arange(vector.slice(0, 0, 3), { step: 0.5 }), 'whole numbers');
    await refuses(() => arange(zeros(backend, 'f32', [2]).broadcastTo([2, 2])), 'overlaps');
    await refuses(() => eye(vector), 'two axes');
    await refuses(() => fill(zeros(backend, 'q4_0', [32]), 1), 'blocks');
    if (backend.kind === 'wgsl') await refuses(() => arange(zeros(backend, 'f64', [2])), 'no f64');
    vector.dispose();
    await refuses(() => fill(vector, 1), 'disposed');
  });
}

test('wgsl: steps are split and folded to fit the limits', async () => {
  const limits = { ...backends[1].limits, maxStorageBufferBindingSize: 1024, maxComputeWorkgroupsPerDimension: 3 };
  const launches = [];
  const strict = {
    kind: 'wgsl',
    limits,
    allocate: (bytes) => backends[1].allocate(bytes),
    write: (...args) => backends[1].write(...args),
    read: (...args) => backends[1].read(...args),
    run: (more) => launches.push(...more) && backends[1].run(more),
  };
  const output = zeros(strict, 'f16', [37, 41]);
  await arange(output.transpose());
  sameValues((await output.transpose().read()).values, range(37 * 41));
  const inputs = [
    input([37, 41]).columnMajor().arange().device(strict),
    input([41]).arange().device(strict).broadcastTo([37, 41]),
  ];
  await lowerElementwise({ op: 'sub', output, inputs }).run();
  sameValues(
    (await output.read()).values,
    range(37 * 41).map((at) => at - (at % 41)),
  );
  assert.ok(launches.some(({ grid }) => grid[1] > 1));
  assert.ok(
    launches.every(
      ({ grid, bindings }) => Math.max(...grid) <= 3 && bindings.every(({ byteLength }) => byteLength <= 1024),
    ),
  );
});

test.after(() => {
  for (const backend of backends) backend.dispose();
});

test.run();
