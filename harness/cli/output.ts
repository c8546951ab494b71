// Prints for every command while it works: warnings, notes and a progress line, all on standard error.

import type { Listener } from '../node/listener.js';
import { printable } from '../report/printable.js';

const REDRAW_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

let drawnAt = 0;
let isDrawn = false;

/** The line rewrites itself, so it shows only on a terminal. */
function drawProgress(line: string): void {
  const { stderr, env } = process;
  if (!stderr.isTTY || env.TERM === 'dumb' || performance.now() - drawnAt < REDRAW_MS) return;
  [drawnAt, isDrawn] = [performance.now(), true];
  stderr.write(CLEAR_LINE + printable(line).slice(0, (stderr.columns || 80) - 1));
}

export function clearProgress(): void {
  if (isDrawn) process.stderr.write(CLEAR_LINE);
  isDrawn = false;
}

/** Prints with the progress line out of the way. */
export function say(text: string, stream: 'log' | 'error' = 'log'): void {
  clearProgress();
  console[stream](text);
}

export const sayJson = (document: unknown): void => say(JSON.stringify(document, null, 2));

export const terminal = {
  warn: (message) => say(printable(`warning: ${message}`), 'error'),
  note: (message) => say(printable(`note: ${message}`), 'error'),
  onProgress: drawProgress,
} satisfies Listener;
