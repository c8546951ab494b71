// The cases of a host kernel under one setting of the adapter.
//
// They start as those of a direct shader. The survey then says which pipelines each would build. Every variant and
// both sides of every border get cases on the device and in the interpreter, and placement.ts fits the rest to what
// the pipelines cost.

import { limitOf } from '../../../src/manifest/direct/wgsl-limits.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { firstWithEach, type Level, type TraitTable } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { counted } from '../../counted.js';
import { modelShapes } from '../../files/shapes.js';
import type { Case } from '../../model/case.js';
import type { CasePlan, PlanOptions } from '../../model/subject.js';
import type { NotChecked } from '../../model/verdict.js';
import { secondsOf } from '../direct/budget.js';
import { planCases } from '../direct/plan.js';
import { admitsSizes } from '../direct/traits.js';
import { DEFAULT_LIMITS_SETTING, FULL, hiddenBy } from './gpu/adapter.js';
import { Placement } from './placement.js';
import type { Sighting, Survey } from './survey.js';
import { asVariant, conditionCases, interpretedCases, isRagged } from './variant-cases.js';

/** For a full run, a quick one, and each lesser adapter. Work counts multiplications. So many `variants` meet every kind of number. */
const ALLOWANCES = {
  full: { calls: 500, pipelines: 16, variants: 16, cases: 1200, interpreted: 2 ** 23 },
  quick: { calls: 120, pipelines: 5, variants: 4, cases: 120, interpreted: 2 ** 19 },
  lesser: { calls: 300, pipelines: 6, variants: 4, cases: 150, interpreted: 2 ** 21 },
};

/** A real GPU builds a pipeline this much faster. */
const GPU_PIPELINES = 16;

/** The most that the one case which a variant needs may cost: seconds on the device, and work in the interpreter. */
const MOST_FOR_VARIANT = { seconds: 20, work: 2 ** 26 };

/** The work of a variant's least shape, if that is to run under every condition. */
const MOST_REPEATED_WORK = 2 ** 22;

/** How many of the large cases run again under the default limits. */
const LARGEST_UNDER_LIMITS = 16;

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

const shapeOf = ({ testCase: { m, n, k } }: Sighting) => `${m}×${n}×${k}`;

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

/** The plan under an adapter that lacks a feature, if the engine has refused every call there. */
function withoutFallback({ sightings }: Survey, adapter: string): CasePlan | undefined {
  const [hidden, refusal] = [hiddenBy(adapter), sightings[0]?.refusal];
  if (!hidden || !refusal || sightings.some((one) => !one.refusal)) return undefined;
  const message = `It does not run on an adapter that lacks ${hidden}, so give it a path without that feature if it is meant for every device. There, ${refusal}`;
  return { cases: [], notChecked: [], notes: [], warnings: [{ name: 'no-fallback', message }] };
}

/** The largest shapes ask for their pipelines first, since the interpreter cannot stand in for them. */
function placedAll(placement: Placement, cases: Case[], sightings: (Sighting | undefined)[]): Case[] {
  const place = (one: Case, index: number) => placement.place(one, sightings[index]);
  const large = cases.map((one, index) => (one.suite === 'large' ? place(one, index) : undefined));
  return cases.flatMap((one, index) => (one.suite === 'large' ? large[index] : place(one, index)) ?? []);
}

/** About `most` of the cases, with every suite and every value of a trait among them. */
function thinned(cases: Case[], most: number): Case[] {
  const needed = new Set(firstWithEach(cases, ({ suite, traits }) => [suite, ...Object.entries(traits).map(String)]));
  const every = Math.ceil(cases.length / most);
  return cases.filter(
    (one, index) => needed.has(one) || ['large', 'models'].includes(one.suite) || index % every === 0,
  );
}

/** Looking at a shape costs a call, so a lesser adapter starts from a sample. Only large operands come near a limit. */
function sampledFor(adapter: string, cases: Case[], most: number): Case[] {
  if (adapter === FULL) return cases;
  const elementsOf = ({ m, n, k }: Case) => Math.max(m * n, m * k, k * n);
  const large = cases.filter(({ suite }) => suite === 'large').sort((a, b) => elementsOf(b) - elementsOf(a));
  const kept = new Set(large.slice(0, adapter === DEFAULT_LIMITS_SETTING ? LARGEST_UNDER_LIMITS : 0));
  return thinned(
    cases.filter((one) => one.suite !== 'large' || kept.has(one)),
    most,
  );
}

function underAdapter({ traits: { batch, ...traits }, ...rest }: Case, adapter: string): Case {
  return { ...rest, traits: { ...traits, ...(Number(batch) > 1 && { batch }), ...(adapter !== FULL && { adapter }) } };
}

function noteOn(variants: number, adapter: string, { bakesSizes }: Survey, { pipelinesBuilt }: Placement): string {
  const ran = `${counted(variants, 'variant')} of the code ran`;
  if (adapter !== FULL) return `with adapter=${adapter}, ${variants > 0 ? `a further ${ran}` : 'the code is the same'}`;
  if (!bakesSizes) return ran;
  return `${ran}. The shaders have the sizes in them, so only ${pipelinesBuilt} pipelines were built, and other shapes were interpreted`;
}

/** The cases that the survey calls for, and how many variants they cover. `always` holds shapes for the device. */
function surveyedCases(
  { kernel, survey, onGpu }: PlanContext,
  { adapter, quick }: PlanOptions,
  placement: Placement,
  wishes: { always: (Sighting | undefined)[]; favoured: Sighting[]; interpreted: number; variants: number },
) {
  const { bakesSizes } = survey;
  const affords = ({ testCase }: Sighting) => secondsOf(kernel, testCase, onGpu, false) <= MOST_FOR_VARIANT.seconds;
  const variants = survey.variants
    .map((sightings) => sightings.filter((one) => placement.isWithinLimits(one)))
    .filter(({ length }) => length > 0);
  const differing = variants.filter((sightings) => sightings.some((one) => placement.isNew(one)));
  const firsts = (adapter === DEFAULT_LIMITS_SETTING && !bakesSizes ? variants : differing).map(
    (sightings) => sightings.find((one) => bakesSizes && isRagged(one) && one.work < 2 ** 20) ?? sightings[0],
  );
  const anchors = [...wishes.always.slice(0, differing.length > 0 ? undefined : 1), ...firsts]
    .filter((one) => one !== undefined)
    .filter(affords);
  for (const anchor of anchors) placement.build(anchor);
  const atBorders = survey.borders
    .flat()
    .filter((one) => placement.isNew(one) && placement.isWithinLimits(one) && affords(one))
    .flatMap((one) => placement.place(asVariant(one.testCase), one) ?? []);
  const every = Math.ceil(firsts.length / wishes.variants);
  const conditioned = firsts
    .filter((one) => !quick && affords(one) && one.work <= MOST_REPEATED_WORK)
    .flatMap((one, turn) => conditionCases(kernel, one, bakesSizes, { turn, every }));
  const running = differing.filter(([{ pipelines }]) => pipelines.length > 0);
  const isTooLarge = ([{ work }]: Sighting[]) => work > MOST_FOR_VARIANT.work;
  const interpreted = running
    .filter((sightings) => !isTooLarge(sightings))
    .flatMap((sightings, turn) =>
      interpretedCases(kernel, sightings, wishes.favoured, wishes.interpreted / running.length, { turn, every }),
    );
  const notChecked: NotChecked[] = [
    ...firsts
      .filter((one) => !affords(one))
      .map((one) => ({
        name: 'host-variants',
        why: `The shaders that start at ${shapeOf(one)} were too costly to run.`,
      })),
    ...running.filter(isTooLarge).map(([one]) => ({
      name: 'wgsl-sanitizer',
      why: `Races and stray indices were not looked for in the shaders that start at ${shapeOf(one)}, which is too large.`,
    })),
  ];
  // The first call is a plain one, so that an engine which probes its device sees the truth.
  const onDevice = anchors.map(({ testCase }) => asVariant(testCase));
  const cases = [...onDevice.slice(0, 1), ...interpreted, ...onDevice.slice(1), ...atBorders, ...conditioned];
  return { cases, notChecked, variants: running.length };
}

export async function planHost(context: PlanContext, options: PlanOptions): Promise<CasePlan> {
  const { kernel, survey, onGpu } = context;
  const { adapter = FULL, quick, suites } = options;
  const allowance = ALLOWANCES[quick ? 'quick' : adapter === FULL ? 'full' : 'lesser'];
  const sizer = new Sizer(kernel);
  const fitted = [{}, RAGGED, ...INTERPRETED_SHAPES].map((level) => sizer.caseOf('', sizer.at(level)));
  const [simplest, ragged, ...favoured] = await survey.lookAtAll(fitted);
  const refused = withoutFallback(survey, adapter);
  if (refused) return refused;

  const { run: _, ...traits } = context.traits;
  const { space: __, ...direct }: CasePlan = planCases(kernel, { traits, baked: [], fast: onGpu }, options);
  await survey.search(allowance.calls);
  const usual = sampledFor(adapter, direct.cases, allowance.cases);
  const sightings = await survey.lookAtAll(usual);
  const pipelines = allowance.pipelines * (onGpu ? GPU_PIPELINES : 1);
  const placement = new Placement(kernel, survey, options, { ...allowance, pipelines }, ragged);
  const wishes = { ...allowance, always: [simplest, ragged], favoured: favoured.filter((one) => one !== undefined) };
  const own = surveyedCases(context, options, placement, wishes);
  const cases = [...own.cases, ...thinned(placedAll(placement, usual, sightings), allowance.cases)]
    .filter(({ suite }) => suites?.includes(suite) ?? true)
    .map((one) => underAdapter(one, adapter));
  const notChecked = [...direct.notChecked, ...own.notChecked];
  const note = noteOn(own.variants, adapter, survey, placement);
  if (adapter !== FULL) return { cases, notChecked, notes: [note] };
  return {
    ...direct,
    cases,
    notChecked,
    notes: [...direct.notes, note],
    faults: await faultsOfModels(context, options),
  };
}
