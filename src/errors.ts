// The three ways in which work is refused or goes wrong. Each has its own exit code on the command line.

/** A place in a user's own file. Lines and columns count from 1. */
export interface SourcePlace {
  file: string;
  line?: number;
  column?: number;
  /** The lines around it, ready to print. */
  frame?: string;
}

/** The caller's arguments or files are wrong. The message names the cause and the fix. */
export class UsageError extends Error {
  override name = 'UsageError';
  /** Where the mistake is, if it is in a file. */
  declare places?: SourcePlace[];
}

/** This machine lacks what the work needs. The message says how to get it. */
export class UnavailableError extends Error {
  override name = 'UnavailableError';
}

/** A kernel did not compile, went past a limit or stopped abnormally. */
export class KernelError extends Error {
  override name = 'KernelError';

  constructor(
    readonly kind: 'compile' | 'limit' | 'trap',
    message: string,
    readonly places: SourcePlace[] = [],
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
