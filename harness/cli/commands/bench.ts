// `tilecheck bench`: times kernels against the machine's ceilings, each other and other libraries.

import { type Command, Option } from 'commander';
import { MOST_THREADS } from '../../bench/limits.js';
import type { BenchRequest } from '../../bench/node/bench.js';
import { defineOption } from '../define-option.js';
import {
  collect,
  KERNELS_HELP,
  kernelCommand,
  listOf,
  names,
  positiveNumber,
  shared,
  wholeNumber,
} from '../options.js';
import { clearProgress, sayJson, terminal } from '../output.js';

export function define(program: Command): void {
  const help = `${KERNELS_HELP}; or auto or auto-no-relaxed, for the library's own choice`;
  const level = new Option('--level <level>', 'only micro-kernels, or only whole products');
  const threadCounts = listOf(wholeNumber(1, MOST_THREADS));
  kernelCommand(program, 'bench', 'time kernels', help)
    .option('--shape <MxNxK>', 'time this product (may be repeated)', collect)
    .option('--shapes <file>', 'time these shapes in place of the built-in model shapes')
    .addOption(shared.order())
    .addOption(shared.rows())
    .option('--type <types>', 'only kernels of these types, such as f32,i8,q4_0 (default for auto: f32)', names)
    .addOption(
      new Option('--precision <type>', "let auto round its operands, as a product's precision does").choices([
        'f16',
        'q8_0',
      ]),
    )
    .addOption(
      new Option('--bias-clamp', 'end the products of fused kernels with a bias and a clamp').conflicts('peers'),
    )
    .option('--threads <counts>', 'wasm threads; several, as in 1,2, are compared (default: 1)', threadCounts)
    .addOption(level.choices(['micro', 'product']))
    .option(
      '--baseline <kernel>',
      'give speeds as multiples of this kernel, or of auto (default: the first of several)',
    )
    .option('--no-baseline', 'compare with no baseline, which takes less time')
    .addOption(new Option('--explain', 'also count what each kernel does, and advise on its speed').conflicts('csv'))
    .option('--peers', 'also time TensorFlow.js, onnxruntime-web, jax-js and LiteRT.js (see `tilecheck peers`)')
    .option('--revectorize', "also time wasm kernels under V8's experimental revectorizer")
    .option('--time <seconds>', 'for each measurement', positiveNumber, 0.2)
    .option('--timeout <seconds>', 'for one turn, before the allowance for its work (default: 20)', positiveNumber)
    .addOption(defineOption())
    .addOption(shared.hostCode())
    .addOption(shared.seed())
    .addOption(shared.json().conflicts('csv'))
    .option('--csv', 'print CSV')
    .option('--html <file>', 'also write a page with plots')
    .action(async (kernels: string[], flags: BenchRequest & { json?: boolean; csv?: boolean }) => {
      const { benchKernels } = await import('../../bench/node/bench.js');
      const { formatBench, formatCsv } = await import('../../bench/report/text.js');
      const report = await benchKernels(kernels, flags, terminal).finally(clearProgress);
      if (flags.json) sayJson(report);
      else process.stdout.write((flags.csv ? formatCsv : formatBench)(report));
      process.exitCode = (await import('../../bench/run.js')).benchExitCode(report);
    });
}
