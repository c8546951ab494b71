// The counts of prebuilt modules, whose instructions are known exactly.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { profileKernel } from '#harness/profile/profile-kernel.js';
import { tilecheck } from '../../support/cli.js';
import { folderWith } from '../../support/kernels.js';
import { assertCounts, profileOf } from '../../support/profiles.js';
import { wat } from '../../support/wat.js';

/** One cell. A turn takes one step of k, in a function of its own. */
function dot({ step = 1, result = '(local.get $sum)' } = {}) {
  const module = wat(`(module (memory (export "memory") 1 65536)
    (func $term (param $a i32) (param $b i32) (result f32) (f32.mul (f32.load (local.get $a)) (f32.load (local.get $b))))
    (func $dot (export "dot") (param $k i32) (param $a i32) (param $b i32) (param $c i32) (local $sum f32) (local $p i32)
      (loop $turn
        (if (i32.ge_u (local.get $p) (local.get $k)) (then (unreachable)))
        (local.set $sum (f32.add (local.get $sum) (call $term
          (i32.add (local.get $a) (i32.shl (local.get $p) (i32.const 2)))
          (i32.add (local.get $b) (i32.shl (local.get $p) (i32.const 2))))))
        (br_if $turn (i32.lt_u (local.tee $p (i32.add (local.get $p) (i32.const ${step}))) (local.get $k))))
      (f32.store (local.get $c) ${result})))`);
  const manifest = { source: 'dot.wasm', shape: { m: 1, n: 1 }, args: ['k', 'a', 'b', 'c'] };
  return folderWith({ 'dot.wasm': module, 'dot.kernel.json': JSON.stringify(manifest) });
}

test('a loop is counted with the function that it calls, and without the store after it', async () => {
  const profile = await profileOf(dot());
  const nothing = { vectorArithmetic: 0, stores: 0, shuffles: 0, liveVectors: 0 };
  assertCounts(profile, {
    ...nothing,
    scalarArithmetic: 9,
    loads: 2,
    calls: 1,
    boundsChecks: 1,
    multiplyAddsPerTurn: 1,
  });
  const [{ name, place, where }] = profile.advice;
  assert.equal([name, place.line], ['scalar-arithmetic', undefined]);
  assert.match(where, /^term at byte 0x/);
});

test('a loop that never ends gets a reason', async () => {
  assert.match((await profileOf(dot({ step: 0 }))).reason, 'does not end');
});

test('a host kernel gets a reason', async () => {
  assert.match((await profileKernel({ name: 'engine', abi: 'host', backend: 'wgsl' }, {})).reason, 'host kernel');
});

test('the command gives a wrong kernel an entry with no advice, and a right one its counts', async () => {
  const kernels = [dot({ result: '(f32.const 1)' }), 'wasm_f32_4x8'];
  const flags = ['--explain', '--json', '--no-baseline', '--shape', '8x8x256', '--time', '0.01'];
  const { code, stdout } = await tilecheck(['bench', ...kernels, ...flags]);
  assert.is(code, 1);
  const [wrong, right] = JSON.parse(stdout).profiles;
  assert.equal([wrong.kernel, wrong.counts, wrong.advice], ['dot', {}, []]);
  assert.match(wrong.reason, 'must be right');
  assertCounts(right, { loads: 6 / 32 });
});

test.run();
