// Sanitized cases that go as deep as the shader does, whatever its manifest says.
//
// Probes tell a shape's feats: the accesses that it reaches, the loops that turn three times, and the workgroups that
// meet on a cell. Sizes double along each of several ladders, and a bisection finds the rungs at which the feats change.
// The shapes of the suite `large` are probed too. Then, in this order:
//   1. Each feat that the usual cases lack gets the cheapest shape that has it. A duty that is too costly is `notChecked`.
//   2. Each ladder that led to such a feat gets its own case, so that the feat meets whole tiles and ragged ones.
//   3. The largest dispatches are sampled.
// Steps 2 and 3 share a budget. A case whose dispatch is too large to interpret whole has `run=sampled`.

import { range } from '../../../src/integers.js';
import { AXES, type Axis } from '../../../src/kernel/sizes.js';
import { describePlace } from '../../../src/text/code-frame.js';
import type { Level } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import type { NotChecked } from '../../model/verdict.js';
import { MOST_SANITIZED_WORK } from './budget.js';
import type { Gauge, PlacedFeat } from './gauge.js';

/** In multiplications: a case that runs whole, one for a feat that is no duty, and all of steps 2 and 3. */
const WORK = { whole: 2 ** 17, feat: 2 ** 21, optional: 2 ** 20, quick: 2 ** 19 };
/** A ladder ends at this k or batch, or with this many cells, which is past what a binding holds by default. */
const TOP = { k: 2 ** 17, batch: 2 ** 17, cells: 2 ** 27 };
/** A dispatch of fewer workgroups is like those of the usual cases. */
const MANY_WORKGROUPS = 16;
const MOST_LARGE_SHAPES = 32;

export interface DepthRequest {
  /** Its sizer knows the real tile. */
  space: CaseSpace;
  gauge: Gauge;
  /** The cases that run anyway. */
  usual: readonly Level[];
  large: readonly Level[];
  /** Traits that may change the code that runs. The first applies where no other does. */
  settings: readonly Level[];
  /** Each shape costs a compilation. */
  baked: boolean;
}

interface Candidate {
  level: Level;
  feats: PlacedFeat[];
  cost: number;
  workgroups: number;
}

/** From `base`, each rung doubles the next of the axes. Ragged sizes are one short, and so fill all but one lane. */
function ladder({ sizer }: CaseSpace, base: Level, axes: readonly Axis[], ragged: boolean): Level[] {
  const rungs = range(28).map((rung) => {
    const sizes = axes.map((axis, at) => {
      const size = (base[axis] ?? 1) * 2 ** Math.floor((rung + axes.length - 1 - at) / axes.length);
      return [axis, Math.max(1, size - Number(ragged))];
    });
    return sizer.at({ ...base, ...Object.fromEntries(sizes) });
  });
  return rungs.filter(
    ({ m = 1, n = 1, k = 1, batch = 1 }) => k <= TOP.k && batch <= TOP.batch && m * n * batch <= TOP.cells,
  );
}

function laddersOf({ space, settings: [usual, ...others], baked }: DepthRequest): Level[][] {
  const { m, n, k } = space.sizer.widths;
  const [thin, full] = [
    { ...usual, m: 1, n: 1, k },
    { ...usual, m, n, k },
  ];
  const depths = [ladder(space, thin, ['k'], true), ladder(space, full, ['k'], false)];
  if (space.quick) return depths.slice(0, 1);
  const areas = ladder(space, { ...full, k: 3 }, ['m', 'n'], true);
  if (baked) return [...depths, areas];
  return [
    ...depths,
    areas,
    ladder(space, { ...full, k: 3 * k + 1 }, ['m', 'n'], false),
    ladder(space, { ...full, m: Math.max(m, 2), n: Math.max(n, 2) }, ['k'], true),
    ladder(space, full, ['k', 'm', 'n'], false),
    ...(['m', 'n', 'batch'] as const).map((axis) => ladder(space, { ...thin, k: 3 }, [axis], true)),
    ...others.map((setting) => ladder(space, { ...thin, ...setting }, ['k'], true)),
  ];
}

class Search {
  readonly chosen = new Map<string, Level>();
  /** The keys of the feats that some case has. */
  readonly done: Set<string>;

  constructor(private readonly request: DepthRequest) {
    const { usual, gauge } = request;
    this.done = new Set(usual.flatMap((level) => gauge.featsAt(level) ?? []).map(({ key }) => key));
  }

  candidateAt(level: Level): Candidate[] {
    const { space, gauge } = this.request;
    const feats = gauge.featsAt(level);
    if (!feats) return [];
    const testCase = space.sizer.caseOf('', level);
    const { whole, sampled } = gauge.costsAt(testCase);
    const isWhole = whole <= Math.max(WORK.whole, 2 * sampled);
    // With a subgroup size, a whole case runs again with another size and with another order of lanes.
    const cost = isWhole ? whole * (level.subgroup ? 3 : 1) : sampled;
    const workgroups = Math.max(...gauge.workgroupsAt(testCase));
    return [{ level: { ...level, run: isWhole ? 'sanitized' : 'sampled' }, feats, cost, workgroups }];
  }

  /** The ends of the ladder, and the rungs on both sides of each change. Ascending. */
  climb(rungs: readonly Level[]): Candidate[] {
    const keysAt = (at: number) =>
      this.request.gauge
        .featsAt(rungs[at])
        ?.flatMap(({ key }) => (this.done.has(key) ? [] : [key]))
        .sort()
        .join();
    const between = (low: number, high: number): number[] => {
      if (high - low < 2 || keysAt(low) === keysAt(high)) return [];
      const middle = (low + high) >> 1;
      return [...between(low, middle), middle, ...between(middle, high)];
    };
    const last = rungs.length - 1;
    return last < 0 ? [] : [0, ...between(0, last), last].flatMap((at) => this.candidateAt(rungs[at]));
  }

  lacking({ feats }: Candidate): PlacedFeat[] {
    return feats.filter(({ key }) => !this.done.has(key));
  }

  /** False if it was taken before. */
  take({ level, feats }: Candidate): boolean {
    const id = JSON.stringify(this.request.space.sizer.caseOf('', level));
    if (this.chosen.has(id)) return false;
    this.chosen.set(id, level);
    for (const { key } of feats) this.done.add(key);
    return true;
  }
}

const byCost = (candidates: readonly Candidate[]) => candidates.toSorted((left, right) => left.cost - right.cost);

/** The cheapest candidate with each feat, less those whose feats a later one has too. Gives the duties that are left. */
function takeEveryFeat(search: Search, candidates: readonly Candidate[], limits: { duty: number; feat: number }) {
  const seen = new Set<string>();
  const needed = byCost(candidates).flatMap((candidate) => {
    const fresh = search.lacking(candidate).filter(({ key }) => !seen.has(key));
    // A kernel whose least shape is large has no usual case, and must not go without any.
    const isDuty = fresh.some(({ duty }) => duty) || search.done.size + seen.size === 0;
    if (fresh.length === 0 || candidate.cost > (isDuty ? limits.duty : limits.feat)) return [];
    for (const { key } of fresh) seen.add(key);
    return [candidate];
  });
  for (const candidate of needed.reverse()) if (search.lacking(candidate).length > 0) search.take(candidate);
  return candidates.flatMap((candidate) => search.lacking(candidate)).filter(({ duty }) => duty);
}

export function depthLevels(request: DepthRequest): { levels: Level[]; notChecked: NotChecked[] } {
  const { space, settings } = request;
  const search = new Search(request);
  const climbs = laddersOf(request).map((rungs) => search.climb(rungs));
  const large = request.large
    .filter((_, at, all) => at % Math.ceil(all.length / MOST_LARGE_SHAPES) === 0)
    .flatMap((level) => search.candidateAt({ ...settings[0], ...level }));
  // A path that only some m and n take may have a k loop of its own.
  const paths = new Set<string>();
  for (const candidate of byCost(space.quick ? [] : [...climbs.flat(), ...large])) {
    const fresh = search.lacking(candidate).filter(({ key, kind }) => kind === 'access' && !paths.has(key));
    for (const { key } of fresh) paths.add(key);
    if (fresh.length > 0) climbs.push(search.climb(ladder(space, candidate.level, ['k'], false)));
  }
  const summits = climbs.flatMap((climb) => {
    const most = Math.max(...climb.map((candidate) => search.lacking(candidate).length));
    return climb.filter((candidate) => most > 0 && search.lacking(candidate).length === most).slice(0, 1);
  });

  const limits = space.quick ? { duty: WORK.quick, feat: WORK.quick } : { duty: MOST_SANITIZED_WORK, feat: WORK.feat };
  const [missed] = takeEveryFeat(search, [...climbs.flat(), ...large], limits);
  const tops = climbs.flatMap((climb) => climb.slice(-1));
  const samples = [...byCost(tops), ...byCost(large)].filter(({ workgroups }) => workgroups > MANY_WORKGROUPS);
  let left = space.quick ? 0 : WORK.optional;
  for (const candidate of [...byCost(summits), ...samples])
    if (candidate.cost <= left && search.take(candidate)) left -= candidate.cost;

  const size = (level: Level) => AXES.reduce((product, axis) => product * (level[axis] ?? 1), 1);
  const levels = [...search.chosen.values()].sort((first, second) => size(first) - size(second));
  if (!missed || space.quick) return { levels, notChecked: [] };
  const why = `Races were not looked for with ${missed.duty} at ${describePlace(missed.place())}: the least shape for that is too large.`;
  return { levels, notChecked: [{ name: 'wgsl-sanitizer', why }] };
}
