// Cuts the text of a shape list into rows of cells, whichever separator it uses.

import { parse } from 'csv-parse/browser/esm/sync';

export interface Row {
  line: number;
  text: string;
  cells: string[];
  /** A comment, which counts only if it names the columns. */
  commented: boolean;
}

/** Where a file could be cut in two ways, the earlier wins: commas and spaces also occur inside cells. */
const SEPARATORS = ['\t', ';', '|', ',', ' '];
/** A spreadsheet's error, such as `#DIV/0!`, starts no comment. */
const COMMENT_MARK = /^\s*(?:#+(?![A-Z/0]+[!?]|N\/A)|\/\/|%|--(?=\s))/;
const TRAILING_COMMENT = /\s(?:#|\/\/)(?:\s[^"]*|[^",;|\t]*)$/;

/** Joins the lines of a quoted cell that spans several. */
function logicalLines(text: string): { line: number; text: string }[] {
  const physical = text.split(/\r\n|[\r\n]/);
  const lines: { line: number; text: string }[] = [];
  const oddQuotes = (line: string) => line.split('"').length % 2 === 0;
  for (let first = 0; first < physical.length; first++) {
    const start = physical[first];
    const opens = oddQuotes(start) && !COMMENT_MARK.test(start) && /(?:^|[\t;|,]) *"(?:[^"]|"")*$/.test(start);
    const more = opens ? physical.slice(first + 1, first + 20).findIndex(oddQuotes) + 1 : 0;
    lines.push({ line: first + 1, text: physical.slice(first, first + more + 1).join(' ') });
    first += more;
  }
  return lines;
}

function cut(text: string, separator: string): string[] {
  // `128 x 384 x 384` is one cell.
  const joined = () => text.trim().replace(/(?<=\d) +([x×*]) +(?=\d)/gi, '$1');
  const line = separator === ' ' ? joined().replace(/\s+/g, ' ') : text;
  let cells = line.split(separator);
  if (line.includes('"')) {
    try {
      [cells] = parse(line, { delimiter: separator, ltrim: separator === ',', relax_quotes: true });
    } catch {
      // A quote that never closes is part of its cell.
    }
  }
  return cells.map((cell) => cell.trim());
}

/** The file's rows under each separator that it might use. Blank rows and ruled lines are left out. */
export function readingsOf(text: string): { separator: string; rows: Row[] }[] {
  const lines = logicalLines(text.replace(/[\u200b-\u200f\u2060\ufeff]/g, '').normalize('NFKC'))
    .filter((line) => /[\p{L}\p{N}]/u.test(line.text) && !/^"?sep=.?"?$/i.test(line.text))
    .map(({ line, text: whole }) => ({
      line,
      commented: COMMENT_MARK.test(whole),
      text: whole.replace(COMMENT_MARK, '').replace(TRAILING_COMMENT, ''),
    }));
  return SEPARATORS.filter((separator) => separator === ' ' || text.includes(separator)).map((separator) => ({
    separator,
    rows: lines.map((line) => ({ ...line, cells: cut(line.text, separator) })),
  }));
}
