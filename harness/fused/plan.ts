// Puts a fused kernel's suites together.

import type { Backend } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { createRandom } from '../../src/tensor/random.js';
import type { Case } from '../cases/case.js';
import { checkTileWork } from '../cases/sizes.js';
import type { CasePlan, PlanOptions } from '../check/subject.js';
import { modelShapes } from '../files/shapes.js';
import { FUSED_SUITES, type Level, type SuiteContext } from './suites.js';

/** Each op list costs WGSL a pipeline, so a quick run leaves out the suites with many. */
const QUICK_WGSL_SUITES = ['matmul', 'chains', 'memory'];

/** A bound can hide a dropped step, and a clamp anything, so every shape also runs plain and exact. */
function withPlainTwins(cases: Case[]): Case[] {
  const twins = cases.filter(({ suite }) => suite === 'matmul').map((one) => ({ ...one, traits: { data: 'exact' } }));
  return [...twins, ...cases];
}

export function planFused(
  kernel: KernelInfo,
  backend: Backend,
  options: PlanOptions,
  checks: (context: SuiteContext) => Level[],
): CasePlan {
  const { seed, quick, suites, shapes } = options;
  const askedForModels = suites?.includes('models') || shapes !== undefined;
  const whole = askedForModels && !quick && !(backend.kind === 'wgsl' && backend.adapter.software);
  const all = { ...FUSED_SUITES, memory: checks };
  const skipped = (name: string) =>
    quick && (name === 'models' ? !shapes : kernel.backend === 'wgsl' && !QUICK_WGSL_SUITES.includes(name));
  const chosen = Object.entries(all).filter(([name]) => (suites ? suites.includes(name) : !skipped(name)));
  const { mr, nr, kr } = kernel.tile;
  if (chosen.some(([name]) => name !== 'models')) checkTileWork(kernel.name, [mr, nr, kr]);
  const cases = chosen.flatMap(([suite, levels]) => {
    const context = {
      kernel,
      quick,
      random: createRandom(seed, suite),
      models: { shapes: shapes ?? modelShapes(), whole },
    };
    const own = levels(context).map(({ m = 1, n = 1, k = 0, traits }) => ({
      suite,
      m,
      n,
      k,
      traits: { data: 'exact', ...traits },
    }));
    return withPlainTwins(own);
  });
  const ranModels = chosen.some(([name]) => name === 'models');
  return { cases, notChecked: [], notes: ranModels && !whole ? ['model shapes ran with fewer tiles'] : [] };
}
