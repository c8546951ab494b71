// Fused WGSL kernels under the sanitizer, and under limits so tight that small cases are split.

import type { WgslBackend } from '../../../src/backend.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { type Level, product } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { choiceOf } from '../../model/case.js';
import type { Instrumentation } from './instrumentation.js';
import { sanitizedLevels, underSanitizer } from './sanitized.js';
import { layoutFactors } from './suites.js';
import { withTightLimits } from './tight-limits.js';

/** Each shape has operands too large for a tight binding. The last has more row and column operands than bindings. */
function tightLevels({ kernel, sizer, quick }: CaseSpace): Level[] {
  if (quick) return [];
  const squares = product([{ m: 35, n: 33, k: 9 }], ...layoutFactors(kernel, 'b'));
  const vectors = { m: 3, n: 131, k: 9, ops: 'matmul+row-add+col-mul+add-outer+col-sub+store' };
  return product([{ m: 1, n: 3, k: 2051 }, ...squares, vectors], [{ limits: 'tight' }]).map((level) => sizer.at(level));
}

export function wgslInstrumentation(kernel: KernelInfo, plain: WgslBackend): Instrumentation {
  return {
    traits: ['run', 'subgroup', 'shader', 'limits'],
    suite: (space) => [...sanitizedLevels(space), ...tightLevels(space)],
    forCase(testCase) {
      const device = choiceOf(testCase, 'limits', ['default', 'tight']) === 'tight' ? withTightLimits(plain) : plain;
      if (choiceOf(testCase, 'run', ['plain', 'sanitized']) === 'plain') return { backend: device };
      return underSanitizer(kernel, device, testCase);
    },
    slowdown: ({ traits }) => (traits.run || traits.limits ? 100 : 20),
  };
}
