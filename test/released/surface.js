// Describes a build's public surface as lists of facts, so that a later build can be shown to have each of them.

import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';

export const FILES = fileURLToPath(new URL('files/', import.meta.url));

export const stored = (name) => JSON.parse(readFileSync(FILES + name, 'utf8'));

export function assertKeeps(released, now, what) {
  assert.ok(released.length > 0, `nothing is recorded for ${what}`);
  const lost = released.filter((fact) => !now.includes(fact));
  assert.ok(lost.length === 0, `${what} has lost:\n${lost.join('\n')}`);
}

/** A module's values, with the members of its classes and namespaces. */
export function exportsOf(module) {
  return Object.entries(module).flatMap(([name, value]) => {
    const statics = Object.getOwnPropertyNames(value).filter((key) => typeof value[key] === 'function');
    const members = Object.getOwnPropertyNames(value.prototype ?? {}).filter((key) => key !== 'constructor');
    return [
      `${name}: ${typeof value}`,
      ...statics.map((key) => `${name}.${key}`),
      ...members.map((key) => `${name}#${key}`),
    ];
  });
}

/** The path and type of every field, as `kernels[].tile.mr: number`. */
export function fieldsOf(value, path = '') {
  if (value === null) return [];
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  const inner = Array.isArray(value)
    ? value.flatMap((item) => fieldsOf(item, `${path}[]`))
    : Object.entries(value).flatMap(([key, item]) => fieldsOf(item, path ? `${path}.${key}` : key));
  return [...new Set([`${path}: ${Array.isArray(value) ? 'list' : 'object'}`, ...inner])];
}

/** The arguments and flags in a command's help: whether each takes a value, its choices, and a default of one word. */
export function flagsOf(help) {
  const entries = help.replace(/\n {6,}/g, ' ').match(/^ {2}-.*/gm);
  const operands = /^Usage: .*\[options\](.*)/.exec(help)[1].trim();
  return [
    `arguments: ${operands.replace(/\w+/g, 'x') || 'none'}`,
    ...entries.flatMap((entry) => {
      const [, names, value] = /^ {2}((?:-\w, )?--[\w-]+)( <)?/.exec(entry);
      const choices = /choices: ((?:"[^"]*"(?:, )?)+)/.exec(entry)?.[1].match(/"[^"]*"/g) ?? [];
      const fallback = /default: "?([\w.]+)"?\)/.exec(entry)?.[1];
      const facts = [
        value ? 'takes a value' : 'is a switch',
        ...choices.map((choice) => `takes ${choice}`),
        ...(fallback ? [`defaults to ${fallback}`] : []),
        ...(entry.includes('may be repeated') ? ['may be repeated'] : []),
      ];
      return facts.map((fact) => `${names} ${fact}`);
    }),
  ];
}

/** The keys that a JSON schema allows, and the words that each may be. */
export function keysOf(schema, node = schema, path = '', depth = 0) {
  if (depth > 8) return [];
  const inside = (child, where = path) => keysOf(schema, child, where, depth + 1);
  if (node.$ref) return inside(node.$ref.split('/').reduce((at, key) => (key === '#' ? schema : at[key]), schema));
  const facts = [
    ...Object.entries(node.properties ?? {}).flatMap(([key, child]) => [
      `${path}.${key}`,
      ...inside(child, `${path}.${key}`),
    ]),
    ...(node.enum ?? (node.const === undefined ? [] : [node.const])).map((word) => `${path} = ${word}`),
    ...[node.anyOf, node.oneOf, node.allOf, node.items].flat().flatMap((child) => (child ? inside(child) : [])),
    ...(typeof node.additionalProperties === 'object' ? inside(node.additionalProperties, `${path}.*`) : []),
  ];
  return [...new Set(facts)];
}
