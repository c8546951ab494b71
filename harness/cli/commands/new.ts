// `tilecheck new`: a working fused kernel to start from, or a manifest for a kernel that exists.

import { type Command, Option } from 'commander';
import type { NewOptions } from '../../draft/node/new-kernel.js';

export function define(program: Command): void {
  program
    .command('new')
    .description('write a working kernel to start from, or draft the manifest of one that you have')
    .argument('[name]', "the kernel's name; with --from it also picks an entry point or constant of that name")
    .addOption(new Option('--backend <kind>', 'where the kernel runs (default: wasm)').choices(['wasm', 'wgsl']))
    .addOption(new Option('--host', 'a JavaScript module that drives WebGPU itself').conflicts(['from', 'tile']))
    .option('--tile <MRxNR>', 'the rows and columns of one tile')
    .option('--dir <folder>', 'where to write', '.')
    .option('--from <file>', 'draft a manifest for this .ts, .wasm, .wat or .wgsl file, or WGSL in .js, .ts or .rs')
    .action(async (name: string | undefined, options: NewOptions) => {
      const { newKernel } = await import('../../draft/node/new-kernel.js');
      console.log((await newKernel(name, options)).join('\n'));
    });
}
