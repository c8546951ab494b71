// Turns a direct kernel's suites into cases, within what its manifest admits and what a run can afford.

import type { Shape } from '../../../src/kernel/info.js';
import { nearestSize } from '../../../src/kernel/sizes.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { createRandom } from '../../../src/tensor/random.js';
import { numberFactors, withPhases } from '../../cases/data/traits.js';
import { type Level, type TraitTable, traitFactors } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { withFewerTiles } from '../../cases/sizes.js';
import { modelShapes } from '../../files/shapes.js';
import { type Case, caseId } from '../../model/case.js';
import type { CasePlan, PlanOptions } from '../../model/subject.js';
import { orElse } from '../../or-else.js';
import { valueLevels } from '../../sanitize/wgsl/value-cases.js';
import { choosesShapes } from '../shared-checks/index.js';
import { searchSpaceOf } from '../shared-checks/search-space.js';
import { checkAdmittedTile, MOST_SANITIZED_WORK, secondsOf, usualWork, withinBudget, workOf } from './budget.js';
import { type Row, withFewBuilds } from './few-builds.js';
import { withLikelyTile } from './likely-tile.js';
import { type Sanitizing, sanitizedSuite } from './sanitized-suite.js';
import { DIRECT_SUITES, type DirectSpace } from './suites.js';
import { admitsSizes, alignmentTraits, distanceKeys, formulaOf, varyTraits } from './traits.js';

export interface PlanFeatures {
  traits: TraitTable;
  /** The names that the source or its constants depend on. Each value that they take costs a compilation. */
  baked: readonly string[];
  /** For a WGSL kernel. */
  sanitizing?: Sanitizing;
  /** It runs on a real GPU, where even a large product takes no time. */
  fast?: boolean;
  canRun?(testCase: Case): boolean;
  /** Those that a shader launches. With few of them, even a GPU is slow. */
  invocationsOf?(testCase: Case): number;
}

/** The most rows in one crossing of sizes, and the multiplications that a model shape is cut down to. */
const BUDGETS = { wasm: { rows: 1500, model: 2 ** 17 }, wgsl: { rows: 200, model: 2 ** 18 } };

/** One invocation's step of k on a GPU, which waits for its loads. */
const SERIAL_STEP_SECONDS = 5e-8;

function modelCases(spec: DirectSpec, features: PlanFeatures, options: PlanOptions, plan: CasePlan): Case[] {
  const sizer = new Sizer(spec);
  const batch = spec.shape.batch.min;
  const listed = options.shapes ?? modelShapes();
  const admitted = listed.filter((shape) => admitsSizes(spec, { ...shape, batch }));
  if (admitted.length < listed.length) {
    const what = `${listed.length - admitted.length} of ${listed.length} ${options.shapes ? 'listed' : 'model'} shapes`;
    plan.notes.push(`the manifest's "shape" does not admit ${what}`);
  }
  const caseOf = ({ m, n, k }: Shape) => sizer.caseOf('models', { m, n, k });
  if (options.suites?.includes('models')) return admitted.map(caseOf);
  const reduced = (shape: Shape) => {
    const fewer = withFewerTiles(shape, spec.tile, BUDGETS[spec.backend].model * (options.shapes ? 64 : 1));
    return { m: nearestSize(spec.shape.m, fewer.m), n: nearestSize(spec.shape.n, fewer.n), k: shape.k };
  };
  const every = options.shapes ? 1 : features.baked.length > 0 ? admitted.length : options.quick ? 4 : 1;
  const chosen = admitted.filter((_, index) => index % every === 0);
  if (chosen.length < admitted.length) plan.notes.push(`${chosen.length} of ${admitted.length} model shapes ran`);
  if (chosen.some((shape) => caseId(caseOf(shape)) !== caseId(caseOf(reduced(shape))))) {
    plan.notes.push('model shapes ran with fewer tiles');
  }
  return chosen.map((shape) => caseOf(reduced(shape)));
}

function rowsOf(
  spec: DirectSpec,
  features: PlanFeatures,
  options: PlanOptions,
  plan: CasePlan,
): { rows: Row[]; deep: Level[] } {
  const { traits, baked, sanitizing, fast = false, canRun = () => true } = features;
  const { seed, quick, suites } = options;
  if (suites?.every((suite) => suite === 'models')) return { rows: [], deep: [] };
  checkAdmittedTile(spec);
  const sizer = new Sizer(spec);
  const layoutKeys = [...distanceKeys(spec), ...Object.keys({ ...varyTraits(spec), ...alignmentTraits(spec) }), 'bind'];
  const formula = formulaOf(spec);
  // Fields leave so little room for exact sums that a deep case may run in hundreds of phases.
  const runsOf = (one: Case) => (spec.storage ? withPhases(formula, one).length : 1);
  const serialSeconds = (one: Case) =>
    fast
      ? (SERIAL_STEP_SECONDS * workOf(spec, one)) /
        Math.max(1, orElse(() => features.invocationsOf?.(one), 0) ?? Infinity)
      : 0;
  const space: DirectSpace = {
    kernel: spec,
    sizer,
    traits,
    layouts: traitFactors(traits, layoutKeys, ['huge', 'vast']),
    formula,
    costs: {
      secondsOf: (one) => runsOf(one) * (secondsOf(spec, one, fast, baked.length > 0, formula) + serialSeconds(one)),
      // A value such as the size of the scratch may pass its own limit at a shape that only a search tries.
      canRun: (one) => orElse(() => canRun(one), false),
      onGpu: fast,
      note: (text) => (suites?.includes('large') ?? true) && plan.notes.push(text),
    },
    numbers: numberFactors(formula, { nan: spec.contract.nan === 'propagate' }),
    quick,
    random: createRandom(seed, 'sanitized'),
    rows: BUDGETS[spec.backend].rows / (quick ? 8 : 1),
  };
  plan.space = searchSpaceOf(space, distanceKeys(spec));
  const rows = Object.entries(DIRECT_SUITES).flatMap(([suite, levelsOf]) =>
    levelsOf({ ...space, random: createRandom(seed, suite) }).map((level) => ({ suite, level })),
  );
  const all = rows.filter(({ suite }) => !choosesShapes(suite));
  const large = rows.filter(({ suite }) => suite === 'large').map(({ level }) => level);
  const sanitized =
    sanitizing && (suites?.includes('sanitized') ?? true)
      ? sanitizedSuite(space, sanitizing, large, baked.length > 0)
      : undefined;
  const { required = [], further = [], deep = [], notChecked = [] } = sanitized ?? {};
  plan.notChecked.push(...notChecked);
  const values = traits.run ? valueLevels(space) : { levels: [], leftOut: 0 };
  if (values.leftOut > 0) plan.notes.push(`${values.leftOut} kinds of data were too costly for the interpreter`);
  const [simplest, ...rest] = baked.length > 0 ? withFewBuilds(spec, baked, quick, all) : all;
  // The driver's compiler speaks first, then the sanitizer, whose findings have a line. It needs no pipeline, so its
  // cases keep their shapes.
  const ordered = [
    simplest,
    ...[...required, ...values.levels, ...further].map((level) => ({ suite: 'sanitized', level })),
    ...rest,
    ...rows.filter(({ suite }) => choosesShapes(suite)),
  ];
  return { rows: ordered, deep };
}

export function planCases(stated: DirectSpec, features: PlanFeatures, options: PlanOptions): CasePlan {
  const spec = withLikelyTile(stated);
  const { baked, fast = false } = features;
  const plan: CasePlan = { cases: [], notChecked: [], notes: [] };
  const wanted = (suite: string) => options.suites?.includes(suite) ?? true;
  const distinct = (cases: Case[]) =>
    [...new Map(cases.map((one) => [caseId(one), one])).values()].filter(({ suite }) => wanted(suite));
  const sizer = new Sizer(spec);
  const { rows, deep } = rowsOf(spec, features, options, plan);
  let cases = distinct(rows.map(({ suite, level }) => sizer.caseOf(suite, level)));
  const ownShapes = cases.filter(({ suite }) => choosesShapes(suite));
  cases = cases.filter(({ suite }) => !choosesShapes(suite));
  if (baked.length > 0) plan.notes.push(`the source is built for each ${baked.join(', ')}, so few values of those ran`);

  // Long and deep cases come last, unless that would part the cases of one build.
  const small = baked.length > 0 ? Infinity : 8 * usualWork(spec);
  cases = cases
    .filter((one) => one.suite !== 'sanitized' || workOf(spec, one) <= MOST_SANITIZED_WORK)
    .sort((a, b) => Number(workOf(spec, a) > small) - Number(workOf(spec, b) > small));

  const models = wanted('models') ? distinct(modelCases(spec, features, options, plan)) : [];
  const asked = options.shapes || options.suites?.includes('models');
  plan.cases = asked
    ? [...withinBudget(spec, cases, fast), ...models]
    : withinBudget(spec, [...cases, ...models], fast);
  const left = cases.length + models.length - plan.cases.length;
  const afterSanitizer = plan.cases.findIndex(({ suite }, at) => at > 0 && suite !== 'sanitized');
  const deepCases = deep.map((level) => sizer.caseOf('sanitized', level));
  plan.cases = distinct(plan.cases.toSpliced(afterSanitizer < 0 ? plan.cases.length : afterSanitizer, 0, ...deepCases));
  plan.cases.push(...ownShapes);
  if (left > 0) {
    const deepest = plan.cases.reduce((most, { k }) => Math.max(most, k), 0);
    plan.notes.push(`${left} further cases were too costly to run; k went up to ${deepest}`);
  }
  return plan;
}
