// `tilecheck export`: a fused kernel and one epilogue, as files that need nothing of tilecheck.

import type { Command } from 'commander';
import type { ExportOptions } from '../../export/node/export.js';
import { defineOption } from '../define-option.js';
import { names, shared } from '../options.js';
import { say, sayJson, terminal } from '../output.js';

export function define(program: Command): void {
  program
    .command('export')
    .description('write a kernel as files that need nothing of tilecheck')
    .argument('<kernel>', 'a shipped name, one that tune found, or the manifest of a fused kernel')
    .requiredOption('--dir <folder>', 'where to write')
    .option('--epilogue <ops>', 'the ops after the matmul, such as col-add,relu or col-add,scalar-min=6', names)
    .option('--output <type>', "the type of C (default: the kernel's own)")
    .option('--name <name>', "the files' name (default: the kernel's)")
    .addOption(defineOption())
    .addOption(shared.json())
    .action(async (kernel: string, flags: ExportOptions & { json?: boolean }) => {
      const { formatExport, runExport } = await import('../../export/node/export.js');
      const report = await runExport(kernel, flags, terminal.warn);
      if (flags.json) sayJson(report);
      else say(formatExport(report));
    });
}
