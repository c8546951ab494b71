// `tilecheck audit`: measures the checks by planting faults.

import type { Command } from 'commander';
import type { AuditRequest } from '../../audit/node/audit.js';
import { kernelCommand, positiveNumber, shared, wholeNumber } from '../options.js';
import { clearProgress, say, sayJson, terminal } from '../output.js';

export function define(program: Command): void {
  kernelCommand(program, 'audit', 'plant faults in kernels, one at a time, and list those that the checks miss')
    .option('--budget <mutants>', 'faults to plant on each backend, shared among its kernels', wholeNumber(1), 200)
    .option('--seed <n>', 'the seed of the sample and of all random data (default: a fresh one)', wholeNumber(0))
    .option('--quick', 'measure the checks of `test --quick`')
    .option('--timeout <seconds>', 'for one case, as in `test`', positiveNumber)
    .option('--jobs <n>', 'mutants to run at once (default: one for each core)', wholeNumber(1, 256))
    .addOption(shared.hostCode())
    .addOption(shared.json())
    .action(async (kernels: string[], { json, ...flags }: AuditRequest & { json?: boolean }) => {
      const { runAudit } = await import('../../audit/node/audit.js');
      const { formatAudit, formatTotals } = await import('../../audit/format.js');
      const style = (await import('../print-report.js')).terminalStyle();
      const onKernel: AuditRequest['onKernel'] = (audit, unchanged) => {
        if (!json || audit.status !== 'pass') say(formatAudit(audit, unchanged, style), json ? 'error' : 'log');
      };
      const onSeed = (seed: number) => json || say(`seed ${seed}`);
      const auditing = runAudit(kernels, { ...flags, onKernel }, { ...terminal, onSeed });
      const { report, exitCode } = await auditing.finally(clearProgress);
      if (json) sayJson(report);
      else for (const line of formatTotals(report.kernels)) say(line);
      process.exitCode = exitCode;
    });
}
