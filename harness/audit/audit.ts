// Measures the checks: plants faults in kernels that pass, one at a time, and counts how many are caught.

import type { BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import { ceilDiv } from '../../src/integers.js';
import type { Kernel } from '../../src/manifest/kernel.js';
import { createRandom } from '../../src/tensor/random.js';
import { readWasm } from '../../src/wasm/binary/module.js';
import { type CheckOptions, checkKernel, type KernelEntry } from '../check/check-kernel.js';
import { blamesKernel, type Remote } from '../isolation/channel.js';
import { IsolatedJudge } from '../isolation/isolated-judge.js';
import { share } from '../isolation/share.js';
import { parseCaseId } from '../model/case.js';
import { labelAmong } from '../model/labels.js';
import type { KernelReport } from '../model/report.js';
import { orderCases, type TimedCase } from './case-order.js';
import { traced } from './coverage.js';
import { functionOf, type Mutant, mutantsOf } from './mutants.js';
import type { AuditSession } from './session.js';
import { THRESHOLDS, type Threshold } from './thresholds.js';

interface Counts {
  planted: number;
  caught: number;
}

export interface KernelAudit extends Counts {
  name: string;
  label?: string;
  backend: BackendKind;
  /** Of the unchanged kernel. Only one that passes has faults planted in it. */
  status: KernelReport['status'];
  /** The mutants that the sample is drawn from. */
  possible: number;
  /** Drawn, and not counted because they do not compile. */
  invalid: number;
  /** `planted` and `caught`, by the kind of fault and by the function that holds it. */
  kinds: Record<string, Counts>;
  functions: Record<string, Counts>;
  survivors: Pick<Mutant, 'kind' | 'where' | 'change'>[];
  /** Some of the caught mutants again, each on a path that only shapes past a threshold take. */
  large: Counts & Pick<KernelAudit, 'survivors'>;
}

export interface AuditOptions extends Pick<CheckOptions, 'seed' | 'quick' | 'timeout'> {
  /** Mutants for each backend, shared equally among its kernels. */
  budget: number;
  onProgress?(line: string): void;
  onKernel?(audit: KernelAudit, unchanged: KernelReport): void;
}

interface Worker {
  remote: Remote<AuditSession>;
  judge: IsolatedJudge;
}

interface Target {
  audit: KernelAudit;
  unchanged: KernelReport;
  cases: TimedCase[];
  /** Shuffled. */
  mutants: Mutant[];
  survived: Set<Mutant>;
  /** Those that some case reaches. */
  thresholds: Threshold[];
  drawn: number;
  /** The mutants that are still to be planted in this kernel. */
  owed: number;
}

const PLANTED_AGAIN_EVERY = 4;

/** A worker that was closed while busy would start a new process, so even after an error all finish first. */
const allFinished = (turns: Promise<void>[]) => Promise.allSettled(turns).then(() => Promise.all(turns));

/** The worker has just run the cases on the kernel. */
async function listMutants({ remote, judge }: Worker, kernel: Kernel, cases: TimedCase[], { seed }: AuditOptions) {
  if (kernel.origin || kernel.backend !== 'wasm') return mutantsOf(kernel, await remote.call('coverage', undefined));
  const tracing = traced(readWasm(kernel.module));
  const tracer = { ...kernel, module: tracing.bytes, traced: tracing };
  await judge.open(tracer);
  const ids = cases.map(({ id }) => id);
  const verdicts = await judge.judge(ids, { seed });
  const failed = verdicts.find(({ fault }) => fault);
  if (failed) throw new Error(`tracing ${kernel.name} broke ${failed.id}: ${failed.fault?.message}`);
  return mutantsOf({ ...kernel, traced: tracing }, await remote.call('coverage', undefined));
}

async function checkUnchanged(worker: Worker, entry: KernelEntry, options: AuditOptions): Promise<Target> {
  const { seed, quick, timeout } = options;
  const { name, backend } = entry.info;
  let kernel: Kernel | undefined;
  let cases: TimedCase[] = [];
  let before = 0;
  const load = async () => {
    kernel = (await entry.load()) as Kernel;
    return kernel;
  };
  const select = (_: unknown, ids: string[]) => {
    cases = ids.map((id) => ({ id, cost: 0 }));
    before = performance.now();
    return ids;
  };
  let done = 0;
  const onAimed = (ids: readonly string[]) => {
    cases.push(...ids.map((id) => ({ id, cost: 0 })));
    before = performance.now();
  };
  const onProgress = () => {
    // Verdicts arrive in bursts, so no case is taken to be free.
    cases[done++].cost = performance.now() - before + 1;
    before = performance.now();
    options.onProgress?.(`${name} unchanged: ${done}/${cases.length} cases`);
  };
  const checking = { seed, quick, timeout, select, onAimed, onProgress };
  const unchanged = await checkKernel(worker.judge, { ...entry, load }, checking);
  const { status } = unchanged;
  const all = kernel && status === 'pass' ? await listMutants(worker, kernel, cases, options) : [];
  const mutants = createRandom(seed, `audit/${name}`).shuffle(all);
  const counts = { possible: mutants.length, planted: 0, caught: 0, invalid: 0 };
  const large = { planted: 0, caught: 0, survivors: [] };
  const audit = { name, backend, status, ...counts, kinds: {}, functions: Object.create(null), survivors: [], large };
  // A quick check makes no claim about large shapes.
  const thresholds = quick
    ? []
    : THRESHOLDS.filter(({ isPassedBy }) => cases.some(({ id }) => isPassedBy(parseCaseId(id))));
  return { audit, unchanged, cases, mutants, thresholds, survived: new Set(), drawn: 0, owed: 0 };
}

async function fateOf(
  { judge }: Worker,
  target: Target,
  mutant: Mutant,
  { seed, timeout }: AuditOptions,
  behind?: Threshold,
) {
  const { kernel, runs } = mutant.build();
  const affected = target.cases.filter(
    ({ id }) => (runs?.(id) ?? true) && (behind?.isPassedBy(parseCaseId(id)) ?? true),
  );
  const ids = orderCases(kernel.backend, affected, createRandom(seed, mutant.where));
  try {
    await judge.open(kernel);
    const fault = (await judge.judge(ids, { seed, timeout, stopAtFirstFailure: true })).at(-1)?.fault;
    return !fault ? 'survived' : fault.kind === 'compile' ? 'invalid' : 'caught';
  } catch (error) {
    // Such a mutant no longer fits its manifest, or never reached a case, so it says nothing of the checks.
    if (error instanceof UsageError || blamesKernel(error)) return 'invalid';
    throw error;
  }
}

/** Short of its threshold such a kernel is the unchanged one, which has passed, so only the cases past it need run. */
async function plantOnLargePath(worker: Worker, target: Target, index: number, options: AuditOptions): Promise<void> {
  const { audit, mutants, thresholds } = target;
  if (index % PLANTED_AGAIN_EVERY !== 0 || thresholds.length === 0) return;
  const threshold = thresholds[(index / PLANTED_AGAIN_EVERY) % thresholds.length];
  const { kind, where, change } = mutants[index];
  const fate = await fateOf(worker, target, mutants[index], options, threshold);
  if (fate === 'invalid') return;
  audit.large.planted++;
  if (fate === 'caught') audit.large.caught++;
  else audit.large.survivors.push({ kind, where, change: `${change}, only where ${threshold.condition}` });
}

const byPlace = (left: KernelAudit['survivors'][number], right: typeof left) =>
  left.where.localeCompare(right.where, 'en', { numeric: true });

/** Draws mutants until one compiles. The sample is thus the first valid mutants of the shuffle, with any number of workers. */
async function plantOne(worker: Worker, target: Target, options: AuditOptions): Promise<void> {
  const { audit, mutants, survived } = target;
  while (target.drawn < mutants.length) {
    const index = target.drawn++;
    const mutant = mutants[index];
    const fate = await fateOf(worker, target, mutant, options);
    if (fate === 'invalid') {
      audit.invalid++;
      continue;
    }
    if (fate === 'survived') survived.add(mutant);
    else await plantOnLargePath(worker, target, index, options);
    audit.kinds[mutant.kind] ??= { planted: 0, caught: 0 };
    audit.functions[functionOf(mutant)] ??= { planted: 0, caught: 0 };
    for (const counts of [audit, audit.kinds[mutant.kind], audit.functions[functionOf(mutant)]]) {
      counts.planted++;
      if (fate === 'caught') counts.caught++;
    }
    options.onProgress?.(`${audit.name}: ${audit.caught} of ${audit.planted} caught`);
    break;
  }
  if (--target.owed > 0) return;
  audit.survivors = mutants
    .filter((mutant) => survived.has(mutant))
    .map(({ kind, where, change }) => ({ kind, where, change }))
    .sort(byPlace);
  audit.large.survivors.sort((left, right) => byPlace(left, right) || left.change.localeCompare(right.change, 'en'));
  options.onKernel?.(audit, target.unchanged);
}

/** Each remote is a worker that runs `auditSession`. They are closed at the end. */
export async function auditKernels(
  entries: readonly KernelEntry[],
  remotes: readonly Remote<AuditSession>[],
  options: AuditOptions,
): Promise<Pick<Target, 'audit' | 'unchanged'>[]> {
  const workers = remotes.map((remote) => ({ remote, judge: new IsolatedJudge(remote) }));
  const targets: Target[] = [];
  const names = entries.map(({ info }) => info.name);
  try {
    const checks = share(workers, entries, async (worker, entry, index) => {
      targets[index] = await checkUnchanged(worker, entry, options);
      const { audit, unchanged } = targets[index];
      audit.label = unchanged.label = labelAmong(names, audit.name, unchanged.manifest);
      if (audit.possible === 0) options.onKernel?.(audit, unchanged);
    });
    await allFinished(checks);
    const audited = targets.filter(({ audit }) => audit.possible > 0);
    for (const target of audited) {
      const peers = audited.filter(({ audit }) => audit.backend === target.audit.backend);
      target.owed = Math.min(ceilDiv(options.budget, peers.length), target.mutants.length);
    }
    const turns = audited.flatMap((target) => Array<Target>(target.owed).fill(target));
    await allFinished(share(workers, turns, (worker, target) => plantOne(worker, target, options)));
    return targets;
  } finally {
    for (const remote of remotes) remote.close();
  }
}
