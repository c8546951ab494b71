// A manifest in the making, with a comment on each thing that was guessed.

import { type DirectManifest, directManifest } from '../../src/manifest/schema.js';

type Key = keyof DirectManifest;

const LINE_WIDTH = 110;
const KEY_ORDER =
  '$schema name source builtFrom extract preprocess defines entry tile types shape layout epilogue'.split(' ');

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{ ${Object.entries(value).map(member).join(', ')} }`;
}

const member = ([key, value]: [string, unknown]): string => `${JSON.stringify(key)}: ${inline(value)}`;

function laidOut(key: string, value: unknown): string {
  const line = `  ${member([key, value])}`;
  if (line.length <= LINE_WIDTH || typeof value !== 'object' || value === null) return line;
  const [open, close, items] = Array.isArray(value)
    ? ['[', ']', value.map(inline)]
    : ['{', '}', Object.entries(value).map(member)];
  return `  "${key}": ${open}\n    ${items.join(',\n    ')}\n  ${close}`;
}

/** JSON with one key on each line, below its comments. Keys with nothing in them are left out. */
export function renderManifest(manifest: object, comments: (key: string) => string[] = () => []): string {
  const filled = Object.entries(manifest).filter(
    ([, value]) => value !== undefined && (typeof value !== 'object' || Object.keys(value).length > 0),
  );
  const lines = filled.map(([key, value]) => [...comments(key).map((text) => `  // ${text}`), laidOut(key, value)]);
  return `{\n${lines.map((each) => each.join('\n')).join(',\n')}\n}\n`;
}

export class Draft {
  #guesses: { key: Key; text: string; below?: readonly string[] }[] = [];

  constructor(readonly manifest: Partial<DirectManifest>) {}

  /** `below` are lines of a manifest that the user may take out of their comment. */
  guess(key: Key, text: string, below?: readonly string[]): void {
    const line = text.replace(/\p{Cc}/gu, ' ');
    if (!this.#guesses.some((guess) => guess.key === key && guess.text === line))
      this.#guesses.push({ key, text: line, below });
  }

  /** The user has given this, so it is no guess. */
  settle<K extends Key>(key: K, value: DirectManifest[K]): void {
    this.manifest[key] = value;
    this.#guesses = this.#guesses.filter((guess) => guess.key !== key);
  }

  /** The calls are these, so no single entry is. */
  usePasses(passes: NonNullable<DirectManifest['passes']>): void {
    this.settle('entry', undefined);
    this.manifest.passes = passes;
    this.guess('passes', 'one writes a buffer that the next reads; check the order against your host code');
  }

  /** Only the author knows how a quantized operand is stored, so this stays in a comment. */
  sketchFields(key: Key, buffers: readonly string[]): void {
    const scale = buffers.find((name) => /scale/i.test(name));
    const zero = buffers.find((name) => /zero|(?<![a-z])zps?$/i.test(name));
    if (!scale && !zero) return;
    const over = { j: 'n', g: 'k / 32' };
    const fields = {
      q: { type: zero ? 'u4' : 'i8', over: { j: 'n', p: 'k' } },
      ...(scale && { scale: { type: 'f32', over } }),
      ...(zero && { zero: { type: 'u8', over } }),
    };
    const code = zero ? '(q[j, p] - zero[j, floor(p / 32)])' : 'q[j, p]';
    const names = [scale, zero].filter(Boolean).join(' and ');
    this.guess(
      key,
      `if B is quantized with ${names}, start from these keys, and pass the fields here (docs/fields.md)`,
      [
        ...`${laidOut('fields', fields)},`.split('\n').map((line) => line.slice(2)),
        `${member(['decode', { b: scale ? `${code} * scale[j, floor(p / 32)]` : code }])},`,
      ],
    );
  }

  /** Of several candidates, the one that the user named or else the one that sounds like a matrix product. */
  choose(key: 'entry' | 'extract', candidates: readonly string[]): string {
    const chosen =
      candidates.find((name) => name === this.manifest.name) ??
      candidates.find((name) => /gemm|mat_?mul|mul_?mat/i.test(name) && !/pack|init/i.test(name)) ??
      candidates[0];
    const others = candidates.filter((name) => name !== chosen);
    if (others.length > 0 && chosen !== this.manifest.name)
      this.guess(key, `the file also has ${others.slice(0, 8).join(', ')}`);
    this.manifest[key] = chosen;
    return chosen;
  }

  toString(): string {
    const keys = new Set([...KEY_ORDER, ...Object.keys(directManifest.shape)]) as Set<Key>;
    const ordered = Object.fromEntries([...keys].map((key) => [key, this.manifest[key]]));
    return renderManifest(ordered, (key) =>
      this.#guesses
        .filter((guess) => guess.key === key)
        .flatMap(({ text, below = [] }) => [`GUESS: ${text}`, ...below]),
    );
  }
}
