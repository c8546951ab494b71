// `tilecheck merge`: joins the reports of shards.

import type { Command } from 'commander';
import { addReportOptions } from '../options.js';
import type { ReportFlags } from '../print-report.js';

export function define(program: Command): void {
  const command = program
    .command('merge')
    .description('join the JSON reports of shards')
    .argument('<reports...>', 'what `test --json` or `gate --json` printed for each shard, or folders of those');
  addReportOptions(command).action(async (reports: string[], flags: ReportFlags) => {
    const { printReport } = await import('../print-report.js');
    const { runMerge } = await import('../../node/merge.js');
    await printReport(flags, (listener) => runMerge(reports, listener));
  });
}
