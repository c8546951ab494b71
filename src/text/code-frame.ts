// Shows a place in a source file: its position, and the lines around it.

import type { SourcePlace } from '../errors.js';

const CONTEXT_LINES = 1;
const WIDTH = 110;

const LINE_BREAK = /\r\n|[\r\n]/g;

/** A source is untrusted, so none of its control characters may reach a terminal. */
const withoutControls = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

function codeFrame(text: string, line: number, column?: number): string | undefined {
  const lines = text.split(LINE_BREAK);
  if (line < 1 || line > lines.length) return undefined;
  const last = Math.min(line + CONTEXT_LINES, lines.length);
  const gutter = String(last).length;
  const skipped = column !== undefined && column > WIDTH ? column - WIDTH / 2 : 0;
  const frame: string[] = [];
  for (let number = Math.max(line - CONTEXT_LINES, 1); number <= last; number++) {
    const whole = lines[number - 1];
    const shown = withoutControls(whole.slice(skipped, skipped + WIDTH)) + (whole.length > skipped + WIDTH ? '…' : '');
    frame.push(`${number === line ? '>' : ' '} ${String(number).padStart(gutter)} | ${shown}`.trimEnd());
    if (number === line && column) frame.push(`  ${' '.repeat(gutter)} | ${'^'.padStart(column - skipped)}`);
  }
  return frame.join('\n');
}

/** Lines and columns count from 1. */
export function placeIn(file: string, text: string, line: number, column?: number): SourcePlace {
  const frame = codeFrame(text, line, column);
  return { file, line, ...(column ? { column } : {}), ...(frame ? { frame } : {}) };
}

/** The offset at which each line starts. */
export function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(LINE_BREAK), (match) => match.index + match[0].length)];
}

export function placeAt(file: string, text: string, offset: number): SourcePlace {
  const starts = lineStarts(text.slice(0, offset));
  return placeIn(file, text, starts.length, offset - starts[starts.length - 1] + 1);
}

/** `file:line:column`, as editors and terminals link it. */
export function describePlace({ file, line, column }: SourcePlace): string {
  return [file, line, line && column].filter(Boolean).join(':');
}
