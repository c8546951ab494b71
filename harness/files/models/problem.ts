// Builds a problem around a model's weight: B is the tensor as it is stored, and every other input is drawn.
//
// A comes from a generated problem with as few columns as the kernel takes. The epilogue's operands are then drawn
// against the real sums, so that no bias dwarfs them and no clamp hides them all.

import { UsageError } from '../../../src/errors.js';
import { clamp } from '../../../src/integers.js';
import { codecOf, fieldArray } from '../../../src/manifest/fields/field-type.js';
import { countOf, rangeOf, type Storage } from '../../../src/manifest/fields/storage.js';
import { bytesFor, isBlock } from '../../../src/tensor/element-type.js';
import { generateProblem } from '../../cases/data/generate.js';
import type { Case } from '../../model/case.js';
import { type Formula, type Problem, rolesOf, storageScope } from '../../model/problem.js';
import { decodesInBands, expectByColumns, fromColumns, isUndecoded } from '../../reference/columns.js';
import { computeFields } from '../../reference/decode.js';
import { expect } from '../../reference/expect.js';
import { BYTES, bytesOfArray, isDrawn } from '../fields/arrays.js';
import { decodeOperands, takeBuffer, takeField } from '../fields/given.js';
import { checkBlocks, checkValues } from '../limits.js';
import { viewOf } from '../npy.js';
import type { DataSet, GivenWeight } from '../npz.js';
import { quote } from './header.js';

/** No operand of a manifest has this name. */
const SUMS = '.sums';

/** The f16 scale that starts a block is not finite if these bits are all set. */
const F16_EXPONENT = 0x7c00;

function takeMatrix(problem: Problem, bytes: Uint8Array, label: string): void {
  const { n, k, formula } = problem;
  const rule = formula.operands.b;
  const values = decodesInBands(formula, n, k) ? new Float64Array() : fromColumns(rule.type, bytes, n, k);
  problem.values.b = values;
  let finite = true;
  if (isBlock(rule.type)) {
    problem.blocks.b = bytes;
    checkBlocks(bytes, rule, label);
    const [view, size] = [viewOf(bytes), bytesFor(rule.type, 1)];
    for (let at = 0; at < bytes.length; at += size) finite &&= (view.getUint16(at, true) & F16_EXPONENT) < F16_EXPONENT;
  } else {
    if (rule.range) checkValues(values, values, rule, label);
    for (let at = 0; at < values.length; at++) finite &&= Number.isFinite(values[at]);
  }
  if (!finite)
    throw new UsageError(`${label} holds a NaN or an infinity, so it is damaged. Choose another with --tensor.`);
}

/** The sample's fields that are no part of the weight. One that has a value for each column is given the nearest to 0. */
function takeOtherFields(problem: Problem, storage: Storage, sample: Problem): void {
  const scope = storageScope(problem, storage);
  const fields = { ...problem.fields };
  for (const [name, drawn] of Object.entries(sample.fields ?? {})) {
    if (!isDrawn(storage, name) || Object.hasOwn(fields, name)) continue;
    const [field, count] = [storage.fields[name], countOf(storage, name, scope)];
    const filled = () => fieldArray(field.type, count).fill(clamp(0, ...rangeOf(field, scope)));
    fields[name] = drawn.length === count ? drawn : filled();
  }
  problem.fields = fields;
}

function takeParts(problem: Problem, storage: Storage, data: DataSet): void {
  for (const [key, array] of Object.entries(data.arrays)) {
    const [name, bytes] = [key.slice(0, -BYTES.length), bytesOfArray(array)];
    if (Object.hasOwn(storage.buffers, name)) {
      takeBuffer(problem, storage, name, bytes, data);
      continue;
    }
    const { type } = storage.fields[name];
    const bits = bytes.reduceRight((high, byte) => 256 * high + byte, 0);
    const value = type === 'f64' ? viewOf(bytes).getFloat64(0, true) : codecOf(type).fromBits(bits);
    takeField(problem, storage, name, { type: 'f64', lengths: [], values: Float64Array.of(value) }, data);
  }
}

function drawEpilogue(problem: Problem, testCase: Case, seed: number): void {
  const { formula } = problem;
  const [matmul, ...rest] = formula.steps;
  const missing = [...rolesOf(formula)].filter(([name, role]) => role !== 'output' && !(name in problem.values));
  if (missing.length === 0) return;
  const operands = { ...formula.operands, [SUMS]: { type: formula.acc } };
  const product: Problem = { ...problem, formula: { ...formula, operands, steps: [matmul, { op: 'store', c: SUMS }] } };
  const [{ value }] = (isUndecoded(problem) ? expectByColumns : expect)(product);
  const epilogue: Formula = {
    ...formula,
    operands,
    storage: undefined,
    steps: [{ op: 'load-tile', tile: SUMS }, ...rest],
  };
  const { values } = generateProblem(epilogue, testCase, seed, { [SUMS]: value });
  for (const [name] of missing) problem.values[name] = values[name];
}

export function problemOnWeight(
  given: DataSet,
  weight: GivenWeight,
  formula: Formula,
  testCase: Case,
  seed: number,
): Problem {
  const { storage } = formula;
  const data = { ...given, file: `${quote(weight.name)} in ${given.file}` };
  const sample = generateProblem(formula, { ...testCase, n: weight.leastN }, seed);
  const { m, k, batch, varied, values, blocks } = sample;
  const problem: Problem = { formula, m, n: testCase.n, k, batch, varied, values: { a: values.a }, blocks: {} };
  if (blocks.a) problem.blocks.a = blocks.a;
  if (storage?.decode.b === undefined) takeMatrix(problem, bytesOfArray(data.arrays[`b${BYTES}`]), data.file);
  else takeParts(problem, storage, data);
  if (storage) {
    takeOtherFields(problem, storage, sample);
    decodeOperands(problem, storage);
  }
  drawEpilogue(problem, testCase, seed);
  if (storage) computeFields(problem, storage, Object.keys(storage.fields));
  return problem;
}
