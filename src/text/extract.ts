// Takes a shader out of a string constant in JavaScript, TypeScript or Rust, without running the file.

import { closest } from 'fastest-levenshtein';
import { UsageError } from '../errors.js';
import { type Constant, Constants } from './host-constants.js';
import { type HostToken, hostTokens, isRust } from './host-tokens.js';
import { type MappedText, placeOfOffset, TextBuilder, usageErrorAt } from './mapped-text.js';

const MAX_DEPTH = 32;
const MAX_LOOKUPS = 10_000;

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0' };
const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|u\{([\da-f]{1,5})\}|(\r?\n)([ \t\r\n]*)|([\s\S]))/i;
const FORMAT_BRACES = /\{\{|\}\}|\{[^{}]*\}/;

/** Code round a string that leaves the shader as it is. */
const WRAPPER = /^(?:concat!|indoc!|String::from|(?:\w+::)*Cow::Borrowed)?\(/;
const HARMLESS_CALL = /\.(?:trim|trimStart|trimEnd|to_string|to_owned|into)\(\)$/;
const ARITHMETIC = /^(?:[-+*/%(),]|ceil|floor|min|max)$/;

const sketch = (tokens: HostToken[]): string =>
  tokens.map((token) => (token.kind === 'string' ? '"' : token.text)).join('');

/** Splits at each `separator` outside brackets. */
function split(tokens: HostToken[], separator: string): HostToken[][] {
  const parts: HostToken[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.kind === 'other') depth += Number('([{'.includes(token.text)) - Number(')]}'.includes(token.text));
    if (depth === 0 && token.text === separator) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  return parts.filter((part) => part.length > 0);
}

const insideBrackets = (tokens: HostToken[]): HostToken[] =>
  tokens.slice(tokens.findIndex((token) => token.text === '(') + 1, -1);

class Extractor {
  readonly output: TextBuilder;
  #lookups = 0;

  constructor(
    readonly source: MappedText,
    readonly constants: Constants,
    /** These hide the file's constants of the same names. */
    readonly parameters: readonly string[],
  ) {
    this.output = new TextBuilder(source);
  }

  /** Writes the string that the expression makes. */
  write(tokens: HostToken[], depth: number): void {
    const form = sketch(tokens);
    const terms = split(tokens, '+');
    const named = tokens.length === 1 ? this.#valueOf(tokens[0], depth) : undefined;
    if (depth > MAX_DEPTH) this.#refuse(tokens[0], `constants nest deeper than the limit of ${MAX_DEPTH}.`);
    if (/^(?:[\w$.]+)?"$/.test(form)) this.#writeLiteral(tokens[tokens.length - 1], depth, form === 'String.raw"');
    else if (named) this.write(named, depth + 1);
    else if (terms.length > 1 && this.#isText(terms[0], depth)) for (const term of terms) this.write(term, depth + 1);
    else if (HARMLESS_CALL.test(form)) this.write(tokens.slice(0, -4), depth + 1);
    else if (/^format!\(".*\)$/.test(form)) this.#writeFormat(split(insideBrackets(tokens), ','), depth);
    else if (WRAPPER.test(form) && form.endsWith(')') && form.includes('"')) {
      for (const part of split(insideBrackets(tokens), ',')) this.write(part, depth + 1);
    } else if (/^\[.*\]\.join\("\)$/.test(form)) {
      for (const [index, line] of split(tokens.slice(1, -6), ',').entries()) {
        if (index > 0) this.#writeLiteral(tokens[tokens.length - 2], depth);
        this.write(line, depth + 1);
      }
    } else if (tokens.length > 0) {
      const expression = this.#arithmetic(tokens, depth);
      const text = /^[\d.]+$/.test(expression) ? expression : `{{ ${expression} }}`;
      this.output.insert(text, this.source, tokens[0].offset);
    }
  }

  #refuse(token: HostToken, message: string): never {
    throw usageErrorAt(this.source, token.offset, message);
  }

  #isText(tokens: HostToken[], depth: number): boolean {
    const named = tokens.length === 1 ? this.#valueOf(tokens[0], depth) : undefined;
    return named ? this.#isText(split(named, '+')[0] ?? [], depth + 1) : /^[\w$.]*"$/.test(sketch(tokens));
  }

  /** A variable's value, if the file sets it once, to text or arithmetic. */
  #valueOf(name: HostToken, depth: number): HostToken[] | undefined {
    if (name.kind !== 'name' || this.parameters.includes(name.text)) return undefined;
    if (depth > MAX_DEPTH || ++this.#lookups > MAX_LOOKUPS) {
      this.#refuse(name, `constants nest deeper than ${MAX_DEPTH} levels, or are used more than ${MAX_LOOKUPS} times.`);
    }
    const settings = this.constants.named(name.text).filter((each) => !this.#isProperty(each));
    if (settings.length !== 1 || !settings[0].variable || this.constants.updated.has(name.text)) return undefined;
    const { value } = settings[0];
    const form = sketch(value).replace(/Math\.(?:ceil|floor|min|max)\(/g, '(');
    const isText = /^(?:[\w$.]*"|[\w$]+\+|concat!|\[.*\]\.join)/.test(form) && !form.includes('?');
    // Rust's integer division is not the exact one of a manifest.
    const operators = isRust(this.source) ? /^[\w+*%()-]+$/ : /^[\w$+*/%(),-]+$|^\d+\.\d+$/;
    return isText || (operators.test(form) && !/\w\(/.test(form)) ? value : undefined;
  }

  #isProperty({ name, variable, parameters }: Constant): boolean {
    const after = this.source.text.slice(name.offset + name.text.length, name.offset + 200);
    return !variable && !parameters && /^\s*:/.test(after);
  }

  /** Restates an expression as a manifest would. What the file does not settle is left to `defines`. */
  #arithmetic(tokens: HostToken[], depth: number): string {
    const words = tokens.map((token, index) => {
      const [before, after] = [tokens[index - 1]?.text, tokens[index + 1]?.text];
      if (token.text === 'Math' || (token.text === '.' && before === 'Math')) return '';
      // `config.tile` is known as `config_tile`.
      if (token.text === '.' && tokens[index - 1]?.kind === 'name') return '_';
      if (token.kind === 'number') {
        const value = Number(token.text.replace(/_|(?:[ui](?:8|16|32|64|size))$/g, ''));
        if (Number.isFinite(value)) return String(value);
      }
      const known = ARITHMETIC.test(token.text) && !(token.text === '/' && isRust(this.source));
      if (known && (token.kind !== 'name' || before !== '.' || tokens[index - 2].text === 'Math')) return token.text;
      if (token.kind !== 'name' || after === '(' || after === '!') {
        const fix = 'Only names and arithmetic can be filled in; save the finished shader as a .wgsl file instead.';
        this.#refuse(token, `this part of the shader is known only by running the file. ${fix}`);
      }
      const value = before === '.' || after === '.' ? undefined : this.#valueOf(token, depth);
      if (!value) return token.text;
      return value.length === 1 ? this.#arithmetic(value, depth + 1) : `(${this.#arithmetic(value, depth + 1)})`;
    });
    return words.join('');
  }

  #writeLiteral({ content }: HostToken, depth: number, raw = false): void {
    if (!content) return;
    let from = content.start;
    for (const hole of content.holes) {
      this.#writeText(from, hole.start, raw || content.raw);
      this.write(hole.tokens, depth + 1);
      from = hole.end;
    }
    this.#writeText(from, content.end, raw || content.raw);
  }

  #writeFormat([[template], ...rest]: HostToken[][], depth: number): void {
    const { start, end, raw } = template.content ?? { start: 0, end: 0, raw: true };
    const named = new Map(rest.filter((part) => part[1]?.text === '=').map((part) => [part[0].text, part.slice(2)]));
    let position = 0;
    this.#writeText(start, end, raw, (braces, offset) => {
      if (braces === '{{' || braces === '}}') return this.output.insert(braces[0], this.source, offset);
      const key = braces.slice(1, -1);
      const captured: HostToken = { kind: 'name', text: key, offset };
      const value = /^\d*$/.test(key) ? rest[key === '' ? position++ : Number(key)] : (named.get(key) ?? [captured]);
      if (!value || !/^\w*$/.test(key)) this.#refuse(captured, `${braces} is not a plain argument of format!.`);
      return this.write(value, depth + 1);
    });
  }

  #writeText(start: number, end: number, raw: boolean, onBraces?: (braces: string, offset: number) => void): void {
    const patterns = [...(raw ? [] : [ESCAPE.source]), ...(onBraces ? [FORMAT_BRACES.source] : []), '(?!)'];
    let from = start;
    for (const match of this.source.text.slice(start, end).matchAll(new RegExp(patterns.join('|'), 'g'))) {
      const offset = start + match.index;
      this.output.copy(this.source, from, offset);
      from = offset + match[0].length;
      if (match[0][0] === '\\') this.output.insert(this.#unescape(match), this.source, offset);
      else onBraces?.(match[0], offset);
    }
    this.output.copy(this.source, from, end);
  }

  #unescape([, byte, unit, point, newline, indent, character]: RegExpMatchArray): string {
    if (newline) return isRust(this.source) ? '' : indent;
    if (character) return ESCAPES[character] ?? character;
    return String.fromCodePoint(Number.parseInt(byte ?? unit ?? point, 16));
  }
}

const holdsString = ({ value }: Constant): boolean =>
  value.some((token) => token.kind === 'string') && value[0].text !== '{';

/** The names that `extractString` might take, each with the source text of its strings. */
export function stringConstantsIn(source: MappedText): { name: string; text: string }[] {
  const strings = new Constants(hostTokens(source)).all().filter(holdsString);
  return strings.map(({ name, value }) => ({ name: name.text, text: value.map((token) => token.text).join(' ') }));
}

/**
 * `name` is a variable, a property, or a function with one return. A `${…}` or a field of `format!` takes the file's
 * own constants; any other name in it is left in a `{{ … }}` placeholder.
 */
export function extractString(source: MappedText, name: string): MappedText {
  const constants = new Constants(hostTokens(source));
  const named = constants.named(name);
  const strings = named.filter(holdsString);
  const [constant, rival] = strings.length > 0 ? strings : named.filter(({ value }) => sketch(value).includes('+'));
  if (!constant) {
    const names = stringConstantsIn(source).map((each) => each.name);
    const hint = names.length > 0 ? `Did you mean ${closest(name, names)}?` : 'The file has none.';
    throw new UsageError(`${source.files[0].name} has no string constant named ${name} to extract. ${hint}`);
  }
  const refuse = (message: string) => usageErrorAt(source, constant.name.offset, message);
  if (rival) {
    const { line } = placeOfOffset(source, rival.name.offset);
    throw refuse(`${name} is set here and on line ${line}, so it is unclear which to extract.`);
  }
  if (constants.updated.has(name))
    throw refuse(`${name} is changed later, so its text is known only by running the file.`);
  if (sketch(constant.value).startsWith('include_str!')) {
    throw refuse(`${name} is read from another file. Make that file the manifest's "source", without "extract".`);
  }
  const extractor = new Extractor(source, constants, constant.parameters ?? []);
  extractor.write(constant.value, 0);
  return extractor.output.finish();
}
