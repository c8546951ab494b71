// The traits that choose a case's numbers, and which of their values are worth running.

import { UsageError } from '../../../src/errors.js';
import { range } from '../../../src/integers.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import { type Case, caseId, choiceOf, type Traits } from '../../model/case.js';
import { clampsIn, hasEffect } from '../../model/effects.js';
import { type Formula, rolesOf } from '../../model/problem.js';
import { FORMATS } from '../../reference/formats.js';
import type { Factor } from '../levels.js';
import { CLAMP_MODES, type ClampMode } from './clamps.js';
import { codeHolders } from './code-holders.js';
import type { CodeChoice } from './codes.js';
import { headroomOf, hidesSums, sparseness, storedFormats } from './headroom.js';
import {
  holdsNaN,
  isDecoded,
  nanFields,
  SPOILERS,
  SPOILT_LANES,
  type Spoiler,
  type Spoiling,
  spoilableSides,
} from './nan.js';
import { FAMILIES, type Family } from './patterns.js';

export interface DataTraits {
  family: Family;
  clamp: ClampMode;
  phase: number;
  nanIn: string;
  spoiler: Spoiler;
  spoiling?: Spoiling;
  codes?: CodeChoice;
  /** Fill D with finite values, not NaN, even when its scale is 0. */
  finiteOld: boolean;
  /** Operands that `x.NAME` sets to one value. */
  fixed: Map<string, number>;
}

/** Whether the trait chooses numbers. A subject checks the other traits. */
export const isDataTrait = (key: string): boolean =>
  /^(data|draw|clamp|phase|nan|by|spoil|lanes|codes|band|from|old|x\..+)$/.test(key);

function allows(formula: Formula, name: string, value: number): boolean {
  const { type, range: declared } = formula.operands[name];
  const format = FORMATS[type];
  const isShift = formula.steps.some((step) => 'shift' in step && step.shift === name);
  const [least, greatest] = declared ?? (isShift ? [0, 31] : [format.least, format.greatest]);
  return value >= least && value <= greatest && (!format.integer || Number.isInteger(value));
}

/** Inputs that can hold a NaN. Limits are left out: no order holds between a NaN and the other limit. */
export function nanCarriers(formula: Formula): string[] {
  const limits = clampsIn(formula.steps).map(({ limit }) => limit);
  return [...rolesOf(formula)].flatMap(([name, role]) => {
    if (isDecoded(formula, name)) return nanFields(formula, name).length > 0 ? [name] : [];
    const { type, scaleRange } = formula.operands[name];
    const hasNaN = isBlock(type) ? !scaleRange : holdsNaN(type);
    return hasNaN && role !== 'output' && role !== 'scalar' && !limits.includes(name) ? [name] : [];
  });
}

function wholeTrait({ traits }: Case, key: string): number | undefined {
  const value = key in traits ? Number(traits[key]) : undefined;
  if (value === undefined || (Number.isInteger(value) && value >= 0)) return value;
  throw new UsageError(`${key} is a whole number`);
}

/** The operand that a family needs, which the trait `key` names. */
function operandFor<T extends string>(testCase: Case, key: string, choices: readonly T[], need: string): T {
  if (choices.length === 0) throw new UsageError(`data=${testCase.traits.data}: no operand ${need}`);
  return choiceOf(testCase, key, choices);
}

function codeChoice(formula: Formula, testCase: Case): CodeChoice {
  const names = codeHolders(formula).map(({ name }) => name);
  if (formula.steps.filter(({ op }) => op === 'matmul').length !== 1)
    throw new UsageError('data=codes needs exactly one matmul');
  const name = operandFor(testCase, 'codes', names, 'has a narrow type');
  return { name, band: wholeTrait(testCase, 'band') ?? 0, from: wholeTrait(testCase, 'from') };
}

function spoilingOf(formula: Formula, testCase: Case): Spoiling {
  const side = operandFor(testCase, 'spoil', spoilableSides(formula), 'can hold a NaN');
  return { side, lanes: choiceOf(testCase, 'lanes', SPOILT_LANES) };
}

export function readDataTraits(formula: Formula, testCase: Case): DataTraits {
  const roles = rolesOf(formula);
  const fixed = new Map<string, number>();
  for (const [key, text] of Object.entries(testCase.traits)) {
    if (!key.startsWith('x.')) continue;
    const name = key.slice(2);
    if (!roles.has(name) || isBlock(formula.operands[name].type) || !allows(formula, name, Number(text))) {
      throw new UsageError(`${key}=${text}: the kernel has no operand ${name} that can take that value`);
    }
    fixed.set(name, Number(text));
  }
  const family = choiceOf(testCase, 'data', FAMILIES);
  return {
    family,
    clamp: choiceOf(testCase, 'clamp', CLAMP_MODES),
    phase: wholeTrait(testCase, 'phase') ?? 0,
    nanIn: family === 'nan' ? operandFor(testCase, 'nan', nanCarriers(formula), 'can hold a NaN') : '',
    spoiler: choiceOf(testCase, 'by', family === 'nan' ? SPOILERS.filter((by) => by !== 'infinity') : SPOILERS),
    spoiling: family === 'spoilt' ? spoilingOf(formula, testCase) : undefined,
    codes: family === 'codes' ? codeChoice(formula, testCase) : undefined,
    finiteOld: testCase.traits.old === 'finite',
    fixed,
  };
}

/** Names the random numbers of a case. Layout has no part in it, so a failure keeps its numbers as it loses traits. */
export function streamOf({ m, n, k, traits }: Case): string {
  const { data = 'exact', draw = '0' } = traits;
  return `${m}/${n}/${k}/${data}/${draw}`;
}

/** The cases without repeats, those that would share their numbers told apart by a trait `draw`. */
export function withOwnNumbers(cases: readonly Case[]): Case[] {
  const draws = new Map<string, number>();
  return [...new Map(cases.map((one) => [caseId(one), one])).values()].map((one) => {
    const draw = draws.get(streamOf(one)) ?? 0;
    draws.set(streamOf(one), draw + 1);
    return draw === 0 ? one : { ...one, traits: { ...one.traits, draw: String(draw) } };
  });
}

/** The families that say something about this formula. */
export function familiesFor(formula: Formula): Family[] {
  const acc = FORMATS[formula.acc];
  const families: Family[] = ['exact', 'fractional', 'large', 'wide', 'cancelling'];
  if (!acc.integer) families.push('small', 'precise-a', 'precise-b');
  if (!acc.integer && storedFormats(formula).some(({ precision }) => precision < acc.precision)) families.push('ties');
  if (hasEffect(formula.steps, 'integer-scaling')) families.push('ties', 'near-ties');
  if (hidesSums(formula)) families.push('positive');
  if (hasEffect(formula.steps, 'activation')) families.push('moderate');
  return families;
}

export interface NumberFactors {
  families: Factor;
  /** How the clamps bite, and 0, 1 and −1 for each scalar. */
  epilogue: Factor[];
  /** The families, the epilogue's factors, and C's contents before the call. */
  all: Factor[];
}

/** With `nan`, the families include a NaN in each operand. */
export function numberFactors(formula: Formula, options: { nan?: boolean } = {}): NumberFactors {
  const families: Traits[] = familiesFor(formula).map((data) => ({ data }));
  if (options.nan) families.push(...nanCarriers(formula).map((nan) => ({ data: 'nan', nan })));
  const epilogue: Factor[] = [];
  const clamps = clampsIn(formula.steps);
  if (clamps.some(({ limit }) => typeof limit === 'string')) {
    const levels: Traits[] = [{}, { clamp: 'mixed' }, { clamp: 'low' }, { clamp: 'high' }];
    // One special limit at a time, and only zero, which any constant on the other side is unlikely to cross.
    for (const { side, limit } of clamps) {
      const crosses = clamps.some((other) => {
        const [least, greatest] =
          typeof other.limit === 'number'
            ? [other.limit, other.limit]
            : (formula.operands[other.limit].range ?? [0, 0]);
        return other.side !== side && (side === 'lower' ? greatest < 0 : least > 0);
      });
      if (typeof limit === 'string' && !crosses && allows(formula, limit, 0))
        levels.push({ clamp: 'mixed', [`x.${limit}`]: '0' });
    }
    epilogue.push(levels);
  }
  for (const [name, role] of rolesOf(formula)) {
    if (role !== 'scalar' || clamps.some(({ limit }) => limit === name)) continue;
    const isMultiplier = hasEffect(
      formula.steps.filter((step) => !('shift' in step && step.shift === name)),
      'integer-scaling',
    );
    const specials = (isMultiplier && !formula.operands[name].range ? [1] : [0, 1, -1]).filter((value) =>
      allows(formula, name, value),
    );
    epilogue.push([{}, ...specials.map((value) => ({ [`x.${name}`]: String(value) }))]);
  }
  return { families, epilogue, all: [families, [{}, { old: 'finite' }], ...epilogue] };
}

/** Where exact data must be sparse, the case once for each pattern, so that every k step is non-zero in some cell. */
export function withPhases(formula: Formula, testCase: Case): Case[] {
  if ((testCase.traits.data ?? 'exact') !== 'exact' || 'phase' in testCase.traits) return [testCase];
  // Beside a decoded B it is the rows of A that are thinned.
  const lanes = formula.storage?.decode.b === undefined ? testCase.n : testCase.m;
  const phases = Math.ceil(sparseness(headroomOf(formula), testCase.k) / Math.max(1, lanes));
  return range(phases).map((phase) =>
    phase ? { ...testCase, traits: { ...testCase.traits, phase: String(phase) } } : testCase,
  );
}
