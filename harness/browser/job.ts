// What the server hands the page. It travels as devalue's JSON, which keeps typed arrays and infinities.

import { KernelError, type SourcePlace } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { KernelEntry } from '../check/check-kernel.js';
import type { RunChecksOptions } from '../check/run.js';
import type { Environment, KernelReport, Report } from '../model/report.js';

/** Compiled, or with the reason why it did not compile. */
export interface ServedKernel {
  info: KernelInfo;
  optional?: boolean;
  error?: { kind: KernelError['kind']; message: string; places: SourcePlace[] };
}

export interface Job {
  version: Environment['tilecheck'];
  kernels: ServedKernel[];
  /** For a headless run, which starts by itself and sends its events back. */
  run?: Omit<RunChecksOptions, 'onKernel' | 'onProgress'>;
}

export type PageEvent =
  | { type: 'progress'; name: string; counts: [done: number, total: number, failed: number] }
  | { type: 'kernel'; kernel: KernelReport }
  | { type: 'report'; report: Report }
  | { type: 'error'; name: string; message: string };

export async function servedKernel({ info, optional, load }: KernelEntry): Promise<ServedKernel> {
  try {
    return { info: await load(), optional };
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    const { kind, message, places } = error;
    return { info, optional, error: { kind, message, places } };
  }
}

export function entryOf({ info, optional, error }: ServedKernel): KernelEntry {
  const load = () =>
    error ? Promise.reject(new KernelError(error.kind, error.message, error.places)) : Promise.resolve(info);
  return { info, optional, load };
}
