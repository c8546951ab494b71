// The job that the server hands the page. It travels as devalue's JSON, which keeps typed arrays and infinities.

import { KernelError, UnavailableError } from '../../src/errors.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { KernelEntry } from '../check/check-kernel.js';
import type { RunChecksOptions } from '../check/run.js';
import { type PlainError, plainError, revive } from '../isolation/channel.js';
import type { Environment, KernelReport, Report } from '../model/report.js';

/** Compiled, or with the reason why it cannot run. */
export interface ServedKernel {
  info: KernelInfo;
  optional?: boolean;
  error?: PlainError;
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
  | { type: 'error'; error: PlainError };

export async function servedKernel({ info, optional, load }: KernelEntry): Promise<ServedKernel> {
  try {
    return { info: await load(), optional };
  } catch (error) {
    if (!(error instanceof KernelError || error instanceof UnavailableError)) throw error;
    return { info, optional, error: plainError(error) };
  }
}

export function entryOf({ info, optional, error }: ServedKernel): KernelEntry {
  return { info, optional, load: () => (error ? Promise.reject(revive(error)) : Promise.resolve(info)) };
}
