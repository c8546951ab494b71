// Fills the `{{ EXPRESSION }}` placeholders of a text source.

import { UsageError } from '../errors.js';
import { type MappedText, TextBuilder, usageErrorAt } from './mapped-text.js';

// Comments are matched only to be passed over. An expression holds no `;`, `=` or brace, so `{{ x = 1; }}` stays code.
const COMMENT_OR_PLACEHOLDER = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|\{\{(?!\{)([^{};=\r\n]*)\}\}/g;

function findPlaceholders(text: string): { expression: string; start: number; end: number }[] {
  return Array.from(text.matchAll(COMMENT_OR_PLACEHOLDER))
    .filter((match) => match[1]?.trim())
    .map((match) => ({ expression: match[1].trim(), start: match.index, end: match.index + match[0].length }));
}

/** Each distinct expression, in order of appearance. */
export function placeholdersIn(source: MappedText): string[] {
  return [...new Set(findPlaceholders(source.text).map(({ expression }) => expression))];
}

/** A UsageError from `evaluate` is given the placeholder's place. */
export function fillPlaceholders(source: MappedText, evaluate: (expression: string) => string | number): MappedText {
  const builder = new TextBuilder(source);
  let copiedTo = 0;
  for (const { expression, start, end } of findPlaceholders(source.text)) {
    builder.copy(source, copiedTo, start);
    let value: string;
    try {
      value = String(evaluate(expression));
    } catch (error) {
      throw error instanceof UsageError ? usageErrorAt(source, start, error.message) : error;
    }
    builder.insert(value, source, start);
    copiedTo = end;
  }
  builder.copy(source, copiedTo, source.text.length);
  return builder.finish();
}
