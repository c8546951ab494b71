import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compileAssemblyScript } from '#src/node/assemblyscript.js';
import { digestOf, readCache, writeCache } from '#src/node/cache.js';
import { rejection } from '../../support/assertions.js';
import { scratchFolder } from '../../support/folders.js';

function folderWith(files) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

const answerOf = ({ module }) => new WebAssembly.Instance(new WebAssembly.Module(module)).exports.answer();

test.before.each(() => {
  process.env.TILECHECK_CACHE = scratchFolder();
});

test('a damaged entry is a miss, and a folder that cannot be made is no error', () => {
  const key = digestOf('ab', 'c');
  assert.is.not(key, digestOf('a', 'bc'));
  writeCache('area', key, { text: 'kept' });
  assert.equal(readCache('area', key), { text: 'kept' });
  const path = join(process.env.TILECHECK_CACHE, 'area', key);
  writeFileSync(path, readFileSync(path, 'latin1').replace('kept', 'lost'), 'latin1');
  assert.is(readCache('area', key), undefined);

  process.env.TILECHECK_CACHE = join(path, 'below-a-file');
  writeCache('area', key, 1);
  assert.is(readCache('area', key), undefined);
});

test('a compile is reused until a file that it imports changes or goes', async () => {
  const folder = folderWith({
    'main.ts': 'import { VALUE } from "./value";\nexport function answer(): i32 { return VALUE; }',
    'value.ts': 'export const VALUE = 1;',
  });
  const compile = () => compileAssemblyScript(join(folder, 'main.ts'));
  const first = await compile();
  assert.is(answerOf(first), 1);
  assert.equal(first.files, [join(folder, 'main.ts'), join(folder, 'value.ts')]);
  assert.ok(JSON.parse(first.sourceMap).sources.includes('main.ts'));

  const area = join(process.env.TILECHECK_CACHE, 'assemblyscript');
  const entry = () => statSync(join(area, readdirSync(area)[0])).ino;
  const written = entry();
  assert.equal(await compile(), first);
  assert.is(entry(), written);

  writeFileSync(join(folder, 'value.ts'), 'export const VALUE = 2;');
  assert.is(answerOf(await compile()), 2);
  rmSync(join(folder, 'value.ts'));
  assert.match((await rejection(compile())).message, /main\.ts:1:\d+: File 'value\.ts' not found/);
});

test('an error has its file, line and column', async () => {
  const file = join(folderWith({ 'main.ts': 'export function f(): void {\n  nowhere();\n}' }), 'main.ts');
  const { kind, message, places } = await rejection(compileAssemblyScript(file));
  assert.equal([kind, message], ['compile', `${file}:2:3: Cannot find name 'nowhere'.`]);
  assert.equal([places[0].file, places[0].line, places[0].column], [file, 2, 3]);
});

test('an asconfig.json beside the source is not read', async () => {
  const folder = folderWith({
    'main.ts': 'export function answer(): i32 { return 7; }',
    'asconfig.json': '{ "options": { "transform": ["./absent.js"] } }',
  });
  assert.is(answerOf(await compileAssemblyScript(join(folder, 'main.ts'))), 7);
});

test('a source that crashes the compiler is a compile error, and the next still compiles', async () => {
  const compile = (value) =>
    compileAssemblyScript('main.ts', { sources: { 'main.ts': `export function answer(): i32 { return ${value}; }` } });
  const error = await rejection(compile(`${'('.repeat(50_000)}1${')'.repeat(50_000)}`));
  assert.equal([error.name, error.kind], ['KernelError', 'compile']);
  assert.is(answerOf(await compile(3)), 3);
});

test.run();
