// The last lines of a run: its totals, and from the gate what is admitted and what refused.

import { counted } from '../counted.js';
import { labelOf } from '../model/labels.js';
import { blockingWarnings, gapsOf, isRefused } from '../model/outcome.js';
import type { KernelReport, Report } from '../model/report.js';
import { printable } from './printable.js';
import { shellWord } from './replay.js';
import { formatSummary } from './terminal.js';

function refusal(report: Report, kernel: KernelReport): string {
  const kinds = new Set(kernel.failures.map(({ kind }) => kind));
  const warnings = blockingWarnings(report, kernel).map(({ name }) => ({ kind: 'warning', name }));
  const gaps = [...gapsOf(report, kernel).filter(({ blocks }) => blocks), ...warnings].map(
    ({ kind, name }) => `${kind.replace('-', ' ')} (--allow ${shellWord(name)} accepts that)`,
  );
  return `refused ${labelOf(kernel)}: ${[...(kernel.status === 'fail' ? kinds : new Set(gaps))].join(', ')}`;
}

function gateLines(report: Report): string[] {
  const { kernels } = report;
  const refused = kernels.filter((kernel) => isRefused(report, kernel));
  const admitted = kernels.filter((kernel) => !refused.includes(kernel));
  const partly = admitted.filter((kernel) => gapsOf(report, kernel).length > 0).length;
  const allowed = partly > 0 ? ` (${partly} with checks left out by --allow)` : '';
  return [
    ...kernels
      .filter(({ base }) => base?.loosened.length)
      .map((kernel) => `review ${labelOf(kernel)}: its manifest was loosened`),
    ...refused.map((kernel) => refusal(report, kernel)),
    `The gate ${report.ok ? 'passes' : 'does not pass'}: ${counted(admitted.length, 'kernel')} admitted${allowed}, ${refused.length} refused.`,
  ];
}

export function closingLines(report: Report): string[] {
  const { shard, gate, kernels, notes = [] } = report;
  const warned = kernels.filter((kernel) => blockingWarnings(report, kernel).length > 0);
  const totals = formatSummary(report) + (shard ? `; shard ${shard.index}/${shard.count}` : '');
  return [
    ...notes,
    ...(kernels.length > 0
      ? [totals, ...(gate ? gateLines(report) : warned.map((kernel) => refusal(report, kernel)))]
      : []),
  ].map(printable);
}
