import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wgslMutants } from '#harness/audit/wgsl-mutants.js';
import { parse } from '#src/wgsl/language/parse.js';

const SOURCE = `var<workgroup> tile: array<u32, 4 + 4>;
fn unused(x: u32) -> u32 { return x + 1; }
@compute @workgroup_size(2 * 4) fn main(@builtin(local_invocation_id) id: vec3u) {
  if id.x >= 8 { return; }
  for (var p = 0u; p < 4; p++) {
    if p < 3 && id.y < 1 { tile[p] -=
      u32(dot4I8Packed(p - id.x, 1)); }
  }
  workgroupBarrier();
}`;

const mutants = wgslMutants(SOURCE);

test('plants each kind of fault', () => {
  const planted = mutants.map(({ kind, line, change }) => `${kind} ${line} ${change}`);
  const wanted = [
    'guard 4 id.x >= 8 → false',
    'guard 6 id.y < 1 → true',
    'barrier 9 dropped workgroupBarrier()',
    'barrier 9 workgroupBarrier() → storageBarrier()',
    'store 6 dropped tile[p] -= u32(dot4I8Packed(p - id.x, 1))',
    'offset 6 p → (p) + 1',
    'lane 6 y → x',
    'operator 6 -= → +=',
    'order 7 p - id.x → ((id.x) - (p))',
    'bound 5 < → <=',
    'signedness 7 dot4I8Packed(p - id.x, 1) → i32(dot4U8Packed(p - id.x,1))',
  ];
  assert.equal(
    wanted.filter((one) => !planted.includes(one)),
    [],
  );
});

test('leaves types, attributes and unused functions alone', () => {
  assert.equal(
    mutants.filter(({ line }) => line < 4),
    [],
  );
});

test('each mutant is distinct, parses and keeps its lines', () => {
  assert.is(new Set([SOURCE, ...mutants.map(({ source }) => source)]).size, mutants.length + 1);
  for (const { source } of mutants) {
    parse(source);
    assert.is(source.split('\n').length, SOURCE.split('\n').length);
  }
});

test.run();
