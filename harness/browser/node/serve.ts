// The work of `tilecheck serve`.

import { spawn } from 'node:child_process';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { Listener } from '../../node/listener.js';
import { selectKernels } from '../../node/select-kernels.js';
import { asArgument, shellWord } from '../../report/replay.js';
import { chosenKernels, listedKernels } from './catalogue.js';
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

function commandOf(names: readonly string[], { backend, host, hostCode }: ServeRequest, port: number): string {
  const options = [
    ...(backend ? ['--backend', backend] : []),
    ...(hostCode ? ['--host-code'] : []),
    ...(host === '127.0.0.1' ? [] : ['--host', host]),
  ];
  const kernels = names.map(asArgument);
  return ['tilecheck', 'serve', ...kernels, ...options, '--port', String(port)].map(shellWord).join(' ');
}

/** Resolves to the page's address. */
export async function runServe(names: readonly string[], request: ServeRequest, listener: Listener): Promise<string> {
  const { backend, host, port = 0, hostCode } = request;
  // Node takes an empty host to mean every address.
  if (host === '') throw new UsageError('--host needs an address.');
  // Arguments that are wrong from the start are refused here. What breaks later is shown on the page.
  await selectKernels(names, backend, listener.warn, hostCode);
  const selection = { names, backend, hostCode };
  const server = await startServer({
    host,
    port,
    job: async ({ ids, timing }) => jobOf(await chosenKernels(selection, ids), timing),
    listing: async (taken) => ({ kernels: await listedKernels(selection), command: commandOf(names, request, taken) }),
  });
  return server.url;
}
