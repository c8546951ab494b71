// The whole numbers in a source's text, with its named constants and their products worked out.

import { SHAPE_AXES } from '../../../src/kernel/sizes.js';
import type { SizeLimit } from './wasm.js';

const COMMENTS = /\/\/.*|\/\*[\s\S]*?\*\//g;
const TERM = String.raw`(?<![\w.])(?:0x[\da-f]+[iu]?|\d+[iu]?|[a-z_]\w*)(?![\w.])`;
const CHAIN = String.raw`${TERM}(?:\s*(?:\*|<<|/)\s*${TERM})*`;
const DEFINITION = new RegExp(
  String.raw`\b(?:const|override|let)\s+(\w+)\s*(?::\s*\w+\s*)?=\s*(${CHAIN})\s*[;,]`,
  'gi',
);

/** Each term of a chain such as `4u * TILE`, and each run of known terms multiplied out. The whole chain comes last. */
function valuesIn(chain: string, known: ReadonlyMap<string, number>): number[] {
  const parts = chain.split(/\s*(\*|<<|\/)\s*/);
  const values: number[] = [];
  let total = Number.NaN;
  for (let at = 0; at < parts.length; at += 2) {
    const value = known.get(parts[at]) ?? Number(parts[at].replace(/[iu]$/, ''));
    const joined = { '*': total * value, '/': Math.floor(total / value), '<<': total * 2 ** value }[parts[at - 1]];
    total = joined === undefined || Number.isNaN(total) ? value : joined;
    // A shift of an unknown value multiplies it by a power of two.
    values.push(parts[at - 1] === '<<' ? 2 ** value : value, total);
  }
  return values;
}

function readConstants(source: string) {
  // An attribute's numbers name bindings, and say nothing of sizes.
  const text = source.replace(COMMENTS, '').replace(/@(group|binding|id)\(\w+\)/g, '');
  const known = new Map<string, number>();
  for (const [, name, chain] of text.matchAll(DEFINITION)) {
    const values = valuesIn(chain, known);
    if (values.every(Number.isFinite)) known.set(name, values[values.length - 1]);
  }
  const numbersIn = (part: string) =>
    [...part.matchAll(new RegExp(CHAIN, 'gi'))].flatMap(([chain]) => valuesIn(chain, known));
  return { text, numbersIn };
}

export function constantsInText(source: string): number[] {
  const { text, numbersIn } = readConstants(source);
  return [...numbersIn(text), ...[...text.matchAll(/>>\s*(\d+)/g)].map(([, bits]) => 2 ** Number(bits))];
}

/** The numbers that share a statement with a size, by names such as `dims.M`. */
export function limitsInText(source: string): SizeLimit[] {
  const { text, numbersIn } = readConstants(source);
  return text.split(/[;{}]/).flatMap((statement) => {
    const named = new Set(statement.match(/\w+/g)?.map((word) => NAMED_AXIS.exec(word)?.[1].toLowerCase()));
    return SHAPE_AXES.filter((axis) => named.has(axis)).flatMap((axis) =>
      numbersIn(statement).map((size) => ({ axis, size })),
    );
  });
}

const FACTOR = String.raw`[a-z_][\w.]*|\d+[iu]?`;
const PRODUCT = new RegExp(
  String.raw`(?:\b(\w+)\s*(?::\s*\w+\s*)?=\s*)?((?:${FACTOR})(?:\s*\*\s*(?:${FACTOR}))*)`,
  'gi',
);
const NAMED_AXIS = /^(?:(?:size|dim)_?)?([mnk])(?:_?(?:size|dim))?$/i;

/**
 * The least m·n·k at which a shader's product of all three overflows an i32, if it has one. It goes by names such as
 * `dims.M` and `size_k`, so it can only suggest.
 */
export function overflowInText(source: string): number | undefined {
  const text = source
    .replace(COMMENTS, '')
    .replace(/(?:\b[iu]32\(|(?<!\w)\(|\{\{)\s*([\w.\s*]+?)\s*(?:\)|\}\})/g, '$1');
  const held = new Map<string, string[]>();
  const factorsOf = (term: string) => {
    const name = term.split('.').at(-1) ?? '';
    const axis = NAMED_AXIS.exec(name)?.[1].toLowerCase();
    return held.get(term) ?? [axis ?? term];
  };
  let least: number | undefined;
  for (const [, name, chain] of text.matchAll(PRODUCT)) {
    const factors = chain
      .split(/\s*\*\s*/)
      .flatMap(factorsOf)
      .slice(0, 8);
    if (name && factors.some((factor) => /^[mnk]$/.test(factor))) held.set(name, factors);
    if (!['m', 'n', 'k'].every((axis) => factors.includes(axis))) continue;
    const coefficient = factors.reduce((product, factor) => product * (Number.parseInt(factor, 10) || 1), 1);
    least = Math.min(least ?? Infinity, 2 ** 31 / coefficient);
  }
  return least;
}
