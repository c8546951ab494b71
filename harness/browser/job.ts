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
  /** The build that a benchmark times. */
  optimized?: KernelInfo;
  optional?: boolean;
  error?: PlainError;
}

/** What the server offers now. Nothing in it has been compiled. */
export interface Listing {
  /** `id` is a manifest's path or a shipped kernel's name. `error` says why a manifest cannot be read. */
  kernels: { id: string; label: string; error?: string }[];
  /** Starts the server again, at the same address. */
  command: string;
}

export interface JobRequest {
  /** By default, all that the server offers. */
  ids?: string[];
  timing?: boolean;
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

export async function servedKernel({ info, optional, load }: KernelEntry, timing = false): Promise<ServedKernel> {
  try {
    return {
      info: await load(),
      optimized: timing && info.origin ? await load({ optimize: true }) : undefined,
      optional,
    };
  } catch (error) {
    if (!(error instanceof KernelError || error instanceof UnavailableError)) throw error;
    return { info, optional, error: plainError(error) };
  }
}

export function entryOf({ info, optimized = info, optional, error }: ServedKernel): KernelEntry {
  const load: KernelEntry['load'] = async (options) => {
    if (error) throw revive(error);
    return options?.optimize ? optimized : info;
  };
  return { info, optional, load };
}
