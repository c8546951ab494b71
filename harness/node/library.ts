// Checks kernels from inside a program or a test runner.

import { AssertionError } from 'node:assert';
import { fileURLToPath } from 'node:url';
import { UnavailableError, UsageError } from '../../src/errors.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import { correctRelaxedDot, enableRelaxedSimd } from '../../src/node/wasm-flags.js';
import { type KernelEntry, loadedEntry } from '../check/check-kernel.js';
import { freshSeed, runChecks } from '../check/run.js';
import { localJudge, type OpenSubject } from '../isolation/local-judge.js';
import { MOST_REPEATS } from '../model/case.js';
import { labelOf } from '../model/labels.js';
import type { KernelReport, Report } from '../model/report.js';
import { formatKernel } from '../report/terminal.js';
import type { FunctionKernel } from '../subjects/direct/function-subject.js';
import type { Packers } from '../subjects/direct/operands.js';
import { nodeHost } from './host.js';
import type { HostEntry, HostFunctionKernel } from './host-function.js';
import { nodePlatform } from './platform.js';
import { selectKernels } from './select-kernels.js';

/** A kernel argument of the command line (a shipped name or glob, a manifest, a folder), or a kernel from `loadKernel`. */
export type KernelSource = string | URL | KernelInfo;

/** A function runs in this process, so nothing stops it if it hangs. */
export type Kernels = KernelSource | readonly KernelSource[] | FunctionKernel | HostFunctionKernel | HostEntry;

export interface LibraryOptions {
  /** By default a fresh one, which a failure prints. */
  seed?: number;
  repeat?: number;
  quick?: boolean;
  /** Seconds to go on searching each kernel for faults and unreached code, after the suites. */
  explore?: number;
  suites?: readonly string[];
  /** Case ids, in place of the suites. */
  cases?: readonly string[];
  /** In place of the built-in model shapes. */
  shapes?: readonly Shape[];
  /** Seconds for one case, before the allowance for its work. */
  timeout?: number;
  /** Lets a folder select host kernels, which run JavaScript. */
  hostCode?: boolean;
  /** For a direct kernel: lays out operands as its manifest cannot say. It then runs in this process, with no timeout. */
  pack?: Packers;
}

const warn = (message: string) => process.emitWarning(message, 'TilecheckWarning');

async function entriesOf(source: KernelSource, hostCode = false): Promise<KernelEntry[]> {
  if (typeof source === 'string' || source instanceof URL)
    return selectKernels([source instanceof URL ? fileURLToPath(source) : source], undefined, warn, hostCode);
  if (!source?.abi) throw new UsageError('A kernel is a name, the path of a manifest, or the result of loadKernel.');
  return [loadedEntry(source)];
}

function checkEntries(entries: readonly KernelEntry[], options: LibraryOptions, open?: OpenSubject): Promise<Report> {
  const { seed = freshSeed(), repeat = 1 } = options;
  if (!Number.isSafeInteger(seed) || seed < 0) throw new UsageError(`The seed must be a whole number, not ${seed}.`);
  if (!Number.isInteger(repeat) || repeat < 1 || repeat > MOST_REPEATS)
    throw new UsageError(`repeat must be from 1 to ${MOST_REPEATS}, not ${repeat}.`);
  if (entries.length === 0 || options.cases?.length === 0 || options.suites?.length === 0)
    throw new UsageError('There is nothing to check.');
  const platform = open ? { ...nodePlatform, jobs: 1, startJudge: () => localJudge(nodeHost, open) } : nodePlatform;
  return runChecks(entries, { ...options, seed }, platform);
}

const isHostFunction = (sources: Kernels): sources is HostFunctionKernel | HostEntry =>
  typeof sources === 'function' ||
  (sources instanceof Object && 'run' in sources && 'abi' in sources && sources.abi === 'host');

/** Resolves to the report whether or not the kernels pass. */
export async function checkKernels(sources: Kernels, options: LibraryOptions = {}): Promise<Report> {
  if (isHostFunction(sources)) {
    const { kernel, open } = (await import('./host-function.js')).hostFunctionKernel(sources);
    return checkEntries([loadedEntry(kernel)], options, open);
  }
  if (sources instanceof Object && 'run' in sources) {
    const { openFunctionSubject } = await import('../subjects/direct/function-subject.js');
    const { kernel, subject } = openFunctionSubject({ pack: options.pack, ...sources });
    return checkEntries(await entriesOf(kernel), options, async () => subject);
  }
  const entries = (await Promise.all([sources].flat().map((source) => entriesOf(source, options.hostCode)))).flat();
  const { pack } = options;
  if (!pack) return checkEntries(entries, options);
  if (entries.some(({ info }) => info.abi !== 'direct')) throw new UsageError('Only a direct kernel takes `pack`.');
  const { openDirectSubject } = await import('../subjects/direct/subject.js');
  enableRelaxedSimd();
  correctRelaxedDot();
  return checkEntries(entries, options, (kernel, host) => openDirectSubject(kernel as DirectKernel, host, pack));
}

function assertPassed(kernel: KernelReport): void {
  if (kernel.status === 'unavailable') throw new UnavailableError(`${labelOf(kernel)}: ${kernel.reason}`);
  if (kernel.status === 'fail') throw new AssertionError({ message: formatKernel(kernel) });
}

/** Rejects with the grid if a kernel fails, and with an UnavailableError if it cannot run: a skip is not a pass. */
export async function assertKernel(source: Kernels, options: LibraryOptions = {}): Promise<Report> {
  const report = await checkKernels(source, options);
  // A failure says more than a kernel that could not run, so it goes first.
  [...report.kernels.filter(({ status }) => status === 'fail'), ...report.kernels].forEach(assertPassed);
  return report;
}

/**
 * Declares a test named `KERNEL SUITE` for each suite of each kernel, through the `test` function of uvu, node:test or
 * Vitest. The checks run first, since only a loaded kernel knows its suites; await this before uvu's `run`.
 */
export async function testKernels(
  test: (name: string, body: () => void) => unknown,
  sources: Kernels,
  options: LibraryOptions = {},
): Promise<void> {
  for (const kernel of (await checkKernels(sources, options)).kernels) {
    for (const { name, failed } of kernel.suites)
      test(`${labelOf(kernel)} ${name}`, () => (failed > 0 ? assertPassed(kernel) : undefined));
    const unseen = kernel.status !== 'pass' && kernel.suites.every(({ failed }) => failed === 0);
    if (unseen) test(labelOf(kernel), () => assertPassed(kernel));
  }
}
