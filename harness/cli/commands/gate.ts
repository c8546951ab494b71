// `tilecheck gate`: admits or refuses kernels in CI.

import { type Command, InvalidArgumentError } from 'commander';
import {
  addReportOptions,
  backendOption,
  collect,
  jobsOption,
  KERNELS_HELP,
  listOf,
  orderOption,
  repeatOption,
  seedOption,
  shardOption,
  timeoutOption,
} from '../options.js';
import type { GateFlags } from '../../gate/node/gate.js';

function percentage(text: string): number {
  if (/^\d{1,6}(\.\d+)?%?$/.test(text)) return Number.parseFloat(text);
  throw new InvalidArgumentError('It must be a percentage, as 5 or 7.5%.');
}

export function define(program: Command): void {
  const command = program
    .command('gate')
    .description('admit or refuse kernels in CI')
    .argument('[kernels...]', KERNELS_HELP.replace(/\)$/, '; with --base, the manifests under this folder)'))
    .addOption(backendOption())
    .option('--base <git-ref>', 'only kernels added or changed since this commit, each timed against its old self')
    .option(
      '--allow <name>',
      'accept this check as not made, or this kernel as unavailable (may be repeated)',
      listOf(String),
    )
    .option('--threshold <percent>', 'the loss of speed to accept (default: 5)', percentage)
    .option('--shape <MxNxK>', 'time this shape in place of the default two (may be repeated)', collect)
    .option('--shapes <file>', 'check these shapes in place of the built-in model shapes')
    .addOption(orderOption())
    .addOption(seedOption())
    .addOption(repeatOption().default(3))
    .addOption(timeoutOption())
    .addOption(jobsOption())
    .addOption(shardOption());
  addReportOptions(command).action(async (kernels: string[], flags: GateFlags) => {
    process.exitCode = await (await import('../../gate/node/gate.js')).runGate(kernels, flags);
  });
}
