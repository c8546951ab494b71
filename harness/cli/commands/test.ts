// `tilecheck test`: compares kernels with the reference.

import { type Command, Option } from 'commander';
import type { Runner } from '../../node/check-run.js';
import type { TestRequest } from '../../node/test.js';
import { defineOption } from '../define-option.js';
import { addReportOptions, collect, kernelCommand, names, shared } from '../options.js';
import { say } from '../output.js';
import type { ReportFlags } from '../print-report.js';

type TestFlags = TestRequest & ReportFlags & { watch?: boolean; browser?: boolean };

export function define(program: Command): void {
  const oneCase = new Option('--case <id>', 'only this case (may be repeated)').argParser(collect);
  const data = new Option(
    '--data <file>',
    "run operands from an .npz, a folder of .npy files, or a model's .gguf or .safetensors",
  );
  const command = kernelCommand(program, 'test', 'check kernels against the reference')
    .option('--suite <name>', 'only this suite (may be repeated); docs/suites.md lists them', names)
    .addOption(oneCase.conflicts(['suite', 'shapes']))
    .addOption(shared.seed())
    .addOption(shared.repeat())
    .addOption(shared.explore().conflicts(['case', 'data']))
    .option('--quick', 'a sample of the cases')
    .option('--bail', 'stop a kernel at its first failing case')
    .addOption(defineOption())
    .addOption(shared.hostCode())
    .addOption(shared.strict())
    .option('--allow <name>', 'with --strict, accept this warning (may be repeated)', names)
    .addOption(new Option('--watch', 'run again when a kernel changes').conflicts('json'))
    .addOption(shared.timeout())
    .option('--shapes <file>', 'run these shapes in place of the built-in model shapes')
    .addOption(shared.order())
    .addOption(shared.rows())
    .addOption(data.conflicts(['suite', 'case', 'shapes']))
    .option('--tensor <name>', "the model's weight to run (default: the first that the kernel takes)")
    .option('--dump <dir>', 'write each reported failure as an .npz')
    .addOption(new Option('--browser', 'run in a headless Chrome or Chromium').conflicts('dump'))
    .addOption(shared.jobs())
    .addOption(shared.shard());
  addReportOptions(command).action(async (kernels: string[], flags: TestFlags) => {
    const { printReport } = await import('../print-report.js');
    const { runTest } = await import('../../node/test.js');
    const inBrowser = flags.browser ? (await import('../../browser/node/headless.js')).runInBrowser : undefined;
    const request = { ...flags, onDump: (line: string) => say(line, 'error') };
    const run = (runner?: Runner) =>
      printReport(flags, (listener) => runTest(kernels, { ...request, runner: inBrowser ?? runner }, listener));
    await (flags.watch ? (await import('../../node/watch.js')).watchKernels(kernels, run, say) : run());
  });
}
