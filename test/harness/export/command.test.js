import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseEpilogue } from '#harness/export/epilogue.js';
import { refuses } from '../../support/assertions.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { exportTo } from './exported.js';

const KERNEL = 'wasm_f32_4x4';
const OWN_FILES = ['js', 'wasm', 'd.ts', 'kernel.json'].map((ending) => `${KERNEL}.${ending}`);

const contentsOf = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { withFileTypes: true }).map((entry) => [
      entry.name,
      entry.isFile() && readFileSync(join(dir, entry.name), 'latin1'),
    ]),
  );

test('operands get their usual names, unless they are given', () => {
  const ops = [
    'col-add',
    'col-add',
    'row-mul=bias',
    'scalar-min=-1e2',
    'add-unicast',
    'q-scale=7',
    'shift-right=2:odd',
  ];
  assert.equal(parseEpilogue(ops, 'i32'), [
    { op: 'col-add', operand: 'bias2' },
    { op: 'col-add', operand: 'bias3' },
    { op: 'row-mul', operand: 'bias' },
    { op: 'scalar-min', operand: -100 },
    { op: 'add-unicast', operand: 'd' },
    { op: 'q-scale', operand: [7, 'shift'], policy: 'even' },
    { op: 'shift-right', operand: 2, policy: 'odd' },
  ]);
});

test('a refusal names its cause, and makes no folder', async () => {
  const sources = scratchFolder();
  const manifest = (name, keys) => {
    writeFileSync(join(sources, `${name}.kernel.json`), JSON.stringify(keys));
    return join(sources, `${name}.kernel.json`);
  };
  const dir = join(scratchFolder(), 'new', 'out');
  for (const [kernel, options, message] of [
    [manifest('direct', { source: 'x.wasm', args: ['a', 'b', 'c'] }), {}, /direct is a direct kernel/],
    [manifest('host', { abi: 'host', source: 'x.js' }), {}, /host is a host kernel/],
    ['wasm_f32_*', {}, /export takes one/],
    ['wgsl_f16_128x128_matrix_k32_roomy', {}, /keeps within WebGPU's default limits/],
    ['wasm_f23', {}, /No shipped kernel/],
    [KERNEL, { epilogue: ['rleu'] }, /no op "rleu". Did you mean "relu"/],
    [KERNEL, { epilogue: ['constructor'] }, /no op "constructor"/],
    [KERNEL, { epilogue: ['store'] }, /Leave out store/],
    [KERNEL, { epilogue: ['q-scale'] }, /needs integer sums/],
    [KERNEL, { epilogue: ['relu=1'] }, /relu takes no value/],
    [KERNEL, { epilogue: ['col-add=1e999'] }, /neither a finite number nor a name/],
    [KERNEL, { epilogue: ['col-add=gpu'] }, /"gpu" is taken/],
    [KERNEL, { epilogue: ['col-add=x', 'row-add=x'] }, /--epilogue row-add=x: .*another extent/],
    ['wasm_i8_4x8', { epilogue: ['shift-left=40'] }, /from 0 to 31/],
    [KERNEL, { output: 'i8' }, /stored as f32, f16, bf16/],
    [KERNEL, { name: '../up' }, /--name takes/],
    [KERNEL, { dir: '' }, /--dir needs/],
    [KERNEL, { dir: join(sources, 'host.kernel.json', 'out') }, /is a file/],
  ]) {
    await refuses(exportTo(dir, kernel, options), message);
    assert.not(existsSync(join(dir, '..')));
  }
});

test('an export replaces its own files, whatever their line endings', async () => {
  const dir = scratchFolder();
  await exportTo(dir, KERNEL);
  const first = contentsOf(dir);
  for (const file of OWN_FILES.filter((name) => !name.endsWith('.wasm')))
    writeFileSync(join(dir, file), first[file].replaceAll('\n', '\r\n'), 'latin1');
  await exportTo(dir, KERNEL, { epilogue: ['col-add'] });
  assert.match(contentsOf(dir)[`${KERNEL}.d.ts`], 'bias');
  await exportTo(dir, KERNEL);
  assert.equal(contentsOf(dir), first);
});

for (const file of OWN_FILES) {
  test(`an edited or foreign ${file} stops the whole export`, async () => {
    const [edited, foreign] = [scratchFolder(), scratchFolder()];
    await exportTo(edited, KERNEL);
    for (const dir of [edited, foreign]) {
      appendFileSync(join(dir, file), '// mine\n');
      const before = contentsOf(dir);
      const cause = dir === edited ? 'has been edited' : 'exists, and is not from an export';
      await refuses(exportTo(dir, KERNEL, { epilogue: ['col-add'] }), `${join(dir, file)} ${cause}`);
      assert.equal(contentsOf(dir), before);
    }
  });
}

test('a link or a folder in the way is left alone', async () => {
  const dir = scratchFolder();
  symlinkSync(join(dir, 'nowhere'), join(dir, `${KERNEL}.js`));
  mkdirSync(join(dir, `${KERNEL}.wasm`));
  await refuses(exportTo(dir, KERNEL), /\.wasm exists.*\.js exists/);
  assert.is(readdirSync(dir).length, 2);
});

test('a package.json is added only where it affects no other code', async () => {
  const dir = scratchFolder();
  writeFileSync(join(dir, 'mine.js'), 'module.exports = 1;');
  const warnings = [];
  await exportTo(dir, KERNEL, {}, (message) => warnings.push(message));
  assert.not(existsSync(join(dir, 'package.json')));
  assert.match(warnings.join(), 'lacks "type": "module"');
});

test('the command prints its files, and exits 2 on a refusal', async () => {
  const cwd = scratchFolder();
  const args = ['export', 'wgsl_f16_32x64_staged_native', '--dir', 'out', '--name', 'layer', '--epilogue'];
  const refused = await tilecheck([...args, 'col-add,nothing'], { cwd });
  assert.equal([refused.code, readdirSync(cwd)], [2, []]);
  const { code, stdout } = await tilecheck([...args, 'col-add,gelu'], { cwd });
  assert.is(code, 0);
  for (const text of ['layer.wgsl', '`features`: shader-f16', 'tilecheck test']) assert.match(stdout, text);
  assert.match(readFileSync(join(cwd, 'out/layer.wgsl'), 'utf8'), '// matmul, col-add, gelu, store');
});

test.run();
