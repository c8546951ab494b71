// `tilecheck audit`: measures the checks by planting faults.

import type { Command } from 'commander';
import { backendOption, jsonOption, KERNELS_HELP, positiveNumber, wholeNumber } from '../options.js';
import type { AuditFlags } from '../../audit/node/audit.js';

export function define(program: Command): void {
  program
    .command('audit')
    .description('plant faults in kernels, one at a time, and list those that the checks miss')
    .argument('[kernels...]', KERNELS_HELP)
    .addOption(backendOption())
    .option('--budget <mutants>', 'faults to plant on each backend, shared among its kernels', wholeNumber(1), 200)
    .option('--seed <n>', 'the seed of the sample and of all random data (default: a fresh one)', wholeNumber(0))
    .option('--quick', 'measure the checks of `test --quick`')
    .option('--timeout <seconds>', 'for one case, as in `test`', positiveNumber)
    .option('--jobs <n>', 'mutants to run at once (default: one for each core)', wholeNumber(1, 256))
    .addOption(jsonOption())
    .action(async (kernels: string[], flags: AuditFlags) => {
      process.exitCode = await (await import('../../audit/node/audit.js')).runAudit(kernels, flags);
    });
}
