// An audit as a person reads it.

import { counted } from '../counted.js';
import { labelOf } from '../model/labels.js';
import type { KernelReport } from '../model/report.js';
import { printable } from '../report/printable.js';
import { formatKernel, type TerminalStyle } from '../report/terminal.js';
import type { KernelAudit } from './audit.js';

function formatRate(audits: readonly KernelAudit[]): string {
  const total = (field: 'planted' | 'caught' | 'invalid' | 'possible') =>
    audits.reduce((sum, one) => sum + one[field], 0);
  const [planted, caught, invalid] = [total('planted'), total('caught'), total('invalid')];
  // Rounded down, so that a survivor never hides behind 100%.
  const rate = planted > 0 ? ` (${Math.floor((caught / planted) * 1000) / 10}%)` : '';
  const skipped = invalid > 0 ? `; ${invalid} more did not compile` : '';
  const again = (field: 'planted' | 'caught') => audits.reduce((sum, { large }) => sum + large[field], 0);
  const onLarge = again('planted') > 0 ? `; ${again('caught')} of ${again('planted')} on a path for large shapes` : '';
  return `${caught} of ${counted(planted, 'mutant')} caught${rate}, drawn from ${total('possible')}${skipped}${onLarge}`;
}

export function formatAudit(audit: KernelAudit, unchanged: KernelReport, style: TerminalStyle): string {
  if (audit.status !== 'pass') {
    const refusal =
      audit.status === 'fail' ? '\n     not audited: a kernel must pass before faults are planted in it' : '';
    return formatKernel(unchanged, style) + refusal;
  }
  const survivors = [...audit.survivors, ...audit.large.survivors].flatMap(({ where, change }) => [
    `  survived: ${change}`,
    `            ${where}`,
  ]);
  return [`${labelOf(audit)}: ${formatRate([audit])}`, ...survivors].map(printable).join('\n');
}

export function formatTotals(audits: readonly KernelAudit[]): string[] {
  return ['wasm', 'wgsl'].flatMap((backend) => {
    const audited = audits.filter((audit) => audit.backend === backend && audit.status === 'pass');
    return audited.length > 1 ? [`\n${backend}: ${formatRate(audited)}`] : [];
  });
}
