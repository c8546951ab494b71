// What an expression over fields can come to, from limits on each field alone and without drawing any.

import { Scope } from '../../../../src/manifest/expression.js';
import { bitsOf, isFloatField } from '../../../../src/manifest/fields/field-type.js';
import { arraysIn, DECODE_INDICES, namesOf, type Side, type Storage } from '../../../../src/manifest/fields/storage.js';
import { type Expression, parseOverFields, partsOf } from '../../../../src/manifest/syntax.js';
import { fieldFormat, lowestBit } from '../../../reference/formats.js';

export interface Estimate {
  /** The greatest Σ|terms| of a value. */
  largest: number;
  /** A power of two that divides every term. */
  quantum: number;
  /** The greatest product of some of a term's factors. */
  ceiling: number;
}

/** How many bits of the accumulator one value takes, as a factor. */
export const loadOf = ({ largest, quantum }: Estimate): number => Math.max(1, largest / quantum);

export function estimateOf(values: readonly number[]): Estimate {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const quantum = values.reduce((least, value) => Math.min(least, lowestBit(value)), Infinity);
  return { largest, quantum, ceiling: Math.max(1, largest) };
}

/** A scope for estimates that must hold for every case of a kernel. Sizes seldom scale a value. */
export function nominalScope({ vary, defines }: Storage): Scope {
  const varied = Object.entries(vary).map(([name, [first]]) => [name, first]);
  return new Scope({ m: 1, n: 1, k: 1, batch: 1, ...Object.fromEntries(varied) }, defines);
}

/** One expression, and the indices that it is written over. */
interface Formula {
  tree: Expression;
  indices: readonly string[];
}

const decodeOf = (storage: Storage, side: Side): Formula => ({
  tree: parseOverFields(storage.decode[side] ?? 0),
  indices: namesOf(DECODE_INDICES[side]),
});

function fieldAt(storage: Storage, { tree, indices }: Formula): string | undefined {
  return tree.kind === 'element' || tree.kind === 'name' ? arraysIn(storage, tree, indices)[0] : undefined;
}

function definitionOf(storage: Storage, name: string): Formula | undefined {
  const { is, over } = storage.fields[name];
  return is === undefined ? undefined : { tree: parseOverFields(is), indices: namesOf(over) };
}

/** `ofField` is asked about every field whose value counts, which leaves out those that are only indices. */
export function estimateSide(
  storage: Storage,
  side: Side,
  scope: Scope,
  ofField: (name: string) => Estimate,
): Estimate {
  const visit = (formula: Formula): Estimate => {
    const { tree, indices } = formula;
    const field = fieldAt(storage, formula);
    if (field) {
      const definition = definitionOf(storage, field);
      return definition ? visit(definition) : ofField(field);
    }
    const varies = (part: Expression) => part.kind === 'sum' || (part.kind === 'name' && indices.includes(part.name));
    if (arraysIn(storage, tree, indices).length === 0 && !partsOf(tree).some(varies))
      return estimateOf([scope.evaluateTree(tree)]);
    if (!('operands' in tree)) return estimateOf([1]);
    const inner = tree.kind === 'sum' ? [...indices, tree.index] : indices;
    const operands = tree.operands.map((operand) => visit({ tree: operand, indices: inner }));
    return operands.reduce((left, right) => {
      const op = tree.kind === 'apply' ? tree.op : '*';
      const factor = op === '/' ? estimateOf([1 / (right.largest || 1)]) : right;
      if (op === '*' || op === '/') {
        const [largest, quantum] = [left.largest * factor.largest, left.quantum * factor.quantum];
        return { largest, quantum, ceiling: left.ceiling * factor.ceiling };
      }
      const [largest, ceiling] = [left.largest + right.largest, left.ceiling + right.ceiling];
      return { largest, quantum: Math.min(left.quantum, right.quantum), ceiling };
    });
  };
  return visit(decodeOf(storage, side));
}

/** Float fields that together scale the operand: multiplying them all by a number multiplies every value by it. */
export function scalesOf(storage: Storage, side: Side): string[] {
  const reachOf = (names: readonly string[]) =>
    names.length === 0 ? 0 : Math.min(...names.map((name) => fieldFormat(storage.fields[name].type).greatest));
  // Of two that reach equally far, a scale for a block has more to show than a dense field or one for the whole operand.
  const isBetter = (one: string[], other: string[]) =>
    reachOf(one) === reachOf(other)
      ? storage.fields[one[0]]?.over.length > storage.fields[other[0]]?.over.length
      : reachOf(one) > reachOf(other);
  const visit = (formula: Formula): string[] => {
    const { tree, indices } = formula;
    const name = fieldAt(storage, formula);
    if (name) {
      const { type, values, is } = storage.fields[name];
      return isFloatField(type) && bitsOf(type) >= 8 && !values && is === undefined ? [name] : [];
    }
    if (tree.kind !== 'apply') return [];
    const [left, right = left] = tree.operands.map((operand) => visit({ tree: operand, indices }));
    if (tree.op === '*') return isBetter(right, left) ? right : left;
    if (tree.op === '/' || tree.op === 'negate') return left;
    const adds = tree.op === '+' || tree.op === '-';
    return adds && left.length > 0 && right.length > 0 ? [...new Set([...left, ...right])] : [];
  };
  return visit(decodeOf(storage, side));
}

/** The fields that some expression divides by, which must not be zero. */
export function divisorsIn(storage: Storage): string[] {
  const formulas = [
    ...(['a', 'b'] as const).map((side) => decodeOf(storage, side)),
    ...Object.keys(storage.fields).flatMap((name) => definitionOf(storage, name) ?? []),
  ];
  return formulas.flatMap(({ tree, indices }) =>
    partsOf(tree).flatMap((part) =>
      part.kind === 'apply' && ['/', '%'].includes(part.op)
        ? arraysIn(storage, part.operands[1], indices).slice(0, 1)
        : [],
    ),
  );
}

/** For each constant table that is read at one field alone, that field. */
export function tableIndices(storage: Storage, side: Side): Map<string, string> {
  const { tree, indices } = decodeOf(storage, side);
  const pairs = partsOf(tree).flatMap((part): [string, string][] => {
    if (part.kind !== 'element' || !storage.fields[part.name]?.values || part.operands.length !== 1) return [];
    const index = fieldAt(storage, { tree: part.operands[0], indices });
    return index ? [[part.name, index]] : [];
  });
  return new Map(pairs);
}
