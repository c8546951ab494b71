// Joins the reports of a run's shards into the report of the whole run.

import { UsageError } from '../../src/errors.js';
import { range } from '../../src/integers.js';
import { groupBy } from '../group-by.js';
import type { BranchLists } from '../model/coverage.js';
import { labelAmong } from '../model/labels.js';
import { concluded } from '../model/outcome.js';
import type { SourceListing } from '../model/parts.js';
import type { Failure, KernelReport, Report, Shard } from '../model/report.js';
import { distinctWarnings } from '../model/verdict.js';
import { countsOf, unite, unreachedWarnings } from './coverage.js';

export interface ReportFile {
  file: string;
  report: Report;
}

const MOST_EXAMPLES = 8;
const MOST_MISSING_SHOWN = 10;

const shardOf = ({ shard }: Report): Shard => shard ?? { index: 1, count: 1 };

const sum = <T>(items: readonly T[], count: (item: T) => number) => items.reduce((all, item) => all + count(item), 0);

const distinct = <T>(items: readonly T[]) => groupBy(items, (item) => item).map(([first]) => first);

function checkOneRun(files: readonly ReportFile[]): void {
  const agree = (what: string, read: (report: Report) => unknown, fix: string) => {
    const [[one], [other] = []] = groupBy(files, ({ report }) => read(report) ?? null);
    const has = ({ file, report }: ReportFile) => `${file} has ${JSON.stringify(read(report)) ?? 'none'}`;
    if (other) throw new UsageError(`The reports have mixed ${what}: ${has(one)}, and ${has(other)}. ${fix}`);
  };
  const sameOptions = 'Run every shard with the same command, kernels and options.';
  agree('versions of tilecheck', ({ environment }) => environment.tilecheck, 'Install the same one for every shard.');
  agree('seeds', ({ seed }) => seed, 'Give every shard the same --seed.');
  agree('numbers of shards', (report) => shardOf(report).count, 'Give every shard the same N in --shard I/N.');
  agree('commands', ({ gate }) => (gate ? 'gate' : 'test'), sameOptions);
  agree('values of --allow', ({ gate }) => gate?.allow.toSorted(), sameOptions);
  agree('values of --strict and --allow', ({ strict }) => strict?.allow.toSorted(), sameOptions);
  agree('values of --base', ({ gate }) => gate?.base, sameOptions);
  for (const key of new Set(files.flatMap(({ report }) => Object.keys(report.settings ?? {}))))
    agree(key === 'kernels' ? key : `values of --${key}`, ({ settings }) => settings?.[key], sameOptions);
}

function checkEachShardOnce(files: readonly ReportFile[]): void {
  const { count } = shardOf(files[0].report);
  const indexOf = ({ report }: ReportFile) => shardOf(report).index;
  const repeated = groupBy(files, indexOf).find(({ length }) => length > 1);
  if (repeated) {
    const where = repeated.map(({ file }) => file).join(' and ');
    throw new UsageError(`Shard ${indexOf(repeated[0])}/${count} is repeated, in ${where}. Give each shard once.`);
  }
  if (files.length === count) return;
  const present = new Set(files.map(indexOf));
  const missing = range(Math.min(count, files.length + MOST_MISSING_SHOWN))
    .filter((before) => !present.has(before + 1))
    .map((before) => `${before + 1}/${count}`);
  const more = missing.length < count - files.length ? ', …' : '';
  const which = missing.length > 1 ? `Shards ${missing.join(', ')}${more} are` : `Shard ${missing[0]} is`;
  throw new UsageError(`${which} missing. A run has a verdict only once all ${count} reports are given.`);
}

/** Every shard finds a fault of the whole kernel, and shrinks a cause to the same case, though maybe in another suite. */
function mergeFailures(all: readonly Failure[]): Failure[] {
  const failures = groupBy(all, ({ kind, case: id, m, n, k }) => [kind, id.split('/')[1], m, n, k]).map((same) => ({
    ...same[0],
    count: same[0].case ? sum(same, ({ count }) => count) : 1,
  }));
  const sizeOf = ({ m, n, k }: Failure) => m * n * (k + 1);
  const kinds = groupBy(failures, ({ kind }) => kind).map((same) => same.sort((a, b) => sizeOf(a) - sizeOf(b)));
  const examples = [...kinds.map(([smallest]) => smallest), ...kinds.flatMap((same) => same.slice(1))];
  // `sameCause` speaks of the failure before, which may now be another.
  return examples.slice(0, Math.max(MOST_EXAMPLES, kinds.length)).map(({ sameCause: _, ...failure }) => failure);
}

/** A kernel has no digest if it did not compile, or in a report of release 0.1. Its backend and tile must still agree. */
function checkOneVersion(parts: readonly { file: string; kernel: KernelReport }[]): void {
  const hashed = parts.filter(({ kernel }) => kernel.digest);
  const versionOf = ({ kernel }: (typeof parts)[number]) => [kernel.backend, kernel.tile, kernel.digest];
  const [[one] = [], [other] = []] = groupBy(hashed.length > 0 ? hashed : parts, versionOf);
  if (!other) return;
  throw new UsageError(
    `${one.file} and ${other.file} ran different versions of ${one.kernel.name}. Run every shard on the same commit, and give each the same build of a .wasm.`,
  );
}

type MergedCoverage = Pick<KernelReport, 'coverage' | 'warnings' | 'sources'>;

/** The files of which some branch ran in no shard. */
function stillUnreached(parts: readonly KernelReport[], { unreached }: BranchLists): SourceListing[] | undefined {
  const listings = groupBy(
    parts.flatMap(({ sources = [] }) => sources),
    ({ file }) => file,
  ).flatMap((same) => {
    const lines = distinct(same.flatMap((listing) => listing.unreached)).filter((line) =>
      unreached.some(({ place }) => place?.file === same[0].file && place.line === line),
    );
    return lines.length > 0 ? [{ ...same[0], unreached: lines.sort((left, right) => left - right) }] : [];
  });
  return listings.length > 0 ? listings : undefined;
}

/** Shards of an earlier release list no branches, and a run in one part has already said all. */
function mergeCoverage(parts: readonly KernelReport[], isFull: boolean): MergedCoverage {
  const lists = parts.flatMap(({ coverage }) => coverage?.lists ?? []);
  if (lists.length < parts.length)
    return { ...(parts.length === 1 && { coverage: parts[0].coverage, sources: parts[0].sources }), warnings: [] };
  const united = unite(lists);
  const aimed = sum(parts, ({ coverage }) => coverage?.aimed ?? 0);
  return {
    coverage: { ...countsOf(united), ...(aimed > 0 && { aimed }) },
    sources: stillUnreached(parts, united),
    warnings: isFull ? unreachedWarnings(united) : [],
  };
}

const isFullRun = ({ settings = {} }: Report) => ['quick', 'suite', 'case', 'data'].every((key) => !settings[key]);

function mergeKernel(parts: readonly KernelReport[], shardCount: number, isFull: boolean): KernelReport {
  const every = <T>(pick: (part: KernelReport) => T[]) => parts.flatMap(pick);
  const whole = every(({ failures }) => failures.filter((failure) => !failure.case));
  const failed = sum(parts, (part) => part.failed) - whole.length + mergeFailures(whole).length;
  const unavailable = parts.filter(({ status }) => status === 'unavailable');
  // Only an optional kernel may be left out of a shard's report.
  const lostShards = unavailable.length + (parts[0].optional ? 0 : shardCount - parts.length);
  const partly = lostShards > 0 && unavailable.length < parts.length;
  const lost = partly ? `its cases in ${lostShards} of ${shardCount} shards did not run: ` : '';
  const { base } = parts[0];
  const suites = every((part) => part.suites);
  const { coverage, sources, warnings: unreached } = mergeCoverage(parts, isFull);
  return {
    ...parts[0],
    status: failed > 0 ? 'fail' : lostShards > 0 ? 'unavailable' : 'pass',
    reason: lostShards > 0 ? lost + (unavailable[0]?.reason ?? 'their reports lack it') : undefined,
    inapplicable: parts.every(({ inapplicable }) => inapplicable) || undefined,
    // Some machine runs it, so the cases that the others dropped are missed.
    optional: partly ? undefined : parts[0].optional,
    adapter: parts.find(({ adapter }) => adapter)?.adapter,
    cases: sum(parts, ({ cases }) => cases),
    failed,
    suites: groupBy(suites, ({ name }) => name).map((same) => ({
      name: same[0].name,
      cases: sum(same, (one) => one.cases),
      failed: sum(same, (one) => one.failed),
    })),
    boundUsed: Math.max(...parts.map(({ boundUsed }) => boundUsed)),
    seconds: Math.round(1000 * sum(parts, ({ seconds }) => seconds)) / 1000,
    notChecked: distinct(every(({ notChecked }) => notChecked)),
    warnings: failed + lostShards > 0 ? [] : distinctWarnings([...every(({ warnings }) => warnings), ...unreached]),
    coverage: failed + lostShards > 0 ? undefined : coverage,
    sources: failed + lostShards > 0 ? undefined : sources,
    notes: distinct(every(({ notes }) => notes)),
    failures: mergeFailures(every(({ failures }) => failures)),
    base: base && { ...base, timings: every((part) => part.base?.timings ?? []) },
  };
}

function describeMachine({ environment: { engine, processor, adapter } }: Report): string {
  return [engine, processor, adapter?.description].filter(Boolean).join('; ');
}

/** Throws a UsageError unless the reports are each shard of one run, once. */
export function mergeReports(files: readonly ReportFile[]): Report {
  checkOneRun(files);
  checkEachShardOnce(files);
  const sorted = files.toSorted((a, b) => shardOf(a.report).index - shardOf(b.report).index);
  const reports = sorted.map(({ report }) => report);
  // Two manifests may give the same name, and their paths may differ between machines. Their order does not.
  const numbered = sorted.flatMap(({ file, report: { kernels } }) =>
    kernels.map((kernel, at) => {
      return { file, kernel, twin: kernels.slice(0, at).filter(({ name }) => name === kernel.name).length };
    }),
  );
  const grouped = groupBy(numbered, ({ kernel, twin }) => [kernel.name, twin]);
  const names = grouped.map(([{ kernel }]) => kernel.name);
  const kernels = grouped.map((parts) => {
    checkOneVersion(parts);
    const shards = parts.map(({ kernel }) => kernel);
    const merged = mergeKernel(shards, reports.length, isFullRun(reports[0]));
    return { ...merged, label: labelAmong(names, merged.name, merged.manifest) };
  });
  const [{ shard: _, ...first }] = reports;
  const machines = groupBy(reports, describeMachine).map(
    (same) => `Shard ${same.map((report) => shardOf(report).index).join(', ')} ran on ${describeMachine(same[0])}.`,
  );
  // A note of only some shards, such as that one was empty, is not true of the run.
  const notes = (first.notes ?? []).filter((note) => reports.every((report) => report.notes?.includes(note)));
  const adapter = reports.find(({ environment }) => environment.adapter)?.environment.adapter;
  return concluded({
    ...first,
    environment: { ...first.environment, adapter },
    kernels,
    notes: [...notes, ...(machines.length > 1 ? machines : [])],
  });
}
