// `tilecheck tune`: finds the fastest kernels on this machine, and saves them for the library's choice.
// With a kernel, it finds the fastest values of that one's defines.

import { type Command, Option } from 'commander';
import type { TuneListener, TuneRequest } from '../../bench/node/tune.js';
import { collect, names, positiveNumber, shared } from '../options.js';
import { say, sayJson, terminal } from '../output.js';

export function define(program: Command): void {
  program
    .command('tune')
    .description('find the fastest tiles, loop forms and block sizes on this machine')
    .argument('[kernel]', 'a manifest whose "tune" values to search (default: the shipped kernels)')
    .addOption(shared.backend())
    .option('--budget <seconds>', 'no new candidate starts after this long', positiveNumber, 120)
    .option('--shape <MxNxK>', 'tune for this product (may be repeated)', collect)
    .option('--shapes <file>', 'tune for these shapes')
    .addOption(shared.order())
    .addOption(shared.rows())
    .option('--type <types>', 'such as f32,i8,q4_0 (default: f32)', names)
    .option('--dry-run', 'save nothing')
    .addOption(new Option('--write', "save the winning values in the kernel's manifest").conflicts('dryRun'))
    .addOption(shared.seed())
    .addOption(shared.json())
    .action(async (kernel: string | undefined, flags: TuneRequest & { json?: boolean }) => {
      const { formatTuned } = await import('../../bench/report/tuning.js');
      const onRemark = (line: string) => say(line, flags.json ? 'error' : 'log');
      const onResult: TuneListener['onResult'] = (result) => onRemark(formatTuned(result));
      const listener = { ...terminal, onRemark, onResult };
      const { report, exitCode } =
        kernel === undefined
          ? await (await import('../../bench/node/tune.js')).runTune(flags, listener)
          : await (await import('../../bench/node/tune-kernel.js')).runKernelTune(kernel, flags, listener);
      if (flags.json) sayJson(report);
      else if (report.file) say(`Saved in ${report.file}`);
      process.exitCode = exitCode;
    });
}
