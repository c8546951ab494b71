// `tilecheck merge`: joins the reports of shards.

import type { Command } from 'commander';
import { addReportOptions } from '../options.js';
import type { ReportFlags } from '../../node/publish.js';

export function define(program: Command): void {
  const command = program
    .command('merge')
    .description('join the JSON reports of shards')
    .argument('<reports...>', 'what `test --json` or `gate --json` printed for each shard, or folders of those');
  addReportOptions(command).action(async (reports: string[], flags: ReportFlags) => {
    process.exitCode = await (await import('../../node/merge.js')).runMerge(reports, flags);
  });
}
