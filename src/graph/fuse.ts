// Says which ops, if any, do an elementwise step to a product's accumulators.

import type { BinaryFunction, OpOf } from '../kernel/ops/table.js';
import { sameLengths } from '../tensor/lengths.js';
import { accumulatorOf, GraphNode } from './node.js';

export type GraphOp = OpOf<GraphNode>;

const NEGATE: GraphOp = { op: 'scalar-mul', x: -1 };

const constantOf = ({ definition }: GraphNode) => (definition.op === 'fill' ? definition.value : undefined);

/** Dividing by such a number and multiplying by its inverse give the same bits. */
function hasExactInverse(value: number): boolean {
  const exponent = Math.log2(Math.abs(value));
  return Number.isInteger(exponent) && Math.abs(exponent) < 127;
}

/** Row and column operands have the accumulator's type. */
function widened(node: GraphNode): GraphNode {
  const wide = accumulatorOf(node.type);
  return node.type === wide ? node : new GraphNode(wide, node.lengths, { op: 'copy' }, [node]);
}

function binaryOps(name: BinaryFunction, other: GraphNode): GraphOp[] | undefined {
  const x = constantOf(other);
  if (x !== undefined) return [{ op: `scalar-${name}`, x }];
  if (name === 'add' && other.definition.op === 'scale') {
    return [{ op: 'add-unicast', d: other.operands[0], scale: constantOf(other.operands[1]) }];
  }
  if ((other.lengths.at(-2) ?? 1) === 1) return [{ op: `col-${name}`, x: widened(other) }];
  if (other.lengths.at(-1) === 1) return [{ op: `row-${name}`, x: widened(other) }];
  if (name === 'add') return [{ op: 'add-unicast', d: other }];
  if (name === 'sub') return [{ op: 'add-unicast', d: other, scale: -1 }];
  return name === 'rsub' ? [NEGATE, { op: 'add-unicast', d: other }] : undefined;
}

/** The ops that turn accumulators holding `held` into `step`, which uses it once. */
export function foldedOps(step: GraphNode, held: GraphNode): GraphOp[] | undefined {
  if (!sameLengths(step.lengths, held.lengths)) return undefined;
  const { op } = step.definition;
  const onLeft = step.operands[0] === held;
  const other = step.operands[onLeft ? 1 : 0];
  if (op === 'neg') return [NEGATE];
  if (op === 'add' || op === 'mul' || op === 'min' || op === 'max') return binaryOps(op, other);
  if (op === 'sub') return binaryOps(onLeft ? 'sub' : 'rsub', other);
  const divisor = op === 'div' && onLeft && step.type !== 'i32' ? constantOf(other) : undefined;
  return divisor && hasExactInverse(divisor) ? [{ op: 'scalar-mul', x: 1 / divisor }] : undefined;
}
