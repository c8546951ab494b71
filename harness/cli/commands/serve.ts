// `tilecheck serve`: a page that tests and times kernels in the browser that opens it.

import type { Command } from 'commander';
import { backendOption, KERNELS_HELP, wholeNumber } from '../options.js';
import type { ServeFlags } from '../../browser/node/serve.js';

export function define(program: Command): void {
  program
    .command('serve')
    .description('test and time kernels in a browser')
    .argument('[kernels...]', KERNELS_HELP)
    .addOption(backendOption())
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <n>', 'the port to listen on (default: any free one)', wholeNumber(0, 65535))
    .option('--no-open', 'only print the address')
    .action(async (kernels: string[], flags: ServeFlags) => (await import('../../browser/node/serve.js')).runServe(kernels, flags));
}
