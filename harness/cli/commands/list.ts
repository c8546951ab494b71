// `tilecheck list`: names kernels without running them.

import type { Command } from 'commander';
import type { ListRequest } from '../../node/list-kernels.js';
import { kernelCommand, shared } from '../options.js';
import { say, terminal } from '../output.js';

export function define(program: Command): void {
  kernelCommand(program, 'list', 'list kernels, or the quantized formats that ship')
    .option('--source', 'print the generated source of fused kernels')
    .option('--formats', 'list the formats; with the names of some, print them as manifest keys')
    .addOption(shared.json())
    .action(async (kernels: string[], flags: ListRequest) => {
      say(await (await import('../../node/list-kernels.js')).listKernels(kernels, flags, terminal));
    });
}
