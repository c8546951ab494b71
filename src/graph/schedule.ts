// Turns a graph into steps in running order, whatever the backend, and prints them.

import { operandsOf } from '../kernel/ops/table.js';
import type { MapOp } from './elementwise.js';
import { foldedOps, type GraphOp } from './fuse.js';
import { GraphNode, type Source } from './node.js';

/** Each step writes the tensor of its `node`. */
export type GraphStep = { node: GraphNode } & (
  | { kind: 'source'; source: Source }
  | { kind: 'map'; op: MapOp; operands: readonly GraphNode[] }
  | { kind: 'product'; ops: readonly GraphOp[] }
);

/** On WGSL each op is more source to compile, so a longer chain goes on unfused. */
const MOST_OPS = 32;

/** Everything that `roots` need, each after its operands. A loop, since graphs can be deeper than the call stack. */
function inOrder(roots: readonly GraphNode[], needs: (node: GraphNode) => readonly GraphNode[]): GraphNode[] {
  const done = new Set<GraphNode>();
  const stack = roots.toReversed();
  for (let node = stack.at(-1); node; node = stack.at(-1)) {
    const waiting = needs(node).find((operand) => !done.has(operand));
    if (waiting) stack.push(waiting);
    else done.add(stack.pop() as GraphNode);
  }
  return [...done];
}

/** A constant under an elementwise step needs one element, not its whole shape. */
function shrunk(node: GraphNode): GraphNode {
  const { type, lengths, definition } = node;
  return definition.op === 'fill' && lengths.length > 0 ? new GraphNode(type, [], definition) : node;
}

/** A seedless random node gets one that no other in its graph has, and that fusing does not change. */
function plainStep(node: GraphNode, position: number): GraphStep {
  const { definition, operands } = node;
  if ('draw' in definition) {
    return { node, kind: 'source', source: { ...definition, seed: definition.seed ?? -1 - position } };
  }
  const { op } = definition;
  if (op === 'input' || op === 'fill' || op === 'arange') return { node, kind: 'source', source: definition };
  if (op === 'matmul') return { node, kind: 'product', ops: [{ op, a: operands[0], b: operands[1] }] };
  return { node, kind: 'map', op, operands: operands.map(shrunk) };
}

function operandsRead(step: GraphStep): readonly GraphNode[] {
  if (step.kind === 'source') return [];
  if (step.kind === 'map') return step.operands;
  return step.ops.flatMap((op) => operandsOf(op).flatMap(({ value }) => (value instanceof GraphNode ? [value] : [])));
}

export function schedule(outputs: readonly GraphNode[], fuse: boolean): GraphStep[] {
  const nodes = inOrder(outputs, (node) => node.operands);
  const uses = new Map<GraphNode, number>();
  for (const node of [...outputs, ...nodes.flatMap(({ operands }) => operands)])
    uses.set(node, (uses.get(node) ?? 0) + 1);

  const steps = new Map<GraphNode, GraphStep>();
  const fusedStep = (node: GraphNode): GraphStep | undefined => {
    for (const held of node.operands) {
      const before = steps.get(held);
      // A value that anything else reads has to be stored, so its op list ends there.
      if (before?.kind !== 'product' || uses.get(held) !== 1) continue;
      const ops = foldedOps(node, held);
      if (ops && before.ops.length + ops.length <= MOST_OPS)
        return { node, kind: 'product', ops: [...before.ops, ...ops] };
    }
    return undefined;
  };
  for (const [position, node] of nodes.entries())
    steps.set(node, (fuse && fusedStep(node)) || plainStep(node, position));

  // Shrunk constants and widened vectors are not nodes of the graph, and get their steps here.
  const stepOf = (node: GraphNode) => steps.get(node) ?? plainStep(node, 0);
  return inOrder(outputs, (node) => operandsRead(stepOf(node))).map(stepOf);
}

function describeSource(source: Source): string {
  if (source.op === 'input') return 'input';
  if (source.op === 'fill') return `fill(${source.value})`;
  if (source.op === 'arange') return `arange(start ${source.start}, step ${source.step})`;
  return `${source.op}(seed ${source.seed})`;
}

/** A line for each step, and one for the outputs. */
export function describeSteps(steps: readonly GraphStep[], outputs: readonly GraphNode[]): string {
  const names = new Map<GraphNode | number, string>(
    steps.map(({ node }, index) => [node, node.definition.op === 'input' ? node.definition.name : `%${index}`]),
  );
  const list = (values: readonly (GraphNode | number)[]) => values.map((value) => names.get(value) ?? value).join(', ');
  const describe = (step: GraphStep) => {
    if (step.kind === 'source') return describeSource(step.source);
    if (step.kind === 'map') return `${step.op}(${list(step.operands)})`;
    const ops = step.ops.map((op) => `${op.op}(${list(operandsOf(op).map(({ value }) => value))})`);
    return [...ops, 'store'].join(' → ');
  };
  const lines = steps.map((step) => `${names.get(step.node)}: ${step.node} = ${describe(step)}`);
  return [...lines, `return ${list(outputs)}`].join('\n');
}
