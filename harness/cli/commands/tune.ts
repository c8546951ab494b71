// `tilecheck tune`: finds the fastest kernels on this machine, and saves them for the library's choice.

import type { Command } from 'commander';
import type { TuneListener, TuneRequest } from '../../bench/node/tune.js';
import { collect, names, positiveNumber, shared } from '../options.js';
import { say, sayJson, terminal } from '../output.js';

export function define(program: Command): void {
  program
    .command('tune')
    .description('find the fastest tiles, loop forms and block sizes on this machine')
    .addOption(shared.backend())
    .option('--budget <seconds>', 'no new candidate starts after this long', positiveNumber, 120)
    .option('--shape <MxNxK>', 'tune for this product (may be repeated)', collect)
    .option('--shapes <file>', 'tune for these shapes')
    .addOption(shared.order())
    .addOption(shared.rows())
    .option('--type <types>', 'such as f32,i8,q4_0 (default: f32)', names)
    .option('--dry-run', 'save nothing')
    .addOption(shared.seed())
    .addOption(shared.json())
    .action(async (flags: TuneRequest & { json?: boolean }) => {
      const { runTune } = await import('../../bench/node/tune.js');
      const { formatTuned } = await import('../../bench/report/text.js');
      const onRemark = (line: string) => say(line, flags.json ? 'error' : 'log');
      const onResult: TuneListener['onResult'] = (result) => onRemark(formatTuned(result));
      const { report, exitCode } = await runTune(flags, { ...terminal, onRemark, onResult });
      if (flags.json) sayJson(report);
      else if (report.file) say(`Saved in ${report.file}`);
      process.exitCode = exitCode;
    });
}
