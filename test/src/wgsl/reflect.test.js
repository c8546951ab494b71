import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KernelError, UsageError } from '#src/errors.js';
import { withExplicitZeros } from '#src/wgsl/language/explicit-zeros.js';
import { reflect, reflectModule } from '#src/wgsl/language/reflect.js';
import { typeName } from '#src/wgsl/language/types.js';

const main = (body = '', size = '1') => `@compute @workgroup_size(${size}) fn main() { ${body} }`;
const storage = (name, binding, type = 'array<f32>') => `@group(0) @binding(${binding}) var<storage> ${name}: ${type};`;

function errorOf(source, options) {
  try {
    reflect(source, options);
  } catch (error) {
    return error;
  }
  return assert.unreachable('it should have been refused');
}

test('lays out structs, vectors, matrices and arrays as the specification does', () => {
  const { resources } = reflect(`enable f16;
    struct Inner { u: f32, v: f32, w: vec2f, @size(16) x: f32 }
    struct Outer { a: vec2f, b: vec3f, c: f32, d: f16, @align(16) e: Inner, f: mat3x3h, g: array<vec3u, 3>, tail: array<Inner> }
    ${storage('data', 3, 'Outer')} ${main('_ = data.c;')}`);
  const { members } = resources[0].type;
  assert.equal(
    members.map(({ offset }) => offset),
    [0, 16, 28, 32, 48, 80, 112, 160],
  );
  assert.equal(
    members.slice(5).map(({ type }) => [typeName(type), type.stride]),
    [
      ['mat3x3<f16>', 8],
      ['array<vec3<u32>, 3>', 16],
      ['array<Inner>', 32],
    ],
  );
});

test('lists only the resources that the entry point uses, minding shadows', () => {
  const { resources } = reflect(`${[...'abcde'].map((name, at) => storage(name, at)).join('\n')}
    fn helper(a: u32) -> f32 { let b = b[a]; return b; }
    fn unused() { _ = c[0]; }
    ${main('{ let d = 1; _ = d; } for (var e = 0; e < 1; e++) {} _ = helper(0) + d[0];')}`);
  assert.equal(
    resources.map(({ name, binding, line }) => [name, binding, line]),
    [
      ['b', 1, 2],
      ['d', 3, 4],
    ],
  );
});

test('follows arrayLength through pointers', () => {
  const { resources } = reflect(`struct Held { n: u32, list: array<f32> }
    ${storage('direct', 0)} ${storage('passed', 1, 'Held')} ${storage('plain', 2)}
    fn count(list: ptr<storage, array<f32>>) -> u32 { let again = list; return arrayLength(again); }
    ${main('let held = &passed; _ = plain[arrayLength(&direct) + count(&(*held).list)];')}`);
  assert.equal(
    resources.map(({ lengthUsed }) => lengthUsed),
    [true, true, false],
  );
});

test('evaluates constants and overrides for sizes, counting each variable in 16 bytes', () => {
  const source = `const SHAPE = vec2(1 << 2, 7 / 2); @id(4) override rows: u32; override cols = rows * SHAPE.y;
    var<workgroup> tile: array<f32, cols>; var<workgroup> flag: u32; var<workgroup> spare: array<f32, 999>;
    ${main('tile[flag] = 1;', 'rows, max(SHAPE[0], 2)')}`;
  const open = reflect(source);
  assert.equal([open.missingOverrides, open.workgroupSize, open.workgroupBytes], [['rows'], undefined, undefined]);
  for (const constants of [{ rows: 3 }, { 4: 3 }]) {
    const { missingOverrides, workgroupSize, workgroupBytes } = reflect(source, { constants });
    assert.equal([missingOverrides, workgroupSize, workgroupBytes], [[], [3, 4, 1], 48 + 16]);
  }
});

test('needs no knowledge of the functions that a shader calls', () => {
  const source = `enable f16, subgroups, chromium_experimental_subgroup_matrix; ${storage('a', 0)}
    ${main('let x = subgroupFuture<strange<f16, 8>, (1 > 2)>(&a, 1--2, (1<2), 3>=4);')}`;
  const { features, usesSubgroups, resources } = reflect(source);
  assert.equal(features, ['shader-f16', 'subgroups', 'chromium-experimental-subgroup-matrix']);
  assert.equal([usesSubgroups, resources.length], [true, 1]);
});

test('asks which of several entry points is meant', () => {
  const source = `${main()} ${main().replace('main', 'other')} @vertex fn corner() -> @builtin(position) vec4f { return vec4f(); }`;
  assert.equal(reflectModule(source).entryPoints, ['main', 'other']);
  assert.instance(errorOf(source), UsageError);
  assert.match(errorOf(source, { entry: 'mian' }).message, 'main, other');
});

test('a syntax error has its line and column', () => {
  const { kind, message, places } = errorOf(`\n${main('let x = 1\n  let y = 2;')}`);
  assert.equal([kind, message, places[0].line, places[0].column], ['compile', 'expected ";", found "let"', 3, 3]);
});

test('refuses wild depths and sizes', () => {
  const wild = [
    main(`_ = ${'('.repeat(1e5)}1${')'.repeat(1e5)};`),
    main(`_ = 1${'+1'.repeat(1e5)};`),
    main('{'.repeat(1e5)),
    `const a = b; const b = a; ${main('', 'a')}`,
    `const a = array<array<u32, 30000>, 30000>(); ${main('', 'a[0][0]')}`,
    `var<workgroup> a: array<array<u32, 1000000>, 1000000>; ${main('_ = a;')}`,
    `${Array.from({ length: 5000 }, (_, at) => `const c${at} = c${at + 1};`).join('')} ${main('', 'c0')}`,
  ];
  for (const source of wild) assert.is(errorOf(source).kind, 'compile');
});

test('a damaged shader is reflected or refused, and never crashes the reader', () => {
  const source = readFileSync(new URL('../../kernels/styles/packed_dot_overrides.wgsl', import.meta.url), 'utf8');
  const words = source.split(/\b/);
  const edit = fc.tuple(fc.nat(words.length - 1), fc.constantFrom('', 'constructor', '__proto__', ...new Set(words)));
  const survives = (edits) => {
    try {
      return Boolean(reflect(edits.reduce((all, [at, word]) => all.with(at, word), words).join('')));
    } catch (error) {
      return error instanceof KernelError || error instanceof UsageError;
    }
  };
  fc.assert(fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), survives), { seed: 1, numRuns: 500 });
});

test('a variable in a loop is given its zero, on its own line', () => {
  const written = main(
    'var a: f32; for (var once: i32; ; ) { for (var b: u32; b < 2; b++) { var c = 1; if true { var d: array<vec2f,\n2>; } } }',
  );
  const wanted = written.replace('u32;', 'u32 = u32();').replace('2>;', '2> = array<vec2f, 2>();');
  assert.is(withExplicitZeros(written), wanted);
  assert.is(withExplicitZeros('fn broken('), 'fn broken(');
});

test.run();
