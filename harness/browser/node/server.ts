// Serves the page and the named kernels, and nothing else. No path of a request is ever looked up on disk.

import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, isIP } from 'node:net';
import { json } from 'node:stream/consumers';
import { stringify } from 'devalue';
import { messageOf, UsageError } from '../../../src/errors.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { packageVersion } from '../../node/version.js';
import { type Job, type JobRequest, type Listing, type PageEvent, servedKernel } from '../job.js';
import { HEADLESS_PAGE, LIVE_PAGE } from '../live/layout.js';
import { withBundle } from './bundle.js';

export interface ServerOptions {
  host: string;
  /** 0 for any free one. */
  port: number;
  /** Every path starts with this, and it ends with a slash. */
  root?: string;
  job(request: JobRequest): Promise<Job>;
  /** Without this the page has no controls, and runs its job at once. */
  listing?(port: number): Promise<Listing>;
  /** Only with this does the server take anything in. */
  onEvent?(event: PageEvent): void;
}

const PAGE_FOLDER = new URL('../../../page/', import.meta.url);

/** A request for a job names every chosen kernel. */
const MOST_HEADER_BYTES = 2 ** 20;

/** With no body, the answer is begun and never ended. */
type Answer = readonly [status: number, type: string, body?: string | Buffer];

const HEADERS = {
  // The first two give the page shared memory, which threads need.
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
};

export async function jobOf(entries: readonly KernelEntry[], timing = false): Promise<Job> {
  const kernels = await Promise.all(entries.map((entry) => servedKernel(withBundle(entry), timing)));
  return { version: packageVersion(), kernels };
}

function jobRequestIn(query: string): JobRequest {
  const parameters = new URLSearchParams(query);
  return { ids: parameters.has('kernel') ? parameters.getAll('kernel') : undefined, timing: parameters.has('timing') };
}

/** Another site can point a name of its own at this address. It cannot do so with a bare address, or with localhost. */
function isOwnName(header: string | undefined, host: string): boolean {
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/i.exec(header ?? '');
  const name = (match?.[1] ?? match?.[2])?.toLowerCase();
  return name !== undefined && (name === 'localhost' || name === host.toLowerCase() || isIP(name) > 0);
}

export async function startServer(options: ServerOptions): Promise<{ url: string; close(): void }> {
  const { host, port, root = '/', listing, onEvent } = options;
  const scripts = new Map(
    readdirSync(PAGE_FOLDER).map((file) => [root + file, readFileSync(new URL(file, PAGE_FOLDER))]),
  );

  async function answer(request: IncomingMessage): Promise<Answer> {
    const [path, query = ''] = (request.url ?? '').split('?');
    if (!isOwnName(request.headers.host, host))
      return [403, 'text/plain', 'This server does not answer to that host name.'];
    if (onEvent && request.method === 'POST' && path === `${root}events`) {
      onEvent((await json(request)) as PageEvent);
      return [200, 'text/plain', ''];
    }
    if (request.method !== 'GET' && request.method !== 'HEAD') return [405, 'text/plain', 'Only GET is allowed.'];
    if (path === root) return [200, 'text/html', listing ? LIVE_PAGE : HEADLESS_PAGE];
    if (path === `${root}job`) return [200, 'application/json', stringify(await options.job(jobRequestIn(query)))];
    if (listing && path === `${root}kernels`) return [200, 'application/json', JSON.stringify(await listing(portOf()))];
    // The page learns that the server has gone when this connection breaks.
    if (listing && path === `${root}alive`) return [200, 'text/plain'];
    const script = scripts.get(path);
    return script ? [200, 'text/javascript', script] : [404, 'text/plain', 'Not found.'];
  }

  const server = createServer({ maxHeaderSize: MOST_HEADER_BYTES }, async (request, response) => {
    const [status, type, body] = await answer(request).catch((error) => [500, 'text/plain', messageOf(error)] as const);
    response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` });
    if (body === undefined) response.flushHeaders();
    else response.end(body);
  });
  const portOf = () => (server.address() as AddressInfo).port;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UsageError(
      `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Choose another --port or --host.`,
    );
  }
  return {
    url: `http://${isIP(host) === 6 ? `[${host}]` : host}:${portOf()}${root}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
