// `tilecheck list`: names kernels without running them.

import type { Command } from 'commander';
import { backendOption, jsonOption, KERNELS_HELP } from '../options.js';
import type { ListFlags } from '../../node/list-kernels.js';

export function define(program: Command): void {
  program
    .command('list')
    .description('list kernels')
    .argument('[kernels...]', KERNELS_HELP)
    .addOption(backendOption())
    .option('--source', 'print the generated source of fused kernels')
    .addOption(jsonOption())
    .action(async (kernels: string[], flags: ListFlags) => {
      console.log(await (await import('../../node/list-kernels.js')).listKernels(kernels, flags));
    });
}
