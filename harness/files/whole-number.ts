// Reads a seed or a count, for the command line and the page alike.

import { UsageError } from '../../src/errors.js';

export function parseWholeNumber(text: string, least: number, greatest = Number.MAX_SAFE_INTEGER): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= greatest) return Number(text);
  const isBounded = greatest < Number.MAX_SAFE_INTEGER || Number(text) > greatest;
  throw new UsageError(
    `It must be a whole number ${isBounded ? `from ${least} to ${greatest}` : `of ${least} or more`}.`,
  );
}
