// Reads a JSON report back, trusting nothing in it. Fields that a later release adds are kept.

import { z } from 'zod';
import { UsageError } from '../../src/errors.js';
import { outcomeOf } from '../model/outcome.js';
import type { Report } from '../model/report.js';
import { FAILURE_KINDS } from '../model/verdict.js';
import { printable } from './printable.js';

const count = z.int().min(0);
const positive = z.int().min(1);
const string = z.string();
const texts = z.array(string);
const flags = z.array(z.boolean());
const oneLine = z.string().transform(printable);
const shape = { m: count, n: count, k: count };
const cells = z.array(z.union([z.number(), z.enum(['NaN', 'Infinity', '-Infinity'])]));

const adapter = z.looseObject({ vendor: string, architecture: string, description: string, software: z.boolean() });
const machine = { tilecheck: string, engine: string, processor: string, platform: string };
const area = { row: count, col: count, rows: positive, cols: positive };

const grid = z
  .looseObject({
    operand: oneLine,
    outer: z.array(count),
    rows: count,
    cols: count,
    wrong: count,
    map: z.looseObject({
      blockRows: positive,
      blockCols: positive,
      worst: z.array(z.number()),
      cells: z.array(z.tuple([count, count, cells.element, cells.element, cells.element])),
    }),
    window: z.looseObject({ ...area, found: cells, expected: cells, bound: cells, wrong: flags }),
  })
  .refine(({ rows, cols, map, window }) => {
    const lists = [window.found, window.expected, window.bound, window.wrong];
    const blocks = Math.ceil(rows / map.blockRows) * Math.ceil(cols / map.blockCols);
    return (
      map.worst.length === blocks &&
      map.cells.length === blocks &&
      map.worst.some((share) => share > 1) &&
      lists.every(({ length }) => length === window.rows * window.cols)
    );
  }, 'its lists do not fit its size');

const place = z.looseObject({
  file: string,
  line: count.optional(),
  column: count.optional(),
  frame: string.optional(),
});

const failure = z.looseObject({
  ...shape,
  case: oneLine,
  kind: z.enum(FAILURE_KINDS),
  message: z.string(),
  diagnosis: z.string(),
  replay: oneLine,
  count,
  seed: count,
  sameCause: z.boolean().optional(),
  places: z.array(place).optional(),
  grid: grid.optional(),
});

const base = z.looseObject({
  change: z.enum(['added', 'changed', 'unknown']),
  loosened: texts,
  timings: z.array(z.looseObject({ ...shape, ratio: z.number(), least: z.number(), greatest: z.number() })),
});

const branch = z.looseObject({ id: string, place: place.optional(), what: string.optional() });

const coverage = z
  .looseObject({
    branches: count,
    reached: count,
    aimed: count.optional(),
    lists: z.looseObject({ reached: texts, unreached: z.array(branch) }).optional(),
  })
  .refine(({ branches, reached }) => reached <= branches, 'it reached more branches than it has');

const optionalText = string.optional();

const parts = z.looseObject({
  fields: z
    .array(z.looseObject({ name: string, type: string, over: texts, buffer: optionalText, is: optionalText }))
    .optional(),
  decode: z.looseObject({ a: optionalText, b: optionalText }).optional(),
  passes: z.array(z.looseObject({ entry: string, source: string })).optional(),
  shaders: z.array(z.looseObject({ name: string, case: string, source: string })).optional(),
});

const kernel = z
  .looseObject({
    name: z.string(),
    backend: z.enum(['wasm', 'wgsl']),
    status: z.enum(['pass', 'fail', 'unavailable']),
    reason: z.string().optional(),
    optional: z.boolean().optional(),
    inapplicable: z.boolean().optional(),
    label: z.string().optional(),
    digest: z.string().optional(),
    manifest: z.string().optional(),
    adapter: adapter.optional(),
    tile: z.looseObject({ mr: positive, nr: positive, kr: positive }),
    cases: count,
    failed: count,
    suites: z.array(z.looseObject({ name: z.string(), cases: count, failed: count })),
    boundUsed: z.number(),
    seconds: z.number().min(0),
    notChecked: z.array(z.looseObject({ name: z.string(), why: z.string() })),
    // Release 0.1 had no warnings.
    warnings: z.array(z.looseObject({ name: string, message: string, places: z.array(place).optional() })).default([]),
    coverage: coverage.optional(),
    sources: z.array(z.looseObject({ file: string, text: string, unreached: z.array(positive) })).optional(),
    parts: parts.optional(),
    notes: texts,
    failures: z.array(failure),
    base: base.optional(),
  })
  .refine(
    ({ status, failed, failures }) => [failed, failures.length].every((some) => some > 0 === (status === 'fail')),
    'its status contradicts its failures',
  );

const report = z.looseObject({
  schema: z.literal(1),
  seed: count,
  ok: z.boolean(),
  environment: z.looseObject({ ...machine, adapter: adapter.optional() }),
  kernels: z.array(kernel),
  notes: texts.optional(),
  shard: z
    .looseObject({ index: positive, count: positive })
    .refine((shard) => shard.index <= shard.count, 'its index is past its count')
    .optional(),
  settings: z.record(z.string(), z.unknown()).optional(),
  strict: z.looseObject({ allow: texts }).optional(),
  gate: z.looseObject({ allow: texts, base: z.string().optional() }).optional(),
});

export function parseReport(file: string, text: string): Report {
  const refuse = (why: string) => new UsageError(`${file} ${why}`);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    const state = text.trim() ? 'is not a whole JSON document' : 'is empty';
    throw refuse(`${state}. Was its run cut short? A report is what \`test --json\` or \`gate --json\` prints.`);
  }
  const schema = (document as { schema?: unknown } | null)?.schema;
  if (typeof schema === 'number' && schema > 1)
    throw refuse(`has schema ${schema}, and this release reads schema 1. Update tilecheck.`);
  const { data, error } = report.safeParse(document);
  if (error) {
    const [{ path, message }] = error.issues;
    throw refuse(`is not a report of \`test\` or \`gate\`: at ${z.core.toDotPath(path) || 'its top'}, ${message}.`);
  }
  if (data.ok !== (outcomeOf(data) === 0)) throw refuse(`says "ok": ${data.ok}, which its kernels contradict.`);
  return data;
}
