// `tilecheck gate`: admits or refuses kernels in CI.

import { type Command, InvalidArgumentError } from 'commander';
import type { GateRequest } from '../../gate/node/gate.js';
import { defineOption } from '../define-option.js';
import { addReportOptions, collect, KERNELS_HELP, kernelCommand, names, shared } from '../options.js';
import type { ReportFlags } from '../print-report.js';

function percentage(text: string): number {
  if (/^\d{1,6}(\.\d+)?%?$/.test(text)) return Number.parseFloat(text);
  throw new InvalidArgumentError('It must be a percentage, as 5 or 7.5%.');
}

export function define(program: Command): void {
  const help = KERNELS_HELP.replace(/\)$/, '; with --base, the manifests under this folder)');
  const command = kernelCommand(program, 'gate', 'admit or refuse kernels in CI', help)
    .option('--base <git-ref>', 'only kernels added or changed since this commit, each timed against its old self')
    .addOption(defineOption())
    .addOption(shared.hostCode())
    .addOption(shared.strict())
    .option(
      '--allow <name>',
      'accept this warning, this check as not made, or this kernel as unavailable (may be repeated)',
      names,
    )
    .option('--threshold <percent>', 'the loss of speed to accept (default: 5)', percentage)
    .option('--shape <MxNxK>', 'time this shape in place of the default two (may be repeated)', collect)
    .option('--shapes <file>', 'check these shapes in place of the built-in model shapes')
    .addOption(shared.order())
    .addOption(shared.rows())
    .addOption(shared.seed())
    .addOption(shared.repeat().default(3))
    .addOption(shared.explore())
    .addOption(shared.timeout())
    .addOption(shared.jobs())
    .addOption(shared.shard());
  addReportOptions(command).action(async (kernels: string[], flags: GateRequest & ReportFlags) => {
    const { printReport } = await import('../print-report.js');
    const { runGate } = await import('../../gate/node/gate.js');
    await printReport(flags, (listener) => runGate(kernels, flags, listener));
  });
}
