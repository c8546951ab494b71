// Which branches of a module are recorded, and what is read from its comparisons.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Ledger } from '#harness/coverage/ledger.js';
import { WasmBranches } from '#harness/sanitize/wasm/branches.js';
import { COLLECT } from '#harness/sanitize/wasm/recording-code.js';
import { readWasm } from '#src/wasm/binary/module.js';
import { wat } from '../../../support/wat.js';

const CASE = { suite: '', m: 1, n: 1, k: 1, traits: {} };
const MARK = '(global.set $mark (i32.add (global.get $mark) (i32.const 7)))';

/** Gives a call of `body`, which says how many branches are then unreached, and what its comparisons read. */
function recorded(body, more = '') {
  const bytes = wat(`(module (memory (export "memory") 1) (global $mark (mut i32) (i32.const 0))
    (global $fixed i32 (i32.const 0)) ${more}
    (func $f (export "f") (param $x i32) (param $y f32) (result i32) ${body} (global.get $mark)))`);
  const branches = new WasmBranches(readWasm(bytes));
  const [plain, exports] = [bytes, branches.module].map(
    (module) => new WebAssembly.Instance(new WebAssembly.Module(module)).exports,
  );
  const ledger = new Ledger();
  return (...args) => {
    assert.is(exports.f(...args), plain.f(...args));
    exports[COLLECT](0);
    branches.tell(ledger, new Uint8Array(exports.memory.buffer));
    const readings = [...ledger.close(CASE).readings.values()].map(({ left, right }) => [left, right]);
    return { unreached: ledger.lists().unreached, readings, targets: ledger.targets.size };
  };
}

test('an if is unreached until its comparison turns, and names its function and offset', () => {
  const call = recorded(`(if (i32.eq (local.get $x) (i32.const 777)) (then ${MARK}))`);
  const { unreached, readings } = call(5, 0);
  assert.equal([unreached.length, readings], [1, [[5, 777]]]);
  assert.match(unreached[0].what, /^f at byte 0x[\da-f]+ of the module$/);
  const after = call(777, 0);
  assert.equal([after.unreached, after.targets], [[], 0]);
});

test('a loop keeps the operands that came nearest', () => {
  const call = recorded(`(loop $again
    (if (f32.gt (f32.convert_i32_s (local.get $x)) (local.get $y)) (then ${MARK}))
    (br_if $again (local.tee $x (i32.sub (local.get $x) (i32.const 1)))))`);
  assert.equal(call(9, 20.5).readings[0], [9, 20.5]);
});

test('a br_if and each target of a br_table are branches', () => {
  const skip = recorded(`(block $out (br_if $out (i32.rem_u (local.get $x) (i32.const 97))) ${MARK})`);
  assert.equal([skip(100, 0).readings, skip(1, 0).unreached.length, skip(194, 0).unreached.length], [[[3, 0]], 1, 0]);
  const table = recorded(`(block $out (block $one (block $zero (br_table $zero $one $out (local.get $x)))
    ${MARK} (br $out)) ${MARK})`);
  assert.equal(
    [5, 1, 0].map((x) => table(x, 0).unreached.length),
    [2, 1, 0],
  );
});

test('traps, constants, libraries and code that is never called are left aside', () => {
  const rare = `(if (i32.eq (local.get $x) (i32.const 777)) (then ${MARK}))`;
  const call = recorded(
    `(if (i32.lt_s (local.get $x) (i32.const 0)) (then ${MARK} (unreachable)))
     (if (i32.gt_s (local.get $x) (i32.const 99)) (then (call $panic)))
     (if (global.get $fixed) (then ${MARK}))
     (call $memcpy (local.get $x))`,
    `(func $panic (unreachable)) (func $memcpy (param $x i32) ${rare}) (func (export "g") (param $x i32) ${rare})`,
  );
  assert.equal(call(5, 0), { unreached: [], readings: [], targets: 0 });
});

test.run();
