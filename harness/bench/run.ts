// Runs the benchmark: checks users' kernels, runs every comparison, and makes the report.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { KernelEntry } from '../check/check-kernel.js';
import type { Platform } from '../check/run.js';
import { groupBy } from '../group-by.js';
import { uniqueNames } from '../model/labels.js';
import { admit } from './admit.js';
import { contestsOf, runContests } from './baseline.js';
import { type Comparison, type Entry, shapeLabel } from './comparison.js';
import type { IsolatedBench } from './isolated-bench.js';
import { PEER_NAMES, PEERS, peerVersion } from './peers/list.js';
import { type AutoName, type BenchLevel, microComparison, productComparisons, type Selection } from './plan.js';
import type { BenchReport, Result } from './results.js';
import { type Measurement, machinesOf, microResults, productResults, summaryOf } from './score.js';

export interface BenchPlatform extends Platform {
  startBench(options?: { revectorize?: boolean }): IsolatedBench;
}

export interface Baseline {
  kernel: AutoName | KernelInfo;
  /** Whether peers are held against it too. Each run loads them anew. */
  withPeers: boolean;
}

export interface BenchOptions extends Omit<Selection, 'kernels'>, Pick<Comparison, 'seed' | 'seconds' | 'timeout'> {
  backends: readonly BackendKind[];
  /** By default both levels, or only products if `shapes` names some. */
  level?: BenchLevel;
  revectorize?: boolean;
  baseline?: Baseline;
  /** Profiles will follow, so a report with no times is still of use. */
  explain?: boolean;
  onProgress?(doing: string): void;
}

interface Measured {
  level: BenchLevel;
  measurements: Measurement[];
}

type Planned = [BenchLevel, Entry[]];

/** A run that is to time for less than this many seconds in all may recall the bandwidth. */
const SHORT_RUN_SECONDS = 2;

function comparisonsOf(selection: Selection & BenchOptions, backend: BackendKind, software: boolean): Planned[] {
  const { level, shapes } = selection;
  const levels: BenchLevel[] = level ? [level] : shapes ? ['product'] : ['micro', 'product'];
  const kernels = selection.kernels.filter(({ kernel }) => kernel.backend === backend);
  const comparisons = {
    micro: () => kernels.map(({ kernel }) => microComparison(kernel, software)).filter(({ length }) => length > 0),
    product: () => productComparisons(selection, backend, software),
  };
  return levels.flatMap((level) => comparisons[level]().map((entries): Planned => [level, entries]));
}

async function measureAll(bench: IsolatedBench, comparisons: Planned[], options: BenchOptions, revectorized?: true) {
  const { seed, seconds, timeout } = options;
  const mayRecall = seconds * comparisons.flatMap(([, entries]) => entries).length < SHORT_RUN_SECONDS;
  const measured: Measured[] = [];
  for (const [index, [level, entries]] of comparisons.entries()) {
    const [{ backend, name, shape }] = entries;
    const what = level === 'micro' ? name : `${backend} ${shapeLabel(shape)}`;
    options.onProgress?.(`timing ${index + 1} of ${comparisons.length}: ${what}`);
    const outcomes = await bench.run({ entries, seed, seconds, timeout, ceilings: true, mayRecall });
    const measurements = entries.map((entry, at) => ({ entry, outcome: outcomes[at], revectorized }));
    measured.push({ level, measurements });
  }
  return measured;
}

/** A kernel that turns out wrong in one of these further runs loses its time too. */
async function holdAgainst(name: string, bench: IsolatedBench, measured: Measured[], options: BenchOptions) {
  const rows = measured
    .flatMap(({ level, measurements }) =>
      measurements.filter(({ entry }) => entry.part === (level === 'micro' ? 'tile' : 'product')),
    )
    .filter(({ entry }) => options.baseline?.withPeers || entry.candidate.kind !== 'peer')
    .filter(({ outcome }) => outcome.status === 'timed');
  const contests = contestsOf(
    rows.map(({ entry }) => entry),
    name,
  );
  const { speeds, dropped } = await runContests(bench, contests, { ...options, seconds: options.seconds / 2 });
  for (const row of rows) {
    const lapse = dropped.get(row.entry);
    if (lapse?.status === 'failed') row.outcome = lapse;
    row.versusBaseline = speeds.get(row.entry);
  }
}

function uncompared(results: readonly Result[], name: string): string[] {
  const lacking = results.filter(
    (row) => row.verified && !row.peer && !row.revectorized && row.kernel !== name && !row.versusBaseline,
  );
  return groupBy(lacking, ({ backend, kernel }) => [backend, kernel]).map(([first, ...more]) => {
    const where = `${first.backend} ${shapeLabel(first)}${more.length > 0 ? ` and ${more.length} more` : ''}`;
    return `${first.kernel} is not compared on ${where}: the baseline, ${name}, has no time there.`;
  });
}

/** One line for each candidate, however many shapes it missed. */
function omissions(measurements: readonly Measurement[], status: 'skipped' | 'unavailable'): string[] {
  const missed = measurements.flatMap(({ entry, outcome }) =>
    outcome.status === status ? [{ ...entry, ...outcome }] : [],
  );
  const candidates = groupBy(missed, ({ backend, name }) => `${backend} ${name}`);
  return candidates.map(([{ name, backend, shape, why }, ...more]) => {
    const where = `${shapeLabel(shape)}${more.length > 0 ? ` and ${more.length} more` : ''}`;
    return status === 'skipped' ? `${name} on ${backend} left out ${where}: ${why}` : `${name}: ${why}`;
  });
}

function remarks(options: BenchOptions, adapter?: AdapterInfo): string[] {
  const unthreaded = new Intl.ListFormat('en-GB').format(PEER_NAMES.filter((name) => !PEERS[name].threaded));
  return [
    adapter?.software &&
      `WGSL ran on a software adapter${options.shapes ? '' : ', on small shapes'}. Its figures say nothing of a GPU.`,
    options.biasClamp && 'The products of fused kernels include a bias and a clamp.',
    options.peers && options.threads.some((count) => count > 1) && `${unthreaded} have only one thread under Node.`,
  ].filter((remark) => typeof remark === 'string');
}

export const benchExitCode = ({ ok, unavailable }: BenchReport): 0 | 1 | 3 =>
  !ok ? 1 : unavailable.length > 0 ? 3 : 0;

export async function runBench(
  entries: readonly KernelEntry[],
  options: BenchOptions,
  platform: BenchPlatform,
): Promise<BenchReport> {
  const revectorizer = options.revectorize ? platform.startBench({ revectorize: true }) : undefined;
  const bench = platform.startBench();
  const unavailable: string[] = [];
  const measured: Measured[] = [];
  const nameOf = uniqueNames(entries, options.autos);
  const rename = (entry: Entry) => {
    if (entry.candidate.kind === 'kernel') entry.name = nameOf(entry.candidate.kernel);
  };
  const against = options.baseline?.kernel;
  const baseline = typeof against === 'object' ? nameOf(against) : against;
  const open = (backend: BackendKind) => bench.open(backend, (why) => unavailable.push(why));
  let adapter: AdapterInfo | undefined;
  try {
    // The first worker starts while the kernels are being checked.
    const [{ kernels, refused }, firstAdapter] = await Promise.all([
      admit(entries, options, platform),
      ...options.backends.slice(0, 1).map(open),
    ]);
    for (const { entry } of refused) rename(entry);
    measured.push(...refused.map((one): Measured => ({ level: 'product', measurements: [one] })));
    for (const [index, backend] of options.backends.entries()) {
      if (backend === 'wgsl') adapter = index === 0 ? firstAdapter : await open(backend);
      if (backend === 'wgsl' && !adapter) continue;
      const plan = (peers: boolean) => {
        const planned = comparisonsOf({ ...options, kernels, peers }, backend, Boolean(adapter?.software));
        for (const [, its] of planned) its.forEach(rename);
        return planned;
      };
      const ofBackend = await measureAll(bench, plan(options.peers), options);
      if (baseline) await holdAgainst(baseline, bench, ofBackend, options);
      measured.push(...ofBackend);
      bench.close();
      if (revectorizer && backend === 'wasm')
        measured.push(...(await measureAll(revectorizer, plan(false), options, true)));
    }
  } finally {
    bench.close();
    revectorizer?.close();
  }

  const measurements = measured.flatMap((one) => one.measurements);
  const machines = machinesOf(measurements);
  const at = (level: BenchLevel) => measured.filter((one) => one.level === level).map((one) => one.measurements);
  const results = at('product').flatMap((comparison) => productResults(comparison, machines));
  const micro = at('micro').flatMap((comparison) => microResults(comparison, machines));
  const isOptional = ({ entry }: Measurement) =>
    entries.some(({ info, optional }) => optional && nameOf(info) === entry.name);
  const required = measurements.filter((measurement) => !isOptional(measurement));
  unavailable.push(...omissions(required, 'unavailable'));
  const skipped = omissions(measurements, 'skipped');
  const asked = options.shapes && options.level !== 'micro' ? results : [...results, ...micro];
  if (asked.length === 0 && unavailable.length === 0 && !options.explain) {
    throw new UsageError(`There is nothing to time. ${skipped[0] ?? 'The micro level needs a kernel by name.'}`);
  }
  const named = [...options.autos, ...entries.filter(({ optional }) => !optional).map(({ info }) => nameOf(info))];
  for (const name of named) {
    const own = measurements.filter(({ entry }) => entry.name === name);
    if (asked.some(({ kernel }) => kernel === name) || own.some(({ outcome }) => outcome.status === 'unavailable'))
      continue;
    // With no kernel named, `auto` is there unasked, and has no micro level.
    if (own.length === 0 && name !== baseline && entries.some(({ optional }) => optional)) continue;
    const [why = 'It has nothing to time under these options.'] = omissions(own, 'skipped');
    unavailable.push(`${name} was never timed. ${why}`);
  }
  const peers = options.peers ? Object.fromEntries(PEER_NAMES.map((name) => [name, peerVersion(name)])) : undefined;
  return {
    schema: 1,
    seed: options.seed,
    ok: [...results, ...micro].every(({ peer, problem }) => peer || !problem),
    environment: { ...platform.environment(), adapter, peers },
    machines,
    baseline,
    results,
    micro,
    summary: summaryOf(results),
    notes: [
      ...remarks(options, adapter),
      ...skipped,
      ...(baseline ? uncompared(results, baseline) : []),
      ...omissions(measurements.filter(isOptional), 'unavailable'),
    ],
    unavailable,
  };
}
