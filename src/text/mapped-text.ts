// Text that remembers where in the user's files each part of it came from. It is plain data.

import { KernelError, type SourcePlace, UsageError } from '../errors.js';
import { describePlace, lineStarts, placeAt } from './code-frame.js';

/** The most characters that includes, macros and placeholders may make of one source. */
export const MAX_TEXT_LENGTH = 4 << 20;

/** From `at` to the next span, the text is a copy of `file` from `origin` on, or stands for what is at `origin`. */
interface Span {
  at: number;
  file: number;
  origin: number;
  copied: boolean;
}

export interface MappedText {
  text: string;
  /** The first is the file that the user named. */
  files: { name: string; text: string }[];
  spans: Span[];
}

export function plainText(file: string, text: string): MappedText {
  return { text, files: [{ name: file, text }], spans: [{ at: 0, file: 0, origin: 0, copied: true }] };
}

/** The index of the last of the ascending `parts` that starts at or before `offset`. */
export function lastAtOrBefore<T>(parts: readonly T[], offset: number, startOf: (part: T) => number): number {
  let [low, high] = [0, parts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (startOf(parts[middle]) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

const spanIndexAt = ({ spans }: MappedText, offset: number): number => lastAtOrBefore(spans, offset, ({ at }) => at);

const originOf = (span: Span, offset: number): number => span.origin + (span.copied ? offset - span.at : 0);

/** The index of the file that the text at `offset` came from, and the offset in that file. */
export function originAt(source: MappedText, offset: number): [file: number, offset: number] {
  const span = source.spans[spanIndexAt(source, offset)];
  return [span.file, originOf(span, offset)];
}

export function placeOfOffset(source: MappedText, offset: number): SourcePlace {
  if (source.spans.length === 0) return { file: source.files[0].name };
  const [file, origin] = originAt(source, offset);
  return placeAt(source.files[file].name, source.files[file].text, origin);
}

/** The place in the user's file of a line and column of `source.text`, both counted from 1. */
export function placeOf(source: MappedText, line: number, column?: number): SourcePlace {
  const start = lineStarts(source.text)[line - 1] ?? source.text.length;
  const indent = /^[ \t]*/.exec(source.text.slice(start))?.[0].length ?? 0;
  return placeOfOffset(source, start + (column ? column - 1 : indent));
}

/** For a fault in the source itself. */
export function compileErrorAt(source: MappedText, offset: number, message: string): KernelError {
  return new KernelError('compile', message, [placeOfOffset(source, offset)]);
}

/** For a source that does not fit its manifest, or goes past a limit. */
export function usageErrorAt(source: MappedText, offset: number, message: string): UsageError {
  const place = placeOfOffset(source, offset);
  return new UsageError([`${describePlace(place)}: ${message}`, place.frame].filter(Boolean).join('\n'));
}

/** Builds one mapped text from pieces of others. */
export class TextBuilder {
  readonly #result: MappedText;

  constructor(root: MappedText) {
    this.#result = { text: '', files: [root.files[0]], spans: [] };
  }

  copy(source: MappedText, start: number, end: number): void {
    for (let index = spanIndexAt(source, start), from = start; from < end; index++) {
      const to = Math.min(source.spans[index + 1]?.at ?? end, end);
      this.#append(source.text.slice(from, to), source, from, source.spans[index].copied);
      from = to;
    }
  }

  /** Adds text that stands for whatever is at `offset` in `source`. */
  insert(text: string, source: MappedText, offset: number): void {
    this.#append(text, source, offset, false);
  }

  finish(): MappedText {
    return this.#result;
  }

  #append(text: string, source: MappedText, offset: number, copied: boolean): void {
    if (text === '') return;
    const { files, spans } = this.#result;
    const at = this.#result.text.length;
    if (at + text.length > MAX_TEXT_LENGTH) {
      throw usageErrorAt(source, offset, `the source grows past the limit of ${MAX_TEXT_LENGTH} characters here.`);
    }
    const [index, origin] = originAt(source, offset);
    const known = files.findIndex(({ name }) => name === source.files[index].name);
    const file = known >= 0 ? known : files.push(source.files[index]) - 1;
    const last = spans.at(-1);
    const continues = last?.file === file && last.copied === copied && originOf(last, at) === origin;
    if (!continues) spans.push({ at, file, origin, copied });
    this.#result.text += text;
  }
}
