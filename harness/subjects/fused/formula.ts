// Reads a fused case's `ops` trait, such as `matmul+row-add+q-scale:even+store:i8`, into a formula.

import { UsageError } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { MATRIX_TYPES } from '../../../src/kernel/ops/program.js';
import { OP_NAMES, OPS, type OperandRole, type OpName, ROUNDING_POLICIES } from '../../../src/kernel/ops/table.js';
import { appliesTo, shiftRangeOf, vectorTypeOf } from '../../../src/kernel/ops/validate.js';
import { sizeRulesOf } from '../../../src/kernel/sizes.js';
import { isFormat } from '../../../src/manifest/formats/index.js';
import { blockLengthOf, type ElementType, isBlock } from '../../../src/tensor/element-type.js';
import type { Case } from '../../model/case.js';
import type { Formula, OperandRule, Step } from '../../model/problem.js';
import { FORMATS } from '../../reference/formats.js';
import { layoutOf } from './layouts.js';
import { withStoredWeights } from './stored-weights.js';

export const PLAIN_OPS = 'matmul+store';

export const matrixTypesOf = ({ types }: KernelInfo): readonly ElementType[] => MATRIX_TYPES[types.acc] ?? [types.acc];

/** Every k is a multiple of this. */
export const depthUnitOf = (kernel: KernelInfo): number => sizeRulesOf(kernel).k.multipleOf;

/** The words that may follow an op after colons. A number after `matmul` is its own k. */
function modifiersOf(op: OpName, kernel: KernelInfo): readonly string[] {
  if (op === 'add-unicast') return [...matrixTypesOf(kernel), 'scaled', 'in-place'];
  if (op === 'store' || op === 'load-tile') return matrixTypesOf(kernel);
  return OPS[op].rounds ? ROUNDING_POLICIES : [];
}

/** Operands are named for what they are, so that a name outlives the removal of other ops. */
function baseName(op: OpName, field: string): string {
  return field === 'x' ? op : field;
}

function rangeOf(op: OpName, field: string): readonly [number, number] | undefined {
  if (field === 'shift') return shiftRangeOf(op);
  return field === 'mult' ? [FORMATS.i32.least, FORMATS.i32.greatest] : undefined;
}

export function fusedFormula(kernel: KernelInfo & { roundoff?: number }, testCase: Case): Formula {
  const { types } = kernel;
  const operands: Record<string, OperandRule> = {};
  const tokens = (testCase.traits.ops ?? PLAIN_OPS).split('+').map((token) => token.split(':'));
  const typeIn = (modifiers: string[]) => matrixTypesOf(kernel).find((type) => modifiers.includes(type));
  const firstStore = tokens.findIndex(([name]) => name === 'store');
  if (firstStore < 0) throw new UsageError('the op list has no store');

  function ruleFor(op: OpName, field: string, role: OperandRole, modifiers: string[]): OperandRule {
    const layout = layoutOf(testCase, role);
    const repeats = layout === 'same-rows' ? 'rows' : layout === 'same-cols' ? 'cols' : undefined;
    if (role === 'output') return { type: typeIn(modifiers) ?? types.c };
    if (role === 'matrix') return { type: typeIn(modifiers) ?? types.acc, repeats };
    if (role === 'left' || role === 'right') {
      const depth = modifiers.length > 0 ? Number(modifiers[0]) : undefined;
      const type = role === 'left' ? types.a : types.b;
      if ((depth ?? testCase.k) % depthUnitOf(kernel) !== 0)
        throw new UsageError(`k must be a multiple of ${depthUnitOf(kernel)}`);
      if (isBlock(type) && !['row', 'padded', 'packed'].includes(layout))
        throw new UsageError(`${type} cannot be ${layout}`);
      if (isFormat(type) && (depth !== undefined || 'b' in operands))
        throw new UsageError(`a case with ${type} weights has one matmul, whose k is the case's`);
      const precision = kernel.precision?.[role === 'left' ? 'a' : 'b'];
      return {
        type,
        depth,
        repeats,
        ...(precision === 'q8_0' ? { quantized: blockLengthOf(precision) } : { precision }),
      };
    }
    const range = rangeOf(op, field);
    return { type: vectorTypeOf(op, types.acc), range };
  }

  const uses = new Map<string, number>();
  function declare(base: string, rule: OperandRule): string {
    uses.set(base, (uses.get(base) ?? 0) + 1);
    const name = uses.get(base) === 1 ? base : `${base}${uses.get(base)}`;
    operands[name] = rule;
    return name;
  }

  const steps = tokens.map(([name, ...modifiers], index) => {
    const op = OP_NAMES.find((known) => known === name);
    if (!op || !appliesTo(op, types.acc))
      throw new UsageError(`"${name}" is not an op for an ${types.acc} accumulator`);
    const unknown = modifiers.find(
      (word) => !(op === 'matmul' ? /^\d+$/.test(word) : modifiersOf(op, kernel).includes(word)),
    );
    if (unknown !== undefined) throw new UsageError(`${op} does not take ":${unknown}"`);
    const step: Record<string, string> = { op };
    for (const [field, role] of Object.entries(OPS[op].operands)) {
      if (field === 'scale' && !modifiers.includes('scaled')) continue;
      const inPlace = field === 'd' && modifiers.includes('in-place');
      if (inPlace && index > firstStore)
        throw new UsageError('an in-place add-unicast must come before the first store');
      step[field] = inPlace ? 'c' : declare(baseName(op, field), ruleFor(op, field, role, modifiers));
    }
    if (OPS[op].rounds) step.policy = modifiers[0] ?? 'even';
    return step as unknown as Step;
  });
  const activationError = types.acc === 'f64' ? 2 ** -40 : 2 ** -20;
  const formula = {
    backend: kernel.backend,
    acc: types.acc,
    steps,
    operands,
    roundoff: kernel.roundoff,
    activationError,
    narrowsExactly: true,
  };
  return withStoredWeights(formula, types.b);
}

export const formulaOfOps = (kernel: KernelInfo, ops: string): Formula =>
  fusedFormula(kernel, { suite: '', m: 1, n: 1, k: 0, traits: { ops } });
