// The sizes that a direct kernel takes. They may depend on its defines, and on the numbers that it lets vary.

import { UsageError } from '../../errors.js';
import { greatestCommonDivisor, leastCommonMultiple, roundUp } from '../../integers.js';
import { AXES, type Axis, type SizeRule, type SizeRules } from '../../kernel/sizes.js';
import { suggest } from '../../suggest.js';
import { located, type ManifestDocument } from '../document.js';
import { Scope, type Value } from '../expression.js';
import type { DirectManifest } from '../schema.js';
import type { DirectSpec, StatedSizes, Varied } from './kernel.js';
import { dependenciesOf } from './names.js';
import { wholeValue } from './values.js';

const MAX_SIZE = 2 ** 31 - 1;
const MAX_SETTINGS = 4096;

function ruleOf(axis: Axis, stated: StatedSizes, scope: Scope): SizeRule {
  const multiples = stated.multiples.map((value) => wholeValue(scope, value, 1, MAX_SIZE));
  const multipleOf = multiples.reduce(leastCommonMultiple, 1);
  // Only k can be empty and leave something to check.
  const least = Math.max(wholeValue(scope, stated.min, 0, MAX_SIZE), axis === 'k' ? 0 : 1);
  const min = roundUp(least, multipleOf);
  if (stated.max === undefined) return { min, multipleOf };
  const max = wholeValue(scope, stated.max, 0, MAX_SIZE);
  if (max >= min) return { min, max: max - (max % multipleOf), multipleOf };
  const multiple = multipleOf > 1 ? ` and a multiple of ${multipleOf}` : '';
  throw new UsageError(
    `no case can meet this: ${axis} must be at least ${least}, at most ${max}${multiple}. Widen it.`,
  );
}

/** Every combination of the values of these names. */
export function settingsOf(vary: DirectSpec['vary'], names: readonly string[]): Varied[] {
  const count = names.reduce((product, name) => product * vary[name].length, 1);
  if (count > MAX_SETTINGS) throw new UsageError(`"vary" gives it ${count} settings; the limit is ${MAX_SETTINGS}.`);
  return names.reduce<Varied[]>(
    (settings, name) => settings.flatMap((setting) => vary[name].map((value) => ({ ...setting, [name]: value }))),
    [{}],
  );
}

const eitherRule = (left: SizeRule, right: SizeRule): SizeRule => ({
  min: Math.min(left.min, right.min),
  ...(left.max !== undefined && right.max !== undefined && { max: Math.max(left.max, right.max) }),
  multipleOf: greatestCommonDivisor(left.multipleOf, right.multipleOf),
});

/** `blocks` are the lengths of which the operands' types need k to be a multiple. */
export function withShape(
  document: ManifestDocument,
  given: DirectManifest['shape'],
  spec: DirectSpec,
  blocks: readonly Value[],
): DirectSpec {
  const shape = { ...spec.shape };
  const varyingShape: Partial<Record<Axis, StatedSizes>> = {};
  for (const axis of AXES) {
    const written = given?.[axis] ?? {};
    const { min = 1, max, multipleOf = 1 } = typeof written === 'object' ? written : { min: written, max: written };
    const stated = { min, max, multiples: [multipleOf, ...(axis === 'k' ? blocks : [])] };
    located(document, ['shape', axis], () => {
      const names = dependenciesOf(spec, [min, max ?? 0, ...stated.multiples]);
      const unknown = names.find((name) => !Object.hasOwn(spec.vary, name));
      const known = [...Object.keys(spec.defines), ...Object.keys(spec.vary)];
      if (unknown)
        throw new UsageError(`"${unknown}" is neither a define nor under "vary". ${suggest(unknown, known)}`);
      const scopes = settingsOf(spec.vary, names).map((setting) => new Scope(setting, spec.defines));
      shape[axis] = scopes.map((scope) => ruleOf(axis, stated, scope)).reduce(eitherRule);
      if (names.length > 0) varyingShape[axis] = stated;
    });
  }
  return { ...spec, shape, ...(Object.keys(varyingShape).length > 0 && { varyingShape }) };
}

/** The sizes that it takes under one setting. `spec.shape` admits those of every setting. */
export function shapeUnder(spec: Pick<DirectSpec, 'shape' | 'varyingShape' | 'defines'>, varied: Varied): SizeRules {
  const scope = new Scope(varied, spec.defines);
  const shape = { ...spec.shape };
  for (const axis of AXES) {
    const stated = spec.varyingShape?.[axis];
    if (stated) shape[axis] = ruleOf(axis, stated, scope);
  }
  return shape;
}
