// naga, the WGSL compiler of Firefox and Deno, accepts our shaders. It needs Deno on PATH, so `npm test` leaves it out.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Descriptor, fill, loadKernel, Tensor } from 'tilecheck';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wgslProbes } from '#harness/bench/probes/wgsl.js';
import { jobFor } from '#harness/judge/judge.js';
import { openSubject } from '#harness/subjects/open-subject.js';
import { installedDrivers } from '#src/node/drivers.js';
import { withExplicitZeros } from '#src/wgsl/language/explicit-zeros.js';
import { DEFAULT_LIMITS } from '#src/wgsl/limits.js';
import { kernelNamed, neighbours } from '#src/wgsl/names.js';
import { SHIPPED } from '#src/wgsl/shipped.js';
import { ROOT, run, tilecheck } from '../test/support/cli.js';
import { scratchFolder } from '../test/support/folders.js';

const scratch = scratchFolder();
const lavapipe = installedDrivers().find(({ name }) => name === 'lavapipe');
if (!lavapipe) throw new Error('This needs the lavapipe that `tilecheck doctor --install-driver` fetches.');

async function deno(...args) {
  const env = {
    VK_DRIVER_FILES: lavapipe.manifest,
    LD_LIBRARY_PATH: join(lavapipe.loader, '..'),
    DENO_WEBGPU_BACKEND: 'vulkan',
    DENO_NO_UPDATE_CHECK: '1',
    DENO_DIR: join(scratch, 'deno'),
  };
  const flags = ['--no-config', '--unstable-webgpu', '--allow-read'];
  const { code, stdout, stderr } = await run('deno', ['run', ...flags, '.ci/naga-check.js', ...args], { env });
  assert.is(code, 0, `deno ended with ${code}:\n${stderr}`);
  return JSON.parse(stdout);
}

function errorsOf(shaders) {
  writeFileSync(join(scratch, 'shaders.json'), JSON.stringify(shaders));
  return deno(join(scratch, 'shaders.json'));
}

const features = new Set(await deno());
const hasFeatures = (needs) => needs.features.every((feature) => features.has(feature));

/** A backend that runs nothing, and hands each launch to `record`. GPUs and software drivers get different shaders. */
function recorder(record, software) {
  const take = async (launches) => launches.forEach(record);
  return {
    kind: 'wgsl',
    adapter: { vendor: '', architecture: '', description: '', software, subgroupSizes: [4, 128] },
    features,
    limits: { ...DEFAULT_LIMITS, minStorageBufferOffsetAlignment: 256, minUniformBufferOffsetAlignment: 256 },
    allocate: (byteLength) => ({ byteLength, disposed: false, dispose() {} }),
    write() {},
    prepare: take,
    run: take,
    dispose() {},
  };
}

/** `sources` maps a name to a function that launches shaders. The first shader of each also becomes a pipeline. */
async function assertAccepted(sources) {
  const shaders = new Map();
  for (const [name, launchOn] of sources) {
    let launched = 0;
    const record = ({ source, entry, constants }) => {
      const [key, pipeline] = [entry + source, launched++ === 0];
      if (!shaders.has(key)) shaders.set(key, { name, code: withExplicitZeros(source), entry, constants, pipeline });
    };
    for (const software of [false, true]) await launchOn(recorder(record, software));
    assert.ok(launched > 0, `${name} launched nothing`);
  }
  const list = [...shaders.values()];
  const errors = await errorsOf(list);
  assert.ok(list.length > 0 && errors.length === list.length);
  const refusals = new Map(errors.flatMap((error, index) => (error ? [[list[index].name, error]] : [])));
  assert.is(refusals.size, 0, [...refusals].map((refusal) => refusal.join(': ')).join('\n'));
  console.log(` ${list.length} shaders`);
}

/** The shaders of a kernel's own small cases, one case for each set of traits. */
function casesOf(kernel, options = { quick: true }) {
  const launchOn = async (backend) => {
    const subject = await openSubject(kernel, { openBackend: async () => backend });
    const small = subject
      .plan({ seed: 1, ...options })
      .cases.filter(({ m, n, k, traits }) => m * n * k < 2 ** 16 && !traits.run && !traits.limits);
    const keyOf = ({ m, n, k, traits }) => JSON.stringify([traits, [m, n, k].every((size) => size % 8 === 0)]);
    for (const testCase of new Map(small.toReversed().map((one) => [keyOf(one), one])).values()) {
      (await subject.prepare(jobFor(subject, testCase, { seed: 1 }))).dispose();
    }
  };
  return [kernel.name, launchOn];
}

test('naga refuses a wrong shader, and Deno offers f16', async () => {
  const [error] = await errorsOf([{ code: 'fn wrong() -> u32 { return 1.5; }' }]);
  assert.type(error, 'string');
  assert.ok(features.has('shader-f16'));
});

const shipped = SHIPPED.filter(hasFeatures);

test('the shipped kernels', () => assertAccepted(shipped.map((kernel) => casesOf(kernel))));

test('every op, conversion and layout', () =>
  assertAccepted(
    ['f32_32x32_register', 'i8_32x64_staged', 'f16_32x64_staged_native', 'q4_0_1x8_vector'].map((name) =>
      casesOf(kernelNamed(`wgsl_${name}`), { quick: false }),
    ),
  ));

test('variants that a search may pick', () => {
  const names = shipped.flatMap(({ name }, turn) => neighbours(name).filter((_, index) => index % 8 === turn % 8));
  const others = ['f32_16x32_staged_k8_double', 'f32_7x10_staged_k12', 'i8_1x32_vector', 'bf16_1x32_vector'];
  const kernels = [...names, ...others.map((name) => `wgsl_${name}`)].map(kernelNamed);
  return assertAccepted(kernels.map((kernel) => casesOf(kernel, { quick: true, suites: ['matmul'] })));
});

test('the examples, and the kernel that `new` writes', async () => {
  assert.is((await tilecheck(['new', 'mine', '--backend', 'wgsl', '--dir', scratch])).code, 0);
  const manifests = [join(ROOT, 'examples'), scratch]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((path) => path.endsWith('.kernel.json') && /wgsl|"dispatch"/.test(readFileSync(path, 'utf8')));
  assert.ok(manifests.length >= 6);
  await assertAccepted((await Promise.all(manifests.map(loadKernel))).map((kernel) => casesOf(kernel)));
});

test('the elementwise kernel and the probes of `bench`', () => {
  const prepare = (probes) => Promise.all(probes.map(({ plan }) => plan.prepare()));
  return assertAccepted([
    ['elementwise', (backend) => fill(Tensor.allocate(backend, Descriptor.packedRight('f32', [4])), 1)],
    ...['f32', 'f16', 'integer'].map((kind) => [kind, (backend) => prepare(wgslProbes(backend).arithmetic(kind))]),
    ['stream', (backend) => prepare(Object.values(wgslProbes(backend).memory(2 ** 16)).flat())],
  ]);
});

test.run();
