// Puts NaNs and infinities into a case's data: one NaN that must reach the result, or whole lanes that must reach no
// other lane's cells. In a block type they go into a scale, and for a decoded operand into a field.

import { range } from '../../../src/integers.js';
import { namesIn } from '../../../src/manifest/expression.js';
import { type FieldType, isFloatField } from '../../../src/manifest/fields/field-type.js';
import { decodedSides, extentsOf, fieldsOfSide, type Side } from '../../../src/manifest/fields/storage.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import type { Random } from '../../../src/tensor/random.js';
import { extentOf, type Formula, type Problem, storageScope } from '../../model/problem.js';
import { computeFields, decodeSide } from '../../reference/decode.js';
import { spoilBlocks } from './blocks.js';
import { divisorsIn } from './fields/estimate.js';

/** The usual NaN, one whose bits are all ones, that with the sign clear, any payload, and either infinity. */
export const SPOILERS = ['nan', 'ones', 'positive-ones', 'payload', 'infinity'] as const;

export type Spoiler = (typeof SPOILERS)[number];

const double = new Float64Array(1);
const words = new Uint32Array(double.buffer);

function spoilerFor(spoiler: Spoiler, type: FieldType, random: Random): number {
  if (spoiler === 'infinity' && type !== 'e4m3' && type !== 'e8m0') return random.pick([-Infinity, Infinity]);
  if (spoiler === 'nan' || spoiler === 'infinity') return Number.NaN;
  words[0] = 0xffffffff;
  words[1] = spoiler === 'payload' ? random.integer(0, 0xffffffff) | 0x7ff80000 : 0xffffffff;
  if (spoiler === 'positive-ones') words[1] >>>= 1;
  return double[0];
}

export const holdsNaN = (type: FieldType): boolean => isFloatField(type) && type !== 'e2m1';

export const isDecoded = ({ storage }: Formula, name: string): name is Side =>
  storage !== undefined && Object.hasOwn(storage.decode, name);

/** The fields of a decoded operand that can take a NaN. */
export function nanFields({ storage }: Formula, side: Side): string[] {
  if (!storage) return [];
  return fieldsOfSide(storage, side).filter((name) => {
    const field = storage.fields[name];
    if (!field || field.range || field.values || field.is !== undefined) return false;
    return holdsNaN(field.type) && !divisorsIn(storage).includes(name);
  });
}

/** Forgets the computed fields, since their sources have changed. */
function decodeAgain(problem: Problem): void {
  const { storage } = problem.formula;
  if (!storage) return;
  const drawn = Object.entries(problem.fields ?? {}).filter(([name]) => storage.fields[name].is === undefined);
  Object.assign(problem, { fields: Object.fromEntries(drawn), fieldErrors: undefined });
  for (const side of decodedSides(storage)) {
    computeFields(problem, storage, fieldsOfSide(storage, side));
    decodeSide(problem, storage, side);
  }
}

/** If element `at` of `name` is in A or B, zeroes an element that multiplies it in the first matrix. */
function zeroPartner({ formula, values, n, k }: Problem, name: string, at: number): void {
  const step = formula.steps.find((one) => one.op === 'matmul');
  if (!step || (name !== step.a && name !== step.b)) return;
  const depth = formula.operands[step.a].depth ?? k;
  const [partner, index] = name === step.a ? [step.b, (at % depth) * n] : [step.a, Math.floor(at / n) % depth];
  const { type, range: [least, greatest] = [0, 0], quantized } = formula.operands[partner];
  if (isBlock(type) || quantized || isDecoded(formula, String(partner))) return;
  if (least <= 0 && greatest >= 0) values[partner][index] = 0;
}

export function plantNaN(problem: Problem, name: string, spoiler: Spoiler, random: Random): void {
  const { formula, fields = {} } = problem;
  const values = isDecoded(formula, name) ? fields[random.pick(nanFields(formula, name))] : problem.values[name];
  if (values.length === 0) return;
  const at = random.integer(0, values.length - 1);
  const inBlocks = isBlock(formula.operands[name].type);
  const nan = spoilerFor(inBlocks && spoiler === 'nan' ? 'ones' : spoiler, 'f64', random);
  values[at] = nan;
  if (isDecoded(formula, name)) {
    decodeAgain(problem);
    return;
  }
  if (inBlocks) spoilBlocks(problem, name, (cells) => (cells.includes(at) ? nan : undefined));
  // 0·NaN is NaN, which a kernel that skips zeros loses.
  if (random.uniform() < 0.5) zeroPartner(problem, name, at);
}

/** Those of A and B that may hold a NaN or an infinity whatever the contract's `nan` says. */
export function spoilableSides(formula: Formula): Side[] {
  return (['a', 'b'] as const).filter((side) => {
    if (isDecoded(formula, side)) return nanFields(formula, side).length > 0;
    const rule = formula.operands[side];
    return rule && !rule.range && !rule.scaleRange && !rule.repeats && (isBlock(rule.type) || holdsNaN(rule.type));
  });
}

/** Which lanes are spoilt: every other one from the first or from the second, one alone, or all of one matrix. */
export const SPOILT_LANES = ['odd', 'even', 'one', 'matrix'] as const;

export interface Spoiling {
  side: Side;
  lanes: (typeof SPOILT_LANES)[number];
}

function spoilFields(problem: Problem, side: Side, isSpoilt: IsSpoilt, draw: (type: FieldType) => number): void {
  const { formula, fields = {} } = problem;
  const { storage } = formula;
  if (!storage) return;
  for (const name of nanFields(formula, side)) {
    const field = storage.fields[name];
    const extents = extentsOf(field, storageScope(problem, storage));
    const [batchAt, laneAt] = ['batch', side === 'a' ? 'm' : 'n'].map((size) =>
      field.over.findIndex(([, extent]) => namesIn(extent).includes(size)),
    );
    // One value for the whole operand would leave no cell to judge.
    if (batchAt < 0 && laneAt < 0) continue;
    const inner = extents.map((_, axis) => extents.slice(axis + 1).reduce((product, extent) => product * extent, 1));
    const indexOn = (axis: number, at: number) => (axis < 0 ? undefined : Math.floor(at / inner[axis]) % extents[axis]);
    for (const at of range(fields[name].length))
      if (isSpoilt(indexOn(batchAt, at), indexOn(laneAt, at))) fields[name][at] = draw(field.type);
  }
  decodeAgain(problem);
}

/** An index is absent where the array has no such axis. */
type IsSpoilt = (matrix?: number, lane?: number) => boolean;

/** Every value of a spoilt lane is spoilt, so that a kernel that strays into it cannot miss them. */
export function spoilLanes(problem: Problem, { side, lanes }: Spoiling, spoiler: Spoiler, random: Random): void {
  const { formula, batch } = problem;
  const [someMatrix, someLane] = [batch, side === 'a' ? problem.m : problem.n].map((size) =>
    random.integer(0, size - 1),
  );
  const isSpoilt: IsSpoilt = (matrix, lane) => {
    if (lanes === 'matrix') return matrix === someMatrix;
    if (lanes === 'one') return lane === someLane && (matrix ?? someMatrix) === someMatrix;
    return lane !== undefined && lane % 2 === (lanes === 'odd' ? 1 : 0);
  };
  const draw = (type: FieldType) => spoilerFor(spoiler, type, random);
  problem.spoilt = true;
  if (isDecoded(formula, side)) {
    spoilFields(problem, side, isSpoilt, draw);
    return;
  }
  const [{ type, shared }, values] = [formula.operands[side], problem.values[side]];
  const [, rows, cols] = extentOf(side === 'a' ? 'left' : 'right', formula.operands[side], problem);
  const holds = (at: number) =>
    isSpoilt(
      shared ? undefined : Math.floor(at / rows / cols),
      side === 'a' ? Math.floor(at / cols) % rows : at % cols,
    );
  if (isBlock(type)) spoilBlocks(problem, side, ([first]) => (holds(first) ? draw('f16') : undefined));
  else for (let at = 0; at < values.length; at++) if (holds(at)) values[at] = draw(type);
}
