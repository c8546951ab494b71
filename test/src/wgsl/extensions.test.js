import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { undeclaredExtensions } from '#src/wgsl/language/extensions.js';
import { parse } from '#src/wgsl/language/parse.js';

const extensionsOf = (source) => undeclaredExtensions(parse(source)).map(({ extension }) => extension);
const uniform = (type) => `@group(0) @binding(0) var<uniform> u: ${type};`;
const TAKES_POINTER = 'fn g(p: ptr<function, f32>) { *p = 1; }';

const NEEDED = {
  packed_4x8_integer_dot_product: ['fn f() { _ = dot4U8Packed(1u, 2u); }', 'const bytes = unpack4xI8(1u);'],
  unrestricted_pointer_parameters: [
    'fn f(p: ptr<workgroup, f32>) {}',
    'alias P = ptr<storage, f32>; fn f(p: P) {}',
    `${TAKES_POINTER} fn f() { var a: array<f32, 2>; g(&a[1]); }`,
    `${TAKES_POINTER} fn f() { var a: array<f32, 2>; let p = &(a[1]); g(p); }`,
  ],
  pointer_composite_access: [
    'fn f(p: ptr<function, vec2f>) { p.x = 1; }',
    'fn f() { var a: array<f32, 2>; let p = &a; let q = p; _ = q[0]; }',
  ],
  uniform_buffer_standard_layout: [
    uniform('array<vec2u, 3>'),
    `struct In { x: u32 } struct S { a: u32, b: In } ${uniform('S')}`,
    `struct In { x: u32 } struct S { a: In, b: u32 } ${uniform('S')}`,
  ],
  subgroup_id: ['fn f(@builtin(subgroup_id) id: u32) {}', 'struct In { @builtin(num_subgroups) count: u32 }'],
  linear_indexing: ['fn f(@builtin(workgroup_index) id: u32) {}'],
  swizzle_assignment: ['fn f() { var v: vec4f; v.xy = vec2(1); }'],
  readonly_and_readwrite_storage_textures: ['@group(0) @binding(0) var t: texture_storage_2d<r32float, read_write>;'],
  immediate_address_space: ['var<immediate> size: u32;'],
};

for (const [extension, sources] of Object.entries(NEEDED)) {
  test(`${extension} is found, unless a directive requires it`, () => {
    for (const source of sources) {
      assert.equal(extensionsOf(source), [extension], source);
      assert.equal(extensionsOf(`requires ${extension}; ${source}`), [], source);
    }
  });
}

test('what only looks like an extension needs none', () => {
  for (const source of [
    'fn unpack4xI8(x: u32) -> u32 { return x; } fn f() { _ = unpack4xI8(1u); }',
    `${TAKES_POINTER} fn f() { var x: f32; let p = &x; g(&x); g(p); g(&*p); }`,
    'var<workgroup> n: array<atomic<u32>, 2>; fn f() { atomicAdd(&n[1], 1u); }',
    'fn f(p: ptr<function, vec2f>) { (*p).x = 1; let v = *p; _ = v.x; { let p = v; _ = p.y; } }',
    `struct In { x: u32 } struct S { a: In, @align(16) b: u32, c: array<vec3u, 2>, d: mat2x2f } ${uniform('S')}`,
    'struct S { xy: vec2f, buffer: u32 } fn f(subgroup_id: u32, buffer: u32) { var s: S; s.xy = vec2(1); s.buffer = buffer; }',
  ])
    assert.equal(extensionsOf(source), [], source);
});

test.run();
