// What a report comes to. The gate is stricter than `test`: whatever was not checked must have been allowed by name.

import { globPattern } from '../../src/glob.js';
import type { KernelReport, Report } from './report.js';
import type { Warning } from './verdict.js';

export type Findings = Omit<Report, 'ok'>;

/** Something that was not checked. */
export interface Gap {
  /** What `--allow` takes: a check's id, or the name of a kernel that cannot run. */
  name: string;
  kind: 'unavailable' | 'not-checked';
  why: string;
  /** It keeps the run from passing. */
  blocks: boolean;
}

/** Nobody named the kernel, and either the options do not apply to it or only it, not its whole backend, cannot run. */
function isExcused({ kernels }: Pick<Report, 'kernels'>, { optional, inapplicable, backend }: KernelReport): boolean {
  const showsBackendRuns = (other: KernelReport) => other.status !== 'unavailable' || other.inapplicable;
  return Boolean(
    optional && (inapplicable || kernels.some((other) => other.backend === backend && showsBackendRuns(other))),
  );
}

export function exitCodeOf(report: Pick<Report, 'kernels'>): 0 | 1 | 3 {
  if (report.kernels.some(({ status }) => status === 'fail')) return 1;
  return report.kernels.every((kernel) => kernel.status === 'pass' || isExcused(report, kernel)) ? 0 : 3;
}

export function gapsOf(report: Findings, kernel: KernelReport): Gap[] {
  const allowed = (name: string) => report.gate?.allow.some((glob) => globPattern(glob).test(name));
  const gaps = kernel.notChecked.map(
    ({ name, why }): Gap => ({ name, kind: 'not-checked', why, blocks: allowed(name) === false }),
  );
  if (kernel.status !== 'unavailable') return gaps;
  const blocks = !(allowed(kernel.name) ?? isExcused(report, kernel));
  return [{ name: kernel.name, kind: 'unavailable', why: kernel.reason ?? '', blocks }, ...gaps];
}

export const describeGap = ({ kind, name, why }: Gap): string =>
  kind === 'unavailable' ? `unavailable: ${why}` : `not checked (${name}): ${why}`;

/** The warnings that keep the run from passing. */
export const blockingWarnings = ({ strict }: Findings, { warnings }: KernelReport): Warning[] =>
  warnings.filter(({ name }) => strict?.allow.every((glob) => !globPattern(glob).test(name)));

export const describeWarning = ({ name, message }: Warning): string => `warning (${name}): ${message}`;

export const isRefused = (report: Findings, kernel: KernelReport): boolean =>
  kernel.status === 'fail' ||
  blockingWarnings(report, kernel).length > 0 ||
  gapsOf(report, kernel).some(({ blocks }) => blocks);

export function outcomeOf(report: Findings): 0 | 1 | 3 {
  if (report.kernels.some((kernel) => blockingWarnings(report, kernel).length > 0)) return 1;
  const code = exitCodeOf(report);
  if (!report.gate || code === 1) return code;
  return report.kernels.some((kernel) => isRefused(report, kernel)) ? 3 : 0;
}

/** The report with its verdict. Every report is made here, and only in a shard may a kernel pass on no case. */
export function concluded(findings: Findings): Report {
  const isWhole = (findings.shard?.count ?? 1) === 1;
  const kernels = findings.kernels.map(
    (kernel): KernelReport =>
      isWhole && kernel.status === 'pass' && kernel.cases === 0
        ? { ...kernel, status: 'unavailable', reason: 'no case ran' }
        : kernel,
  );
  return { ...findings, kernels, ok: outcomeOf({ ...findings, kernels }) === 0 };
}
