// The callbacks through which a command's work reports to its caller before there is a result.

import type { KernelReport } from '../model/report.js';

export interface Listener {
  /** Says that a kernel which the user may expect is not selected. */
  warn(message: string): void;
  note(message: string): void;
  onProgress?(line: string): void;
  /** Called before any kernel runs, so that a run that is cut short can still be repeated. */
  onSeed?(seed: number): void;
  /** Called as each kernel ends. */
  onKernel?(kernel: KernelReport): void;
}

/** Passes each warning on, and keeps it for the report's notes. */
export function keepWarnings(listener: Listener): { warn: Listener['warn']; warnings: string[] } {
  const warnings: string[] = [];
  const warn = (message: string) => {
    warnings.push(message);
    listener.warn(message);
  };
  return { warn, warnings };
}
