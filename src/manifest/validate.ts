// Holds a manifest to its schema, and words the first breach with its fix.

import { z } from 'zod';
import type { UsageError } from '../errors.js';
import { quoted, suggest } from '../suggest.js';
import { checkTuned, withSizes } from './defines.js';
import type { ManifestDocument, Path } from './document.js';
import { withFormats } from './formats/expand.js';
import { directManifest, fusedManifest, hostManifest, type Manifest, type WrittenManifest } from './schema.js';

type Issue = z.core.$ZodIssue;

const KINDS: Readonly<Record<string, string>> = {
  int: 'a whole number',
  number: 'a number',
  string: 'a string',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

const EXAMPLES: Readonly<Record<string, string>> = { source: '"gemm.ts"', tile: '{ "mr": 4, "nr": 8 }' };

function show(value: unknown): string {
  const text = typeof value === 'number' ? String(value) : (JSON.stringify(value) ?? 'nothing');
  return text.length > 40 ? `${text.slice(0, 40)}…` : text;
}

function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  if (schema instanceof z.ZodOptional) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, path.slice(1));
  if (!(schema instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(schema.shape) : keysAt(schema.shape[path[0]], path.slice(1));
}

/** What an alternative of a union wants, if the value is not even of its kind. */
function kindWanted(issue: Issue, input: unknown): string | undefined {
  if (issue.path.length > 0) return undefined;
  if (issue.code === 'invalid_type') return issue.expected === 'int' ? undefined : KINDS[issue.expected];
  return issue.code === 'invalid_value' && typeof input !== 'string' ? quoted(issue.values.map(String)) : undefined;
}

function explain(document: ManifestDocument, schema: z.ZodType, issue: Issue, outer: Path = []): UsageError {
  const path = [...outer, ...(issue.path as Path)];
  const input = path.reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], document.value);
  const fail = (message: string) => document.error(path, message);
  if (input === undefined && path.length > 0 && issue.code !== 'invalid_key') {
    const example = EXAMPLES[path.join()];
    return fail(`this key is required. Add it${example ? `, as in "${path[0]}": ${example}` : ''}.`);
  }
  switch (issue.code) {
    case 'unrecognized_keys': {
      const [key] = issue.keys;
      const forDirect = schema !== directManifest && path.length === 0 && key in directManifest.shape;
      const hint = 'Only a direct kernel has it: remove it, or remove "abi".';
      const fix = forDirect ? hint : suggest(key, keysAt(schema, path));
      return document.error([...path, key], `unknown key. ${fix}`, 'key');
    }
    case 'invalid_union': {
      const near = issue.errors.find(([first]) => !kindWanted(first, input));
      if (near) return explain(document, schema, firstOf(near), path);
      const kinds = issue.errors.map(([first]) => kindWanted(first, input));
      return fail(`this must be ${kinds.join(' or ')}, not ${show(input)}.`);
    }
    case 'invalid_value': {
      if (path.join() === 'version') return fail(`this tilecheck reads version 1, not ${show(input)}. Upgrade it.`);
      const known = path.join() === 'abi' ? ['direct', 'fused', 'host'] : issue.values.map(String);
      return fail(`${show(input)} is not allowed here. ${suggest(String(input).slice(0, 40), known)}`);
    }
    case 'invalid_type':
      return fail(`this must be ${KINDS[issue.expected] ?? issue.expected}, not ${show(input)}.`);
    case 'too_small':
    case 'too_big': {
      const bound = issue.code === 'too_small' ? `at least ${issue.minimum}` : `at most ${issue.maximum}`;
      return fail(`${typeof input === 'number' ? 'this' : 'its length'} must be ${bound}.`);
    }
    case 'invalid_key':
      return document.error(path, `${issue.issues[0].message}.`, 'key');
    default:
      return fail(`${issue.message}.`);
  }
}

/** A misspelt key also makes a required one go missing, and says more. */
const firstOf = (issues: Issue[]): Issue => issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];

function sourceOf(document: ManifestDocument, { source, passes = [] }: WrittenManifest): string {
  const lacking = passes.findIndex((pass) => pass.source === undefined);
  const found = source ?? (lacking < 0 ? passes[0]?.source : undefined);
  if (found !== undefined) return found;
  if (lacking < 0)
    throw document.error(['source'], `this key is required. Add it, as in "source": ${EXAMPLES.source}.`);
  throw document.error(['passes', lacking], 'this pass has no "source". Give it one, or give the manifest one.');
}

export function validateManifest(document: ManifestDocument): Manifest {
  const { abi } = (document.value ?? {}) as { abi?: unknown };
  const schema = abi === 'fused' ? fusedManifest : abi === 'host' ? hostManifest : directManifest;
  const result = schema.safeParse(document.value);
  if (result.success) {
    const { data } = result;
    const withSource = (written: WrittenManifest) => ({
      ...withFormats(document, written),
      source: sourceOf(document, written),
    });
    const manifest = data.abi === 'fused' ? withSizes(document, data) : withSource(withSizes(document, data));
    checkTuned(document, manifest);
    return manifest;
  }
  const { issues } = result.error;
  const ofFormat = issues.find(({ path }) => path[0] === 'version' || path[0] === 'abi');
  throw explain(document, schema, ofFormat ?? firstOf(issues));
}
