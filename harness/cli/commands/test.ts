// `tilecheck test`: compares kernels with the reference.

import { type Command, Option } from 'commander';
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
import type { TestFlags } from '../../node/test.js';

export function define(program: Command): void {
  const command = program
    .command('test')
    .description('check kernels against the reference')
    .argument('[kernels...]', KERNELS_HELP)
    .addOption(backendOption())
    .option('--suite <name>', 'only this suite (may be repeated)', listOf(String))
    .addOption(
      new Option('--case <id>', 'only this case (may be repeated)').argParser(collect).conflicts(['suite', 'shapes']),
    )
    .addOption(seedOption())
    .addOption(repeatOption())
    .option('--quick', 'a sample of the cases')
    .addOption(new Option('--watch', 'run again when a kernel changes').conflicts('json'))
    .addOption(timeoutOption())
    .option('--shapes <file>', 'run these shapes in place of the built-in model shapes')
    .addOption(orderOption())
    .addOption(
      new Option('--data <file>', 'run operands from an .npz or a folder of .npy files').conflicts([
        'suite',
        'case',
        'shapes',
      ]),
    )
    .option('--dump <dir>', 'write each reported failure as an .npz')
    .addOption(new Option('--browser', 'run in a headless Chrome or Chromium').conflicts('dump'))
    .addOption(jobsOption())
    .addOption(shardOption());
  addReportOptions(command).action(async (kernels: string[], flags: TestFlags) => {
    process.exitCode = await (await import('../../node/test.js')).runTest(kernels, flags);
  });
}
