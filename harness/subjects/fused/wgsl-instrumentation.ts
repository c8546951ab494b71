// Fused WGSL kernels under the sanitizer, and under limits so tight that small cases are split.

import type { WgslBackend } from '../../../src/backend.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { blockLengthOf } from '../../../src/tensor/element-type.js';
import { placeAt } from '../../../src/text/code-frame.js';
import type { FusedWgslKernel } from '../../../src/wgsl/kernel.js';
import { type Level, product } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { choiceOf } from '../../model/case.js';
import { driverRunsOf, underEveryDriver } from '../../sanitize/wgsl/every-driver.js';
import { extensionWarnings } from '../../sanitize/wgsl/extension-warnings.js';
import { glancing } from '../glancing.js';
import type { Instrumentation } from './instrumentation.js';
import { sampledLevels, underSampler } from './sampled.js';
import { sanitizedLevels, tellingBranches, underSanitizer } from './sanitized.js';
import { layoutFactors } from './suites.js';
import { withTightLimits } from './tight-limits.js';
import { depthOf } from './written-depth.js';

/** Each shape has operands too large for a tight binding. The last has more row and column operands than bindings. */
function tightLevels({ kernel, sizer, quick }: CaseSpace): Level[] {
  if (quick) return [];
  const squares = product([{ m: 35, n: 33, k: 9 }], ...layoutFactors(kernel, 'b'));
  const vectors = { m: 3, n: 131, k: 9, ops: 'matmul+row-add+col-mul+add-outer+col-sub+store' };
  return product([{ m: 1, n: 3, k: 2051 }, ...squares, vectors], [{ limits: 'tight' }]).map((level) => sizer.at(level));
}

export function wgslInstrumentation(kernel: KernelInfo, plain: WgslBackend): Instrumentation {
  const { written } = kernel as FusedWgslKernel;
  let measured: ReturnType<typeof depthOf> | undefined;
  const depth = () => {
    measured ??= depthOf(kernel as FusedWgslKernel, 2 * kernel.tile.kr + 1);
    return measured;
  };
  const why = 'Races were not looked for with three turns of every loop: the least k for that is too large.';
  return {
    traits: ['run', 'subgroup', 'shader', 'limits'],
    suite: (space) => [...sanitizedLevels(space, depth().k), ...tightLevels(space), ...sampledLevels(space, depth().k)],
    notChecked: () => (depth().isAffordable ? [] : [{ name: 'wgsl-sanitizer', why }]),
    warnings: written && extensionWarnings(written.text, (offset) => placeAt(written.file, written.text, offset)),
    trialOf(job, prepare) {
      const { testCase } = job;
      const device =
        choiceOf(testCase, 'limits', ['default', 'tight']) === 'tight'
          ? withTightLimits(plain, blockLengthOf(kernel.types.b))
          : plain;
      const run = choiceOf(testCase, 'run', ['plain', 'sanitized', 'sampled']);
      if (run === 'sampled') return prepare(underSampler(kernel, device));
      if (run === 'plain')
        return prepare({ backend: written ? glancing(device, job, tellingBranches(kernel, job)) : device });
      return underEveryDriver(
        testCase,
        (driver) => prepare(underSanitizer(kernel, device, job, driver)),
        ({ file }) => file === written?.file,
      );
    },
    slowdown: (testCase) => (testCase.traits.run ? 100 * driverRunsOf(testCase) : testCase.traits.limits ? 100 : 20),
  };
}
