// Takes one kernel from its manifest to its report: plan, judge, explain.

import { UnavailableError } from '../../src/errors.js';
import type { BuildOptions, KernelInfo, Shape } from '../../src/kernel/info.js';
import { type DataSet, dataFor } from '../files/npz.js';
import { blamesKernel } from '../isolation/channel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { RunOptions } from '../isolation/session.js';
import { parseCaseId, suiteOf } from '../model/case.js';
import type { KernelReport, Shard } from '../model/report.js';
import type { PlanOptions } from '../model/subject.js';
import type { Fault, NotChecked, Verdict } from '../model/verdict.js';
import { distinctWarnings, type Warning } from '../model/verdict.js';
import { countsOf, unreachedWarnings } from '../report/coverage.js';
import { replayCommand, replayOptions } from '../report/replay.js';
import { addParts, listingsOf, partsOf, shownShaders } from './parts.js';
import { search } from './search.js';

/** A kernel that may not have been compiled yet. */
export interface KernelEntry {
  info: KernelInfo;
  load(options?: BuildOptions): Promise<KernelInfo>;
  /** Nobody asked for it by name, so it may be unavailable in a run that passes. */
  optional?: boolean;
}

export const loadedEntry = (kernel: KernelInfo): KernelEntry => ({ info: kernel, load: async () => kernel });

export interface CheckOptions extends Omit<PlanOptions, 'quick'>, Pick<RunOptions, 'timeout'> {
  quick?: boolean;
  /** Stops a kernel at its first failing case. */
  bail?: boolean;
  inBrowser?: boolean;
  /** How many seeds to run, counting up from `seed`. */
  repeat?: number;
  /** Seconds to go on searching for faults and unreached code, after the suites. */
  explore?: number;
  shard?: Shard;
  /** In place of the suites. */
  cases?: readonly string[];
  data?: DataSet;
  /** Keeps part of a plan, as for one shard. */
  select?(kernel: KernelInfo, ids: string[]): string[];
  /** Hears of the cases that the search for unreached code adds to the plan. */
  onAimed?(ids: readonly string[]): void;
  onProgress?(kernel: Pick<KernelInfo, 'name' | 'origin'>, done: number, total: number, failed: number): void;
}

interface Check {
  judge: IsolatedJudge;
  kernel: KernelInfo;
  report: KernelReport;
  options: CheckOptions;
}

/** A page cannot see a worker's processor time, so its timeout must also cover a busy machine. */
const PAGE_TIMEOUT_SECONDS = 10;

export function emptyReport({ info, optional }: Pick<KernelEntry, 'info' | 'optional'>): KernelReport {
  const { name, backend, tile, origin } = info;
  const counts = { cases: 0, failed: 0, suites: [], boundUsed: 0, seconds: 0 };
  const findings = { notChecked: [], warnings: [], notes: [], failures: [] };
  return { name, backend, status: 'pass', optional, manifest: origin?.manifest, tile, ...counts, ...findings };
}

function addNotChecked(report: KernelReport, entries: readonly NotChecked[] = []): void {
  for (const entry of entries)
    if (!report.notChecked.some(({ name, why }) => name === entry.name && why === entry.why))
      report.notChecked.push(entry);
}

function addWarnings(report: KernelReport, warnings?: readonly Warning[]): void {
  if (warnings?.length) report.warnings = distinctWarnings([...report.warnings, ...warnings]);
}

function tally(report: KernelReport, verdict: Verdict): void {
  const name = suiteOf(verdict.id);
  if (!report.suites.some((suite) => suite.name === name)) report.suites.push({ name, cases: 0, failed: 0 });
  for (const counts of [report, ...report.suites.filter((suite) => suite.name === name)]) {
    counts.cases++;
    if (verdict.fault) counts.failed++;
  }
  if (!verdict.fault) report.boundUsed = Math.max(report.boundUsed, verdict.boundUsed ?? 0);
  addNotChecked(report, verdict.notChecked);
  addWarnings(report, verdict.warnings);
}

/** The case ids for one seed, or why there are none. */
async function planIds(
  judge: IsolatedJudge,
  kernel: KernelInfo,
  report: KernelReport,
  options: CheckOptions,
  given?: readonly string[],
): Promise<string[] | string> {
  if (given) {
    const refusals = await judge.ask('refusals', given.map(parseCaseId));
    const reasons = refusals.flatMap((why, index) => (why ? [`cannot take ${given[index]}: ${why}`] : []));
    for (const why of reasons) addNotChecked(report, [{ name: 'case', why }]);
    return reasons.length < given.length ? given.filter((_, index) => !refusals[index]) : reasons[0];
  }
  const { seed, quick = false, suites, shapes } = options;
  const plan = await judge.plan({ seed, quick, suites, shapes });
  addNotChecked(report, plan.notChecked);
  addWarnings(report, plan.warnings);
  if (plan.shaders?.length) addParts(report, { shaders: shownShaders(plan.shaders) });
  if (report.cases === 0) for (const fault of plan.faults ?? []) failWhole(report, kernel, fault, options);
  report.notes = [...new Set([...report.notes, ...plan.notes])];
  if (shapes && (suites?.includes('models') ?? true) && !plan.ids.some((id) => suiteOf(id) === 'models'))
    addNotChecked(report, [{ name: 'shapes', why: 'the kernel takes none of the listed shapes' }]);
  if (plan.ids.length > 0 || report.failed > 0) return plan.ids;
  const causes = [...plan.notChecked.map(({ why }) => why), ...plan.notes];
  return [`no case in ${suites ? `the suite ${suites.join(' or ')}` : 'any suite'}`, ...causes].join('; ');
}

/** Judges the cases, and explains the first failures. */
async function judgeIds(
  { judge, kernel, report, options }: Check,
  ids: readonly string[],
  seed: number,
  onVerdict: (verdict: Verdict) => void,
): Promise<Verdict[]> {
  const timeout = options.timeout ?? (options.inBrowser ? PAGE_TIMEOUT_SECONDS : undefined);
  const run = { seed, timeout, data: options.data };
  const verdicts = await judge.judge(ids, { ...run, stopAtFirstFailure: options.bail, record: true }, onVerdict);
  if (verdicts.some(({ fault }) => fault) && report.failures.every((failure) => !failure.case)) {
    const shrink = !options.cases && !options.data;
    const { findingsOf } = await import('../explain/findings.js');
    // A loop that the sanitizer has ended has its line, and each other manifest would cost another timeout.
    const loops = verdicts.some(({ fault }) => fault?.kind === 'timeout' && fault.places);
    const hints = shrink && !judge.inProcess && !loops;
    const findings = await findingsOf(judge, kernel, verdicts, run, { shrink, hints });
    const replayOf = judge.inProcess ? replayOptions : replayCommand;
    for (const finding of findings)
      report.failures.push({ ...finding, seed, replay: replayOf(kernel, seed, finding.case, options) });
  }
  return verdicts;
}

async function runSeeds(check: Check): Promise<string | undefined> {
  const { judge, kernel, report, options } = check;
  const own = options.data && (await judge.ask('casesForData', { data: options.data }));
  report.notes.push(...(own?.notes ?? []));
  const repeat = options.repeat ?? 1;
  for (let round = 0; round < repeat; round++) {
    const seed = options.seed + round;
    const planned = await planIds(judge, kernel, report, { ...options, seed }, options.cases ?? own?.ids);
    if (typeof planned === 'string') return planned;
    const ids = options.select?.(kernel, planned) ?? planned;
    const total = report.cases + ids.length * (repeat - round);
    const verdicts = await judgeIds(check, ids, seed, (verdict) => {
      tally(report, verdict);
      options.onProgress?.(kernel, report.cases, total, report.failed);
    });
    if (verdicts.length > 0 && verdicts.every(({ unjudged }) => unjudged))
      throw new UnavailableError(`no cell could be judged: ${verdicts[0].unjudged}`);
    if (verdicts.length === ids.length && !(options.bail && report.failed > 0)) continue;
    report.notes.push(`stopped after ${verdicts.length} of ${ids.length} cases`);
    break;
  }
  return undefined;
}

/** Searches on from where the suites ended, and reports what has run. */
async function cover(check: Check): Promise<void> {
  const { judge, kernel, report, options } = check;
  const { seed, shard, quick, suites, cases, data, explore } = options;
  const isFull = !quick && !suites && !cases && !data;
  let aimed = 0;
  // Each shard has its own short search. Its passes are counted apart, so that shards add up to the whole run.
  const searching = (isShort: boolean) => (ids: string[]) => {
    options.onAimed?.(ids);
    return judgeIds(check, ids, seed, (verdict) => {
      aimed += Number(isShort);
      // What a case that nobody planned cannot check is no gap in the suites.
      if (verdict.fault || !isShort) tally(report, { ...verdict, notChecked: undefined });
      else addWarnings(report, verdict.warnings);
      options.onProgress?.(kernel, report.cases, report.cases, report.failed);
    });
  };
  if (isFull && report.cases > 0 && report.failed === 0) await search(judge, { seed }, searching(true));
  if (explore && report.failed === 0) await search(judge, { seed, explore, shard: shard?.index }, searching(false));
  if (report.failed > 0) return;
  const lists = await judge.ask('branches', {});
  const isPart = shard !== undefined && shard.count > 1;
  report.coverage = { ...countsOf(lists), ...(aimed > 0 && { aimed }), ...(isPart && { lists }) };
  const sources = listingsOf(kernel, lists);
  if (sources.length > 0) report.sources = sources;
  if (isFull && !isPart) addWarnings(report, unreachedWarnings(lists));
}

function failWhole(report: KernelReport, kernel: KernelInfo, fault: Fault & { shape?: Shape }, options: CheckOptions) {
  const { kind, message, places } = fault;
  const { seed } = options;
  const shape = { m: 0, n: 0, k: 0, ...fault.shape };
  const replay = replayCommand(kernel, seed, '', options);
  report.failed++;
  report.failures.push({ case: '', kind, ...shape, message, places, count: 1, diagnosis: '', seed, replay });
}

export async function checkKernel(
  judge: IsolatedJudge,
  entry: KernelEntry,
  options: CheckOptions,
): Promise<KernelReport> {
  const started = performance.now();
  const report = emptyReport(entry);
  try {
    judge.expect(entry.info);
    const kernel = await entry.load();
    report.digest = kernel.origin?.digest;
    addParts(report, partsOf(kernel));
    const data = options.data && dataFor(options.data, entry.info);
    report.adapter = await judge.open(kernel);
    const check = { judge, kernel, report, options: { ...options, data } };
    const reason = await runSeeds(check);
    if (reason && report.cases === 0) Object.assign(report, { status: 'unavailable', reason, inapplicable: true });
    else await cover(check);
  } catch (error) {
    if (error instanceof UnavailableError) Object.assign(report, { status: 'unavailable', reason: error.message });
    else if (blamesKernel(error)) failWhole(report, entry.info, error, options);
    else throw error;
  }
  if (report.failed > 0) report.status = 'fail';
  if (report.status !== 'pass') report.warnings = [];
  report.seconds = Math.round(performance.now() - started) / 1000;
  return report;
}
