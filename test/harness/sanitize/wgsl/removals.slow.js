// `node test/harness/sanitize/wgsl/removals.slow.js all` tries every shipped kernel, which takes a few minutes.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SHIPPED } from '#src/wgsl/shipped.js';
import { tryRemovals } from './removals.js';

/** What a shader can do without, and the kernels in which it can. */
const NOT_NEEDED = [
  // These zero the steps past k in both A and B, and either would do. Their loads are clamped.
  [/^[ab]_(run|halves): p .*< (vec4\()?params\.k\)? → true at \d+ of return/, /written|matrix/],
  // This only spares the other turns the masking.
  [/^multiply: p \+ KR > /, /staged/],
  [/^main: min\(first \+ params\.slice_steps, params\.k\)/, /./],
  // The loop's own condition keeps these within k.
  [/^a_run: p < params\.k/, /_f32_1x/],
  [/^multiply: p \+ a_row.* < /, /_q[48]_0_32x64_staged/],
  [/^a_load: min\(p, params\.last_step\)/, /register|written|_1x/],
  [/^b_load: min\(p, params\.last_step\).* \+ min\(p, params\.last_step\) \/ 4u/, /register|_1x/],
  [/^a_load: min\(p \+ vec4/, /_q[48]_0_1x/],
  [/^[ab]_run: min\(p, params\.last_step\)/, /matrix/],
  // These only spare idle invocations loads that are in range.
  [/^multiply: local < \d+u/, /_i8_|q4_0_1x16_subgroup/],
  // A tile's first row and column lie within the matrix, and so does an aligned run that starts there.
  [/^a_load: min\(lane, view\.last_row\)/, /_1x/],
  [/^b_load: min\(lane, view\.last_row\).* \+ min\(lane, view\.last_row\) \/ 4u/, /_1x4_/],
  [/^multiply: min\(b_lane, /, /_q[48]_0_1x/],
  // With one row, the other invocations' rows lie past the tile anyway.
  [/^finish_run: local < \d+u → true at \d+ of let row/, /_1x/],
  // These clamp a number, not an index.
  [/^(to_f16|gelu|finite_tanh|decay): /, /./],
];

const ONE_OF_EACH_LOOP = /f32_(32x32|32x64_staged$|1x)/;

for (const kernel of SHIPPED.filter(({ name }) => process.argv.includes('all') || ONE_OF_EACH_LOOP.test(name))) {
  test(`${kernel.name} fails without any one barrier or guard that it needs`, async () => {
    const { tried, survivors } = await tryRemovals(kernel);
    const isNeeded = (removal) => !NOT_NEEDED.some(([which, where]) => which.test(removal) && where.test(kernel.name));
    assert.ok(tried.filter(isNeeded).length >= 8);
    console.log(`${kernel.name}: ${tried.length} removals, ${survivors.length} of them not reported`);
    assert.equal(survivors.filter(isNeeded), []);
  });
}

test.run();
