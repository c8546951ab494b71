// The cases of a host kernel under one setting of the adapter.
//
// They start as those of a direct shader. The survey then says which pipelines each would build. Every variant and
// both sides of every border get cases on the device and in the interpreter. Pipelines are slow to build, so once the
// allowance is spent, a case with new ones moves to a shape that is built, or to the interpreter, which needs none.

import { limitOf } from '../../../src/manifest/direct/wgsl-limits.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { numberFactors } from '../../cases/data/traits.js';
import { firstWithEach, type Level, specialLevels, type TraitTable } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { counted } from '../../counted.js';
import { modelShapes } from '../../files/shapes.js';
import { type Case, sizesOf } from '../../model/case.js';
import type { CasePlan, PlanOptions } from '../../model/subject.js';
import { SUBGROUP_SIZES } from '../../sanitize/wgsl/cases.js';
import { secondsOf } from '../direct/budget.js';
import { planCases } from '../direct/plan.js';
import { admitsSizes, formulaOf } from '../direct/traits.js';
import { DEFAULT_LIMITS_SETTING, FULL, hiddenBy } from './gpu/adapter.js';
import type { Sighting, Survey } from './survey.js';

/** For a full run, a quick one, and each lesser adapter. Work counts multiplications. */
const ALLOWANCES = {
  full: { calls: 500, pipelines: 16, cases: 1200, interpreted: 2 ** 23 },
  quick: { calls: 120, pipelines: 5, cases: 120, interpreted: 2 ** 19 },
  lesser: { calls: 300, pipelines: 6, cases: 150, interpreted: 2 ** 21 },
};

/** A real GPU builds a pipeline this much faster. */
const GPU_PIPELINES = 16;

/** The most that the one case which a variant needs may cost: seconds on the device, and work in the interpreter. */
const MOST_FOR_VARIANT = { seconds: 20, work: 2 ** 26 };

/** Edges of the usual tiles, with three turns of their loops. */
const INTERPRETED_SHAPES: readonly Level[] = [
  { m: 1, n: 1, k: 1 },
  { m: 3, n: 5, k: 7, batch: 2 },
  { m: 9, n: 17, k: 99 },
  { m: 8, n: 8, k: 200 },
  { m: 1, n: 67, k: 259 },
  { m: 36, n: 36, k: 36 },
  { m: 32, n: 32, k: 96 },
  { m: 33, n: 35, k: 35 },
  { m: 67, n: 66, k: 9 },
  { m: 2, n: 3, k: 1029 },
];

const RAGGED = { m: 19, n: 21, k: 35, batch: 2 };

export interface PlanContext {
  kernel: HostKernel;
  traits: TraitTable;
  survey: Survey;
  onGpu: boolean;
}

const withTraits = (testCase: Case, suite: string, traits: Level): Case => ({
  ...testCase,
  suite,
  traits: {
    data: 'exact',
    ...testCase.traits,
    ...Object.fromEntries(Object.entries(traits).map(([key, value]) => [key, String(value)])),
  },
});

const isRagged = ({ testCase: { m, n, k } }: Sighting) => m > 1 && n > 1 && k > 32 && (m % 2) + (n % 2) + (k % 2) > 1;

const shapeOf = ({ testCase: { m, n, k } }: Sighting) => `${m}×${n}×${k}`;

/** For each variant: its least shape, a ragged one with each family of data and subgroup size, and a few more. */
function interpretedCases(
  { kernel }: PlanContext,
  variants: Sighting[][],
  shown: Sighting[],
  work: number,
  plan: CasePlan,
): Case[] {
  const numbers = numberFactors(formulaOf(kernel));
  const sanitized = ({ testCase }: Sighting, traits: Level = {}) =>
    withTraits(testCase, 'sanitized', { run: 'sanitized', ...traits });
  const [least, greatest] = kernel.contract.subgroups ?? [0, Infinity];
  const offers = variants.map((sightings) => {
    const [first] = sightings;
    if (first.work > MOST_FOR_VARIANT.work) {
      const why = `Races and stray indices were not looked for in the shaders that start at ${shapeOf(first)}, which is too large.`;
      plan.notChecked.push({ name: 'wgsl-sanitizer', why });
      return [];
    }
    const ragged = sightings.find((one) => isRagged(one) && one.work < Math.max(4 * first.work, 2 ** 17)) ?? first;
    const sizes = first.usesSubgroups ? SUBGROUP_SIZES.filter((size) => size >= least && size <= greatest) : [];
    const deepest = sightings
      .filter((one) => one.work < Math.max(2 * first.work, 2 ** 19))
      .reduce((a, b) => (b.testCase.k > a.testCase.k ? b : a), first);
    const needed = [first, ragged].map((one) => ({ one, traits: {} }));
    const wanted = [
      ...sizes.map((subgroup) => ({ one: ragged, traits: { subgroup } })),
      ...[deepest, ...shown.filter((one) => sightings.includes(one))].map((one) => ({ one, traits: {} })),
      ...specialLevels(numbers.all).map((traits) => ({ one: ragged, traits })),
    ];
    let left = work / variants.length;
    const affordable = wanted.filter(({ one, traits }) => {
      if ('subgroup' in traits) return true;
      const fits = one.work <= left;
      if (fits) left -= one.work;
      return fits;
    });
    return [...needed, ...affordable].map(({ one, traits }) => sanitized(one, traits));
  });
  return offers.flat();
}

/** The first model shape at which a dispatch passes WebGPU's limits. */
async function faultsOfModels({ kernel, survey }: PlanContext, options: PlanOptions): Promise<CasePlan['faults']> {
  const sizer = new Sizer(kernel);
  for (const { m, n, k } of options.quick ? [] : [...modelShapes(), ...(options.shapes ?? [])]) {
    const seen =
      admitsSizes(kernel, { m, n, k, batch: kernel.shape.batch.min }) &&
      (await survey.look(sizer.caseOf('', { m, n, k })));
    const limit = limitOf(kernel.contract, 'maxComputeWorkgroupsPerDimension');
    if (!seen || seen.widestGrid <= limit) continue;
    const message = `${m}×${n}×${k} cannot be launched. It dispatches ${seen.widestGrid} workgroups on one axis, and the limit is ${limit}.`;
    return [{ kind: 'limit', message, shape: { m, n, k } }];
  }
  return [];
}

export async function planHost(context: PlanContext, options: PlanOptions): Promise<CasePlan> {
  const { kernel, traits, survey, onGpu } = context;
  const { adapter = FULL, known = [], quick, suites } = options;
  const allowance = ALLOWANCES[quick ? 'quick' : adapter === FULL ? 'full' : 'lesser'];
  const sizer = new Sizer(kernel);
  const { run: _, ...onDevice } = traits;
  const { space: __, ...plan }: CasePlan = planCases(kernel, { traits: onDevice, baked: [], fast: onGpu }, options);
  const look = async (cases: Case[]) => {
    const sightings: (Sighting | undefined)[] = [];
    for (const one of cases) sightings.push(await survey.look(one));
    return sightings;
  };
  const fitted = (level: Level) => sizer.caseOf('', sizer.at(level));
  const [simplest, ragged, ...shown] = await look([{}, RAGGED, ...INTERPRETED_SHAPES].map(fitted));
  const hidden = hiddenBy(adapter);
  if (hidden && simplest?.refusal && survey.sightings.every(({ refusal }) => refusal)) {
    const message = `It does not run on an adapter that lacks ${hidden}: ${simplest.refusal} Give it a path without the feature, or say that it needs it.`;
    return { cases: [], notChecked: [], notes: [], warnings: [{ name: 'no-fallback', message }] };
  }
  await survey.search(allowance.calls);
  const seen = await look(plan.cases);
  const isNew = ({ pipelines }: Sighting) =>
    adapter === FULL || pipelines.some((one) => !known.includes(survey.digests[one]));
  const isWithinLimits = ({ widestGrid }: Sighting) =>
    widestGrid <= limitOf(kernel.contract, 'maxComputeWorkgroupsPerDimension');
  const variants = survey.variants
    .map((sightings) => sightings.filter(isWithinLimits))
    .filter(({ length }) => length > 0);
  const differs = variants.filter((sightings) => sightings.some(isNew));

  const built = new Set<number>();
  const mostPipelines = allowance.pipelines * (onGpu ? GPU_PIPELINES : 1);
  const builds = ({ pipelines }: Sighting, most = mostPipelines) => {
    const more = new Set(pipelines.filter((one) => !built.has(one)));
    if (more.size > 0 && survey.bakesSizes && built.size + more.size > most) return false;
    for (const one of more) built.add(one);
    return true;
  };
  const affords = ({ testCase }: Sighting) => secondsOf(kernel, testCase, onGpu, false) <= MOST_FOR_VARIANT.seconds;
  const firsts = (adapter === DEFAULT_LIMITS_SETTING && !survey.bakesSizes ? variants : differs).map((sightings) => {
    const first = sightings.find((one) => survey.bakesSizes && isRagged(one) && one.work < 2 ** 20) ?? sightings[0];
    if (!affords(first))
      plan.notChecked.push({
        name: 'host-variants',
        why: `The shaders that start at ${shapeOf(first)} were too costly to run.`,
      });
    return first;
  });
  const anchors = [simplest, ...(differs.length > 0 ? [ragged] : []), ...firsts].flatMap((one) =>
    one && affords(one) && builds(one, Infinity) ? [one] : [],
  );
  const sides = survey.borders.flat().filter((one) => isNew(one) && isWithinLimits(one) && affords(one));
  const asCase = ({ testCase }: Sighting) => withTraits(testCase, 'variants', {});
  // Each variant meets every kind of number, and a pool that an earlier call has left dirty.
  const conditions = [
    ...specialLevels(numberFactors(formulaOf(kernel)).all),
    { before: 'other' },
    { before: 'larger' },
  ];
  const small = firsts.filter((one) => anchors.includes(one) && one.work <= 2 ** 22 && !quick);
  const ofVariants = small.flatMap(({ testCase }) =>
    conditions
      .filter((one) => !(survey.bakesSizes && one.before === 'larger'))
      .map((one) => withTraits(testCase, 'variants', one)),
  );

  let interpretable = allowance.interpreted;
  const placed = (testCase: Case, sighting: Sighting | undefined): Case[] => {
    if (!sighting) return survey.bakesSizes && !options.suites?.includes('models') ? [] : [testCase];
    const isAsked =
      testCase.suite === 'models' ||
      Object.entries(sizesOf(testCase)).some(([axis, size]) => size === kernel.shape[axis as 'm'].max && size > 1);
    const isWide = adapter === DEFAULT_LIMITS_SETTING && testCase.suite === 'large' && !survey.bakesSizes;
    if ((!isWithinLimits(sighting) && !isAsked) || !(isNew(sighting) || isWide)) return [];
    const { before, data } = testCase.traits;
    if (survey.bakesSizes && (before === 'larger' || before === 'smaller')) return [];
    if (options.suites?.includes('models') || builds(sighting)) return [testCase];
    if (ragged && (before || data !== 'exact'))
      return [
        {
          ...ragged.testCase,
          suite: testCase.suite,
          traits: { ...testCase.traits, batch: '1', ...ragged.testCase.traits },
        },
      ];
    if (sighting.work > Math.min(interpretable, 2 ** 18)) return [];
    interpretable -= sighting.work;
    return [withTraits(testCase, testCase.suite, { run: 'sanitized' })];
  };
  const atBorders = sides.flatMap((one) => placed(asCase(one), one));
  // The largest shapes ask for their pipelines first, since the interpreter cannot stand in for them.
  const order = [...plan.cases.keys()].sort(
    (a, b) => Number(plan.cases[b].suite === 'large') - Number(plan.cases[a].suite === 'large'),
  );
  const moved = new Map(order.map((index) => [index, placed(plan.cases[index], seen[index])]));
  const usual = plan.cases.flatMap((_, index) => moved.get(index) ?? []);
  const needed = new Set(firstWithEach(usual, ({ suite, traits: own }) => [suite, ...Object.entries(own).map(String)]));
  const every = Math.ceil(usual.length / allowance.cases);
  const kept = usual.filter(
    (one, index) => needed.has(one) || ['large', 'models'].includes(one.suite) || index % every === 0,
  );

  const running = differs.filter(([{ pipelines, refusal }]) => pipelines.length > 0 && !refusal);
  const interpreted = interpretedCases(
    context,
    running,
    shown.flatMap((one) => one ?? []),
    allowance.interpreted,
    plan,
  );
  const [first, ...others] = anchors.map(asCase);
  const cases = [...(first ? [first] : []), ...interpreted, ...others, ...atBorders, ...ofVariants, ...kept]
    .filter(({ suite }) => suites?.includes(suite) ?? true)
    .map(({ traits: { batch, ...own }, ...one }) => ({
      ...one,
      traits: { ...own, ...(Number(batch) > 1 && { batch }), ...(adapter !== FULL && { adapter }) },
    }));
  const found = `${counted(running.length, 'variant')} of the code`;
  if (adapter !== FULL)
    return {
      cases,
      notChecked: plan.notChecked,
      notes: [`with adapter=${adapter}, ${running.length > 0 ? `a further ${found} ran` : 'the code is the same'}`],
    };
  plan.notes.push(
    `${found} ran${survey.bakesSizes ? `. The shaders have the sizes in them, so only ${built.size} pipelines were built, and other shapes were interpreted` : ''}`,
  );
  return { ...plan, cases, faults: await faultsOfModels(context, options) };
}
