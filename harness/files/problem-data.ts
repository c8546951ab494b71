// Turns a user's arrays into a problem for `--data`, and a problem into arrays for `--dump`.

import { UsageError } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';
import type { OperandRole } from '../../src/kernel/ops/table.js';
import { AXES } from '../../src/kernel/sizes.js';
import { decodedSides, type Storage } from '../../src/manifest/fields/storage.js';
import { decode, encode } from '../../src/tensor/codec.js';
import type { ElementType } from '../../src/tensor/element-type.js';
import { blockLengthOf, bytesFor, isBlock } from '../../src/tensor/element-type.js';
import { countOf } from '../../src/tensor/lengths.js';
import { type Case, sizesOf, variedOf } from '../model/case.js';
import { type Expectation, extentOf, type Formula, type OperandRule, type Problem, rolesOf } from '../model/problem.js';
import { forEachStretch, type Values, valuesFor } from '../model/values.js';
import { BYTES, decodedName } from './fields/arrays.js';
import { arraysOfFields, takeFields } from './fields/given.js';
import { checkBlocks, checkQuantizable, checkValues } from './limits.js';
import { MAX_ELEMENTS, type NpyArray, showLengths as show } from './npy.js';
import { type DataSet, findArray, MAX_DATA_BYTES } from './npz.js';

type BatchedShape = Shape & { batch: number };

/** Beside an operand of a block type, its exact bytes. */
const BLOCKS = '.blocks';

/** A dump's arrays besides the inputs. They record the failure, and a replay computes them anew. */
const DUMPED = /\.(found|expected|low|high|blocks|bytes|decoded)$/;
const NAMED_AS_RESULT = /expect|result|gold|truth|answer|want|(^|[._])(c|y|ref|reference|out|output)($|[._])/i;

/** Those that are not decoded from fields. */
const inputsOf = (formula: Formula) =>
  [...rolesOf(formula)].filter(
    ([name, role]) => role !== 'output' && !Object.hasOwn(formula.storage?.decode ?? {}, name),
  );

/** As NumPy would hold it: a vector has one axis, and a single matrix no batch axis. */
function lengthsOf(role: OperandRole, rule: OperandRule, shape: BatchedShape): number[] {
  const [batch, rows, cols] = extentOf(role, rule, shape);
  if (role === 'scalar') return [];
  if (role === 'row' || role === 'col') return [rows * cols];
  return batch > 1 ? [batch, rows, cols] : [rows, cols];
}

function arrayNamed(data: DataSet, name: string): NpyArray {
  const array = findArray(data, name);
  if (array) return array;
  const fix = `Name each, as in numpy.savez(file, ${name}=…).`;
  throw new UsageError(`${data.file} has no array named ${name}, only ${Object.keys(data.arrays).join(', ')}. ${fix}`);
}

/** From the arrays `a`, which is [batch×]m×k, and `b`, which is [batch×]k×n. */
export function shapeOfData(data: DataSet): BatchedShape {
  const [a, b] = ['a', 'b'].map((name) => arrayNamed(data, name).lengths);
  const found = `${data.file}: a is ${show(a)} and b is ${show(b)}`;
  if (![a, b].every(({ length }) => length === 2 || length === 3)) {
    throw new UsageError(`${found}, but they must be m×k and k×n, after a batch axis if there is one.`);
  }
  const [m, k] = a.slice(-2);
  const [rows, n] = b.slice(-2);
  if (k !== rows) {
    const fix = k === n ? ' Save b transposed: the manifest, not the file, says how it lies in memory.' : '';
    throw new UsageError(`${found}, but they must be m×k and k×n with the same k.${fix}`);
  }
  const batches = [a, b].map((lengths) => lengths.at(-3) ?? 1);
  if ([m, n, ...batches].includes(0)) throw new UsageError(`${found}, so there is nothing to compute.`);
  return { batch: Math.max(...batches), m, n, k };
}

/** Axes of length 1 may come and go, and one matrix serves a whole batch. */
function fitted({ type, lengths, values }: NpyArray, wanted: number[], role: OperandRole, label: string): Values {
  const essence = (sizes: number[]) => sizes.filter((size) => size !== 1).join();
  // As NumPy would broadcast them, m×1 is a value for each row and 1×n one for each column.
  const crossed = lengths.length === 2 && wanted[0] > 1 && lengths[role === 'row' ? 0 : 1] === 1 && wanted.length === 1;
  if (essence(lengths) === essence(wanted) && !crossed) return values;
  if (wanted.length === 3 && essence(lengths) === essence(wanted.slice(1))) {
    const copies = valuesFor(type, wanted[0] * values.length);
    for (let copy = 0; copy < wanted[0]; copy++) copies.set(values, copy * values.length);
    return copies;
  }
  throw new UsageError(`${label} is ${show(lengths)}, but this kernel needs ${show(wanted)}.`);
}

/** The same array, if `type` holds all its values. */
function rounded(values: Values, type: ElementType): Values {
  let exact = values;
  forEachStretch(values.length, (first, end) => {
    const stretch = decode(type, encode(type, values.subarray(first, end)), end - first);
    if (exact === values) {
      if (stretch.every((value, index) => Object.is(value, values[first + index]))) return;
      exact = valuesFor(type, values.length);
      exact.set(values.subarray(0, first));
    }
    exact.set(stretch, first);
  });
  return exact;
}

/** Blocks run along k: the rows of A, and the columns of B. */
function quantized(values: Values, rule: OperandRule, role: OperandRole, shape: Shape, given?: NpyArray) {
  const { n } = shape;
  const k = rule.depth ?? shape.k;
  const step = role === 'right' ? n : 1;
  const runBytes = bytesFor(rule.type, k);
  const runs = k === 0 ? 0 : values.length / k;
  const bytes = new Uint8Array(runs * runBytes);
  const exact = valuesFor(rule.type, values.length);
  for (let run = 0; run < runs; run++) {
    const first = Math.floor(run / step) * k * step + (run % step);
    const wanted = Float64Array.from({ length: k }, (_, p) => values[first + p * step]);
    const saved = Uint8Array.from(given?.values.subarray(run * runBytes, (run + 1) * runBytes) ?? []);
    // Quantizing again could choose other scales, so a dump's own bytes stand for as long as its values do.
    const stands =
      saved.length === runBytes && decode(rule.type, saved, k).every((value, p) => Object.is(value + 0, wanted[p] + 0));
    const encoded = stands ? saved : encode(rule.type, wanted);
    bytes.set(encoded, run * runBytes);
    for (const [p, value] of decode(rule.type, encoded, k).entries()) exact[first + p * step] = value;
  }
  return { exact, bytes };
}

/** To pass over an expected result would let the user believe that the kernel had matched it. */
function refuseResults({ file, arrays, origin }: DataSet, unused: Iterable<string>, { m, n }: Shape): void {
  const shapedAsResult = (name: string) => m > 1 && n > 1 && show(arrays[name].lengths.slice(-2)) === show([m, n]);
  const result = [...unused].find((name) => NAMED_AS_RESULT.test(name) || shapedAsResult(name));
  if (origin || result === undefined) return;
  const fix = 'Remove it: tilecheck compares with its own reference, and compareTensors compares with yours.';
  throw new UsageError(`${file}: ${result} is no input of this kernel, and looks like an expected result. ${fix}`);
}

/** Floats are rounded to their operands' types, with a note. Integers must fit. Fields need the case that is theirs. */
export function problemFromData(
  data: DataSet,
  formula: Formula,
  testCase?: Case,
): { problem: Problem; notes: string[] } {
  const { storage } = formula;
  const shape = testCase ? sizesOf(testCase) : shapeOfData(data);
  const problem: Problem = { ...shape, formula, values: {}, blocks: {} };
  const notes: string[] = [];
  const used: NpyArray[] = [];
  if (testCase?.traits.data === 'spoilt') problem.spoilt = true;
  const isDump = data.origin !== undefined || ['c.found', 'c.low'].some((name) => name in data.arrays);
  const dumped = (name: string) => (isDump ? DUMPED.test(name) : name.endsWith(BLOCKS));
  const unused = new Set(Object.keys(data.arrays).filter((name) => !dumped(name)));
  for (const [name, role] of inputsOf(formula)) {
    const rule = formula.operands[name];
    const label = `${data.file}: ${name}`;
    const array = arrayNamed(data, name);
    const values = fitted(array, lengthsOf(role, rule, shape), role, label);
    if (isBlock(rule.type)) {
      if ((rule.depth ?? shape.k) % blockLengthOf(rule.type) !== 0)
        throw new UsageError(`${label} is ${rule.type}, so k must be a multiple of ${blockLengthOf(rule.type)}.`);
      const { exact, bytes } = quantized(values, rule, role, shape, data.arrays[name + BLOCKS]);
      problem.values[name] = exact;
      problem.blocks[name] = bytes;
      checkBlocks(bytes, rule, label);
    } else problem.values[name] = rounded(values, rule.type);
    const exact = problem.values[name];
    if (exact !== values || rule.range) checkValues(values, exact, rule, label);
    if (exact !== values && values.some((value, index) => Math.abs(value - exact[index]) > 0))
      notes.push(`${label} is rounded to ${rule.type}`);
    if (rule.quantized && !data.origin) checkQuantizable(exact, shape.k, rule.quantized, label);
    used.push(array);
  }
  if (storage) {
    problem.varied = variedOf(storage.vary, testCase?.traits ?? {});
    const taken = takeFields(problem, storage, data);
    notes.push(...taken.notes);
    used.push(...taken.used);
  }
  const stated = storage ? [...AXES, ...Object.keys(storage.vary)] : [];
  for (const each of unused) if (used.includes(data.arrays[each]) || stated.includes(each)) unused.delete(each);
  refuseResults(data, unused, shape);
  if (unused.size > 0) notes.push(`${data.file}: this kernel has no input named ${[...unused].join(' or ')}`);
  return { problem, notes };
}

/** What follows from the bytes is left out where `--data` could not read it back. */
function withFields(arrays: Record<string, NpyArray>, problem: Problem, storage: Storage): Record<string, NpyArray> {
  const decoded = decodedSides(storage).flatMap((side) => {
    const lengths = lengthsOf(side === 'a' ? 'left' : 'right', problem.formula.operands[side], problem);
    const array: NpyArray = { type: 'f64', lengths, values: problem.values[side] };
    return array.values.length === countOf(lengths) ? [[decodedName(storage, side), array]] : [];
  });
  const fields = arraysOfFields(problem, storage);
  const loose = Object.entries(fields).filter(([name]) => !storage.fields[name].buffer);
  const fits = (set: Record<string, NpyArray>) => {
    const sum = (of: (array: NpyArray) => number) => Object.values(set).reduce((total, array) => total + of(array), 0);
    const bytes = sum(({ type, values }) => bytesFor(type, values.length));
    return sum(({ values }) => values.length) <= MAX_ELEMENTS && bytes <= MAX_DATA_BYTES;
  };
  const sets = [
    { ...arrays, ...fields, ...Object.fromEntries(decoded) },
    { ...arrays, ...fields },
  ];
  return sets.find(fits) ?? { ...arrays, ...Object.fromEntries(loose) };
}

/**
 * Each input and field under its own name, NAME.bytes for each of the problem's buffers, and for each output
 * NAME.found, NAME.expected, NAME.low and NAME.high.
 */
export function arraysOfProblem(
  problem: Problem,
  expected: readonly Expectation[],
  found: Readonly<Record<string, { values: Values }>>,
): Record<string, NpyArray> {
  const arrays: Record<string, NpyArray> = {};
  for (const [name, role] of inputsOf(problem.formula)) {
    const rule = problem.formula.operands[name];
    arrays[name] = { type: rule.type, lengths: lengthsOf(role, rule, problem), values: problem.values[name] };
    const bytes = problem.blocks[name];
    if (bytes) arrays[name + BLOCKS] = { type: 'u8', lengths: [bytes.length], values: bytes };
  }
  for (const { operand, value, low, high } of expected) {
    const { type } = problem.formula.operands[operand];
    const lengths = lengthsOf('output', { type }, problem);
    if (found[operand]) arrays[`${operand}.found`] = { type, lengths, values: found[operand].values };
    for (const [part, values] of Object.entries({ expected: value, low, high })) {
      arrays[`${operand}.${part}`] = { type: 'f64', lengths, values };
    }
  }
  for (const [name, values] of Object.entries(problem.buffers ?? {}))
    arrays[name + BYTES] = { type: 'u8', lengths: [values.length], values };
  return problem.formula.storage ? withFields(arrays, problem, problem.formula.storage) : arrays;
}
