// The work of `tilecheck serve`.

import { spawn } from 'node:child_process';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { Listener } from '../../node/listener.js';
import { selectKernels } from '../../node/select-kernels.js';
import { jobOf, startServer } from './server.js';

export interface ServeRequest {
  backend?: BackendKind;
  host: string;
  port?: number;
  hostCode?: boolean;
}

/** The address is printed too, so it does not matter if this fails. */
export function openInBrowser(url: string): void {
  const opener = { darwin: 'open', win32: 'explorer' }[process.platform as string] ?? 'xdg-open';
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

/** Resolves to the page's address. */
export async function runServe(names: readonly string[], request: ServeRequest, listener: Listener): Promise<string> {
  const { backend, host, port = 0 } = request;
  // Node takes an empty host to mean every address.
  if (host === '') throw new UsageError('--host needs an address.');
  const entries = await selectKernels(names, backend, listener.warn, request.hostCode);
  const job = () => jobOf(entries);
  await job();
  return (await startServer({ host, port, job })).url;
}
