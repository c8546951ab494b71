// Runs the benchmark: checks users' kernels, runs every heat, and makes the report.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import { UnavailableError, UsageError } from '../../src/errors.js';
import type { KernelEntry } from '../check/check-kernel.js';
import { type Platform, runChecks } from '../check/run.js';
import { groupBy } from '../group-by.js';
import { uniqueNames } from '../model/labels.js';
import type { KernelReport } from '../model/report.js';
import { type Entry, type Heat, shapeLabel } from './comparison.js';
import type { IsolatedBench } from './isolated-bench.js';
import { PEER_NAMES, PEERS, peerVersion } from './peers/list.js';
import { entryOf, type Field, type Level, microHeat, productHeats } from './plan.js';
import type { BenchReport } from './results.js';
import { type Finish, machinesOf, microResults, productResults, summaryOf } from './score.js';

export interface BenchPlatform extends Platform {
  startBench(options?: { revectorize?: boolean }): IsolatedBench;
}

export interface BenchOptions extends Omit<Field, 'kernels'>, Pick<Heat, 'seed' | 'seconds' | 'timeout'> {
  backends: readonly BackendKind[];
  levels: readonly Level[];
  revectorize?: boolean;
  onProgress?(doing: string): void;
}

interface Race {
  level: Level;
  finishes: Finish[];
}

/** A few right products do not make a right kernel, so one that does not ship must pass the quick checks first. */
async function admit(entries: readonly KernelEntry[], options: BenchOptions, platform: Platform) {
  const kernels: Field['kernels'][number][] = [];
  const refused: Race[] = [];
  for (const entry of entries) {
    options.onProgress?.(`checking ${entry.info.name}`);
    const check = async () => (await runChecks([entry], { seed: options.seed, quick: true }, platform)).kernels[0];
    const report: KernelReport | undefined = entry.info.origin && (await check());
    if (!report || report.status === 'pass') {
      kernels.push({ kernel: await entry.load({ optimize: true }), optional: entry.optional });
      continue;
    }
    const [failure] = report.failures;
    const why = failure
      ? `${failure.kind}: ${failure.message.split('\n')[0]}; see \`${failure.replay}\``
      : (report.reason ?? 'it cannot run here');
    const { mr: m, nr: n, kr: k } = report.tile;
    const outcome = { status: failure ? 'failed' : 'unavailable', why } as const;
    const shapes = options.shapes ?? [failure?.m ? failure : { m, n, k }];
    refused.push({
      level: 'product',
      finishes: shapes.map((shape) => ({ entry: entryOf(entry.info, shape), outcome })),
    });
  }
  return { kernels, refused };
}

function heatsOf(field: Field, { backends, levels }: BenchOptions, adapter?: AdapterInfo): [Level, Entry[]][] {
  return backends.flatMap((backend) => {
    if (backend === 'wgsl' && !adapter) return [];
    const software = backend === 'wgsl' && Boolean(adapter?.software);
    const kernels = field.kernels.filter(({ kernel }) => kernel.backend === backend);
    const heats = {
      micro: () => kernels.map(({ kernel }) => microHeat(kernel, software)),
      product: () => productHeats(field, backend, software),
    };
    return levels.flatMap((level) => heats[level]().map((entries): [Level, Entry[]] => [level, entries]));
  });
}

async function race(bench: IsolatedBench, heats: [Level, Entry[]][], options: BenchOptions, revectorized?: true) {
  const { seed, seconds, timeout } = options;
  const races: Race[] = [];
  for (const [index, [level, entries]] of heats.entries()) {
    const [{ backend, name, shape }] = entries;
    options.onProgress?.(
      `timing ${index + 1} of ${heats.length}: ${level === 'micro' ? name : `${backend} ${shapeLabel(shape)}`}`,
    );
    const outcomes = await bench.run({ entries, seed, seconds, timeout, ceilings: true });
    races.push({ level, finishes: entries.map((entry, at) => ({ entry, outcome: outcomes[at], revectorized })) });
  }
  return races;
}

/** One line for each entrant, however many shapes it missed. */
function omissions(finishes: readonly Finish[], status: 'skipped' | 'unavailable'): string[] {
  const missed = finishes.flatMap(({ entry, outcome }) =>
    outcome.status === status ? [{ ...entry, ...outcome }] : [],
  );
  return groupBy(missed, ({ backend, name }) => `${backend} ${name}`).map(
    ([{ name, backend, shape, why }, ...more]) => {
      const where = `${shapeLabel(shape)}${more.length > 0 ? ` and ${more.length} more` : ''}`;
      return status === 'skipped' ? `${name} on ${backend} left out ${where}: ${why}` : `${name}: ${why}`;
    },
  );
}

function remarks(options: BenchOptions, adapter?: AdapterInfo): string[] {
  const unthreaded = PEER_NAMES.filter((name) => !PEERS[name].threaded).join(' and ');
  return [
    adapter?.software &&
      `WGSL ran on a software adapter${options.shapes ? '' : ', on small shapes'}. Its figures say nothing of a GPU.`,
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
  const races: Race[] = [];
  let adapter: AdapterInfo | undefined;
  try {
    const { kernels, refused } = await admit(entries, options, platform);
    const field = { ...options, kernels };
    try {
      if (options.backends.includes('wgsl')) adapter = await bench.adapter();
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      unavailable.push(`wgsl: ${error.message}`);
    }
    races.push(...refused, ...(await race(bench, heatsOf(field, options, adapter), options)));
    bench.close();
    if (revectorizer)
      races.push(...(await race(revectorizer, heatsOf({ ...field, peers: false }, options), options, true)));
  } finally {
    bench.close();
    revectorizer?.close();
  }

  const nameOf = uniqueNames(entries, options.autos);
  const finishes = races.flatMap((one) => one.finishes);
  for (const { entry } of finishes)
    if (entry.contestant.kind === 'kernel') entry.name = nameOf(entry.contestant.kernel);
  const machines = machinesOf(finishes);
  const at = (level: Level) => races.filter((one) => one.level === level).map((one) => one.finishes);
  const results = at('product').flatMap((heat) => productResults(heat, machines));
  const micro = at('micro').flatMap((heat) => microResults(heat, machines));
  const isOptional = ({ entry }: Finish) =>
    entries.some(({ info, optional }) => optional && nameOf(info) === entry.name);
  unavailable.push(
    ...omissions(
      finishes.filter((finish) => !isOptional(finish)),
      'unavailable',
    ),
  );
  const skipped = omissions(finishes, 'skipped');
  const asked = options.shapes && options.levels.includes('product') ? results : [...results, ...micro];
  if (asked.length === 0 && unavailable.length === 0) {
    throw new UsageError(`There is nothing to time. ${skipped[0] ?? 'The micro level needs a kernel by name.'}`);
  }
  const named = [...options.autos, ...entries.filter(({ optional }) => !optional).map(({ info }) => nameOf(info))];
  for (const name of named) {
    const own = finishes.filter(({ entry }) => entry.name === name);
    if (asked.some(({ kernel }) => kernel === name) || own.some(({ outcome }) => outcome.status === 'unavailable'))
      continue;
    // With no kernel named, `auto` is there unasked, and has no micro level.
    if (own.length === 0 && entries.some(({ optional }) => optional)) continue;
    unavailable.push(
      `${name} was never timed. ${omissions(own, 'skipped')[0] ?? 'It has nothing to time under these options.'}`,
    );
  }
  const peers = options.peers ? Object.fromEntries(PEER_NAMES.map((name) => [name, peerVersion(name)])) : undefined;
  return {
    schema: 1,
    seed: options.seed,
    ok: [...results, ...micro].every(({ peer, problem }) => peer || !problem),
    environment: { ...platform.environment(), adapter, peers },
    machines,
    results,
    micro,
    summary: summaryOf(results),
    notes: [...remarks(options, adapter), ...skipped, ...omissions(finishes.filter(isOptional), 'unavailable')],
    unavailable,
  };
}
