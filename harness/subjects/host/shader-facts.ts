// What a glance at a generated shader's text tells. A survey sees hundreds, which is too many to parse.

import { batchOf, type Case } from '../../model/case.js';
import type { Dispatch, Program } from './gpu/commands.js';

const WORKGROUP_SIZE = /@workgroup_size\(([^)]*)\)/;
const ENABLE = /\benable\s[^;]*;/g;

const SIGNS_OF_FEATURES: Record<string, RegExp> = {
  'shader-f16': /\b(?:f16|vec\dh|mat\dx\dh|\d[\d.]*h)\b/,
  subgroups: /\b(?:subgroup|quad[A-Z]|num_subgroups)/,
  'chromium-experimental-subgroup-matrix': /subgroup_?matrix/i,
};

export const usesFeature = ({ source }: Program, feature: string): boolean =>
  SIGNS_OF_FEATURES[feature]?.test(source.replace(/\/\/.*/g, '')) ?? false;

/** Engines enable all that the device has, used or not. */
export const withoutEnables = (program: Program): Program => ({
  ...program,
  source: program.source.replace(ENABLE, '').trim(),
});

export const textOf = (program: Program): string =>
  JSON.stringify([program.entry, program.constants, withoutEnables(program).source]);

/** The text without its numbers. A workgroup's size is kept, since it tells one tiling from another. */
export const outlineOf = ({ source, entry, constants }: Program): string =>
  JSON.stringify([
    entry,
    Object.keys(constants),
    source.replace(/@workgroup_size\([^)]*\)|\b\d[\w.]*/g, (text) => (text[0] === '@' ? text : '#')),
  ]);

/** The cells that a shader with barriers works out, however few C has. An invocation often takes four. */
function leastCells({ source }: Program): number {
  const [x, y = 1] = (WORKGROUP_SIZE.exec(source)?.[1].split(',') ?? []).map((size) => Number.parseInt(size, 10) || 8);
  return y > 1 && source.includes('workgroupBarrier') ? 4 * x * y : 1;
}

/** The multiplications that the interpreter would spend on a call, counting idle invocations. */
export function interpretedWork(testCase: Case, dispatches: readonly Dispatch[]): number {
  const { m, n, k } = testCase;
  const programs = new Set(dispatches.map(({ program }) => program));
  const cells = Math.max(m * n, ...[...programs].map(leastCells));
  const workgroups = dispatches.reduce(
    (sum, { grid }) => sum + (Array.isArray(grid) ? grid[0] * grid[1] * grid[2] : 1),
    0,
  );
  return Math.max(batchOf(testCase) * cells * (k + 8), workgroups * 64 * 32);
}
