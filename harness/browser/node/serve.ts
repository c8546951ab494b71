// The work of `tilecheck serve`.

import { spawn } from 'node:child_process';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import { servedKernel } from '../job.js';
import { startServer } from './server.js';
import { selectKernels } from '../../node/select-kernels.js';
import { packageVersion } from '../../node/version.js';
import { warnings } from '../../node/publish.js';

export interface ServeFlags {
  backend?: BackendKind;
  host: string;
  port?: number;
  open: boolean;
}

/** The address is printed too, so it does not matter if this fails. */
function openInBrowser(url: string): void {
  const opener = { darwin: 'open', win32: 'explorer' }[process.platform as string] ?? 'xdg-open';
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

export async function runServe(names: readonly string[], { backend, host, port = 0, open }: ServeFlags): Promise<void> {
  // Node takes an empty host to mean every address.
  if (host === '') throw new UsageError('--host needs an address.');
  const entries = await selectKernels(names, backend, warnings().warn);
  const job = async () => ({ version: packageVersion(), kernels: await Promise.all(entries.map(servedKernel)) });
  await job();
  const { url } = await startServer({ host, port, job });
  console.log(`Serving ${url} until Ctrl-C.`);
  if (!/^(127\.|::1$|localhost$)/.test(host)) {
    console.log(
      'Anyone who can reach it can read these kernels. Browsers offer WebGPU and threads only on localhost or over HTTPS.',
    );
  }
  if (open && process.stdout.isTTY) openInBrowser(url);
}
