// `tilecheck serve`: a page that tests and times kernels in the browser that opens it.

import type { Command } from 'commander';
import type { ServeRequest } from '../../browser/node/serve.js';
import { kernelCommand, shared, wholeNumber } from '../options.js';
import { say, terminal } from '../output.js';

const EXPOSED =
  'Anyone who can reach it can read these kernels. Browsers offer WebGPU and threads only on localhost or over HTTPS.';

export function define(program: Command): void {
  kernelCommand(program, 'serve', 'test and time kernels in a browser')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <n>', 'the port to listen on (default: any free one)', wholeNumber(0, 65535))
    .addOption(shared.hostCode())
    .option('--no-open', 'only print the address')
    .action(async (kernels: string[], flags: ServeRequest & { open: boolean }) => {
      const { openInBrowser, runServe } = await import('../../browser/node/serve.js');
      const url = await runServe(kernels, flags, terminal);
      say(`Serving ${url} until Ctrl-C.`);
      if (!/^(127\.|::1$|localhost$)/.test(flags.host)) say(EXPOSED);
      if (flags.open && process.stdout.isTTY) openInBrowser(url);
    });
}
