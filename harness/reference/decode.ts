// Turns stored fields into an operand's values, and works out what the bound needs to know of them.
//
// A kernel may distribute scales and zero points, so a decoded value counts as the sum of products that its expression
// expands to. Beside the value, the same loop evaluates the expression under other rules:
// - magnitude: every term made positive. It takes the value's place in Σ|terms|.
// - quantum: a power of two that divides every term, which decides whether a cell is exact.
// - floor and ceiling: limits on any product of some of a term's factors, which tell what an underflow can cost.
// - kept: the magnitude with each subnormal factor read as zero.
// A lookup, `floor`, `%`, `min`, `max`, a sum and a divisor are single factors.

import { bitsOf, type FieldType, fieldArray, isFloatField } from '../../src/manifest/fields/field-type.js';
import { compiledOnce, LoopNest } from '../../src/manifest/fields/loops.js';
import {
  countOf,
  DECODE_INDICES,
  fieldsOfSide,
  type Side,
  type Storage,
  withSources,
} from '../../src/manifest/fields/storage.js';
import { type Expression, parseOverFields, partsOf } from '../../src/manifest/syntax.js';
import { extentOf, LANE_FACTS, type Problem, storageScope } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { FORMATS, fieldFormat, lowestBit, roundIn, wrapIn } from './formats.js';
import { overflowed } from './rounding.js';

/** Each is a variable of the compiled loop. */
interface Rules {
  value: string;
  magnitude: string;
  kept: string;
  quantum: string;
  floor: string;
  ceiling: string;
}

interface Expansion extends Rules {
  terms: number;
  /** The most that one term passes through, leaving out the additions. */
  roundings: number;
}

/** WGSL's division may be 2.5 units in the last place off. */
const DIVISION_ROUNDINGS = 3;

/** Stands for a quantum of 0, which times the Infinity of a zero would be NaN. */
const NO_QUANTUM = 2 ** -300;

const reciprocalQuantum = (divisor: number) =>
  Math.abs(divisor) === lowestBit(divisor) ? 1 / Math.abs(divisor) : NO_QUANTUM;

/** WGSL may read a smaller factor as zero. */
const flushedBelow = (type?: FieldType) =>
  Math.max(type && bitsOf(type) > 8 ? fieldFormat(type).smallestNormal : 0, FORMATS.f32.smallestNormal);

function singleFactor(nest: LoopNest, storage: Storage, tree: Expression): Expansion {
  const value = nest.value(tree);
  const type = storage.fields[nest.arrayOf(tree) ?? '']?.type;
  const magnitude = nest.let(`Math.abs(${value})`, value);
  const ceiling = nest.let(`${magnitude} > 1 ? ${magnitude} : 1`, magnitude);
  const one = { value, magnitude, ceiling, terms: 1 };
  if (type && !isFloatField(type))
    return { ...one, kept: magnitude, quantum: '1', floor: '1', roundings: bitsOf(type) > 8 ? 1 : 0 };
  const quantum = nest.call(lowestBit, value);
  const kept = nest.let(`${magnitude} < ${flushedBelow(type)} ? 0 : ${magnitude}`, magnitude);
  return { ...one, kept, quantum, floor: nest.let(`${quantum} < 1 ? ${quantum} : 1`, quantum), roundings: 1 };
}

function expand(nest: LoopNest, storage: Storage, tree: Expression): Expansion {
  if (tree.kind !== 'apply' || nest.isConstant(tree) || !['+', '-', '*', '/', 'negate'].includes(tree.op))
    return singleFactor(nest, storage, tree);
  const left = expand(nest, storage, tree.operands[0]);
  if (tree.op === 'negate') return { ...left, value: nest.let(`-${left.value}`, left.value) };
  const right = tree.op === '/' ? divisor(nest, tree.operands[1]) : expand(nest, storage, tree.operands[1]);
  const both = (rule: keyof Rules, op: string) => {
    const [x, y] = [left[rule], right[rule]];
    return nest.let(op === 'min' ? `${x} < ${y} ? ${x} : ${y}` : `${x} ${op} ${y}`, x, y);
  };
  const adds = tree.op === '+' || tree.op === '-';
  const [sizes, units] = adds ? ['+', 'min'] : ['*', '*'];
  return {
    value: both('value', tree.op),
    magnitude: both('magnitude', sizes),
    kept: both('kept', sizes),
    ceiling: both('ceiling', sizes),
    quantum: both('quantum', units),
    floor: both('floor', units),
    terms: adds ? left.terms + right.terms : left.terms * right.terms,
    roundings: adds ? Math.max(left.roundings, right.roundings) : left.roundings + right.roundings + 1,
  };
}

/** Its `value` is the divisor, and the rest describe its reciprocal as a factor. */
function divisor(nest: LoopNest, tree: Expression): Expansion {
  const value = nest.value(tree);
  const magnitude = nest.let(`1 / Math.abs(${value})`, value);
  const floor = nest.let(`Math.min(1, ${magnitude} * ${2 ** -24})`, magnitude);
  const quantum = nest.call(reciprocalQuantum, value);
  const ceiling = nest.let(`Math.max(1, ${magnitude})`, magnitude);
  return { value, magnitude, kept: magnitude, quantum, floor, ceiling, terms: 1, roundings: DIVISION_ROUNDINGS };
}

interface Decoded {
  values: Float64Array;
  magnitudes: Float64Array;
  lanes: Float64Array;
  /** The greatest magnitude of one value, counted in its own quantum. */
  span: Float64Array;
}

const decoderOf = compiledOnce((storage, side: Side) => {
  // An operand that the batch shares has one copy.
  const [, ...inMatrix] = DECODE_INDICES[side];
  const nest = new LoopNest(storage, ['decode', side], [['h', storage.operands[side][0]], ...inMatrix]);
  const { value, magnitude, kept, quantum, floor, ceiling, terms, roundings } = expand(
    nest,
    storage,
    parseOverFields(storage.decode[side] ?? 0),
  );
  const [[h, lane, p], [, lanes, k]] = [nest.indices, nest.extents];
  const fact = (name: (typeof LANE_FACTS)[number]) => `out.lanes[facts + ${LANE_FACTS.indexOf(name)}]`;
  const run = nest.compile<Decoded>(`
    const at = ${side === 'a' ? 'count' : `(${h} * ${k} + ${p}) * ${lanes} + ${lane}`};
    const facts = (${h} * ${lanes} + ${lane}) * ${LANE_FACTS.length};
    out.values[at] = ${value} + 0;
    if (${terms > 1}) out.magnitudes[at] = ${magnitude};
    if (${magnitude} > 0) {
      if (${quantum} < ${fact('quantum')}) ${fact('quantum')} = ${quantum};
      if (${floor} < ${fact('floor')}) ${fact('floor')} = ${floor};
      if (${ceiling} > ${fact('ceiling')}) ${fact('ceiling')} = ${ceiling};
      if (${kept} < ${magnitude}) ${fact('subnormal')} += ${magnitude} - ${kept};
      if (${magnitude} > out.span[0] * ${quantum}) out.span[0] = ${magnitude} / ${quantum};
    }`);
  return { run, terms, roundings };
});

/** The facts of lanes that hold only zeros. */
export function emptyLanes(count: number): Float64Array {
  const start = { quantum: Infinity, floor: 1, ceiling: 1, subnormal: 0 };
  return new Float64Array(count * LANE_FACTS.length).map((_, at) => start[LANE_FACTS[at % LANE_FACTS.length]]);
}

function decoded(problem: Problem, storage: Storage, side: Side, fields = problem.fields ?? {}) {
  const { run, terms: count, roundings } = decoderOf(storage, side);
  const [copies, rows, cols] = extentOf(side === 'a' ? 'left' : 'right', problem.formula.operands[side], problem);
  const values = new Float64Array(copies * rows * cols);
  const magnitudes = new Float64Array(count > 1 ? values.length : 0);
  const [lanes, span] = [emptyLanes(copies * (side === 'a' ? rows : cols)), new Float64Array(1)];
  run(storageScope(problem, storage), fields, { values, magnitudes, lanes, span });
  return { values, terms: { count, roundings, span: span[0], lanes, magnitudes: count > 1 ? magnitudes : undefined } };
}

/** If just one of the side's fields has subnormals, and a value reads one element of it: the values with those as zero. */
function flushedValues(problem: Problem, storage: Storage, side: Side): Values | undefined {
  const fields = problem.fields ?? {};
  const isSubnormal = (name: string) => {
    const normal = flushedBelow(storage.fields[name].type);
    return (value: number) => value !== 0 && Math.abs(value) < normal;
  };
  const [only, ...others] = fieldsOfSide(storage, side).filter(
    (name) => name in fields && isFloatField(storage.fields[name].type) && fields[name].some(isSubnormal(name)),
  );
  const reads = partsOf(parseOverFields(storage.decode[side] ?? 0)).filter(
    (part) => part.kind === 'sum' || ((part.kind === 'element' || part.kind === 'name') && part.name === only),
  );
  if (only === undefined || others.length > 0 || reads.length !== 1 || reads[0].kind === 'sum') return undefined;
  const flushes = isSubnormal(only);
  const zeroed = fields[only].map((value) => (flushes(value) ? 0 : value));
  const { values } = decoded(problem, storage, side, { ...fields, [only]: zeroed });
  return values.every(Number.isFinite) ? values : undefined;
}

/** Sets the operand's values and terms from the problem's fields. */
export function decodeSide(problem: Problem, storage: Storage, side: Side): void {
  const { values, terms } = decoded(problem, storage, side);
  const flushed = problem.formula.backend === 'wgsl' ? flushedValues(problem, storage, side) : undefined;
  problem.values[side] = values;
  problem.terms = { ...problem.terms, [side]: { ...terms, flushed } };
}

const computerOf = compiledOnce((storage, name: string) => {
  const { over, is = 0 } = storage.fields[name];
  const nest = new LoopNest(storage, ['fields', name, 'is'], over);
  return nest.compile<Float64Array>(`out[count] = ${nest.value(parseOverFields(is))};`);
});

/** Fills those of the fields, and of their sources, that are tables or are computed and that have no values yet. */
export function computeFields(problem: Problem, storage: Storage, names: readonly string[]): void {
  const fields = problem.fields ?? {};
  const scope = storageScope(problem, storage);
  problem.fields = fields;
  for (const name of withSources(storage, names)) {
    if (!Object.hasOwn(storage.fields, name) || Object.hasOwn(fields, name)) continue;
    const { type, values: table } = storage.fields[name];
    const ideal = table ? Float64Array.from(table) : new Float64Array(countOf(storage, name, scope));
    if (!table) computerOf(storage, name)(scope, { ...problem.values, ...fields }, ideal);
    const format = fieldFormat(type);
    const held = (value: number) => (format.integer ? wrapIn : overflowed)(format, roundIn(format, value));
    const values = fieldArray(type, ideal.length);
    let error = 0;
    for (let at = 0; at < ideal.length; at++) {
      values[at] = held(ideal[at]);
      const changed = values[at] !== ideal[at] && Number.isFinite(ideal[at]);
      const flushes =
        problem.formula.backend === 'wgsl' && !format.integer && Math.abs(ideal[at]) < format.smallestNormal;
      if (flushes && ideal[at] !== 0) error = Math.max(error, 1);
      if (changed) error = Math.max(error, Math.abs(values[at] / ideal[at] - 1));
    }
    fields[name] = values;
    if (error > 0) problem.fieldErrors = { ...problem.fieldErrors, [name]: error };
  }
}
