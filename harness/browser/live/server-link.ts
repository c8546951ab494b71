// The page's requests to its server. Workers load their code from it all through a run, so a run that outlives it
// may blame a kernel for a failed load, and has no verdict.

import { parse } from 'devalue';
import type { Job, JobRequest, Listing } from '../job.js';

export class ServerLost extends Error {}

async function textAt(path: string, signal?: AbortSignal): Promise<string> {
  const lost = (): never => {
    signal?.throwIfAborted();
    throw new ServerLost();
  };
  const response = await fetch(path, { signal }).catch(lost);
  const text = await response.text().catch(lost);
  if (!response.ok) throw new Error(text);
  return text;
}

export const fetchListing = async (signal?: AbortSignal): Promise<Listing> =>
  JSON.parse(await textAt('kernels', signal));

export async function fetchJob({ ids = [], timing }: JobRequest, signal?: AbortSignal): Promise<Job> {
  const query = new URLSearchParams([...ids.map((id) => ['kernel', id]), ...(timing ? [['timing', '']] : [])]);
  return parse(await textAt(`job?${query}`, signal));
}

/** Rejects with a ServerLost once the server has gone, even if another takes its place. It never resolves. */
export async function watchServer(signal: AbortSignal): Promise<never> {
  await textAt('alive', signal);
  throw new ServerLost();
}

/** A worker may hear of the loss before the watch does. */
export const confirmServer = (): Promise<unknown> => textAt('./');
