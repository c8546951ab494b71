// Turns typed expressions into closures.

import { COMPARISONS, type ScalarFunction } from '../../../src/wgsl/language/arithmetic.js';
import type { Span } from '../../../src/wgsl/language/syntax.js';
import type { Pure, Typed } from '../../../src/wgsl/language/typed.js';
import { isFloat, scalarOf } from '../../../src/wgsl/language/types.js';
import { floatClosure } from './driver.js';
import type { Emitter } from './emitter.js';
import { emitIntrinsic } from './intrinsics.js';
import { copyClosure, type Register, runClosures, split } from './lanes.js';
import { emitLoad, emitReference } from './references.js';

function emitShortCircuit(emitter: Emitter, node: Typed & { kind: 'short-circuit' }): Register[] {
  const { op, left, right, rightSpan } = node;
  const result = emitter.copyOf(emitValue(emitter, left));
  emitter.shader.branches.decision(emitter, op === '&&' ? [undefined, rightSpan] : [rightSpan], result[0]);
  const rest = emitter.collect(() => emitter.add(copyClosure(emitValue(emitter, right), result)));
  const undecided = op === '&&' ? 0 : 1;
  emitter.add((lanes) => {
    runClosures(rest, split(lanes, result[0])[undecided]);
  });
  return result;
}

function emitCall(emitter: Emitter, { callee, args, span }: Typed & { kind: 'call' }): Register[] {
  const { parameters, closures, result } = emitter.shader.functionFor(callee);
  const values = args.flatMap((arg) => emitValue(emitter, arg));
  emitter.add(copyClosure(values, parameters.flat()));
  const { state } = emitter.shader;
  emitter.add((lanes) => {
    state.watcher?.called?.(span.start);
    runClosures(closures, lanes);
    state.watcher?.called?.();
  });
  return emitter.copyOf(result);
}

/** `within` is the operation of which this one is an argument. */
function emitPure(emitter: Emitter, node: Pure, within?: Span): Register[] {
  const { name = 'conversion', span = within } = node.written ?? {};
  const args = node.args.map((arg) => (arg.kind === 'pure' ? emitPure(emitter, arg, span) : emitValue(emitter, arg)));
  const results = emitFormula(emitter, node, args, name, span);
  if (span && name in COMPARISONS) emitter.shader.branches.comparison(emitter, { ...span, op: name }, args, results);
  return results;
}

function emitFormula(emitter: Emitter, node: Pure, args: Register[][], name: string, span?: Span): Register[] {
  const [from, to] = [scalarOf(node.args[0].type), scalarOf(node.type)];
  if (!span || !from || !to || !(isFloat(from) || isFloat(to))) return node.formula(emitter.apply, ...args);
  const apply = (usual: ScalarFunction, ...operands: Register[]) => {
    const [out] = emitter.allocate(1);
    emitter.add(floatClosure(emitter.shader.state, { name, span, from, to, usual }, out, operands));
    return out;
  };
  return node.formula(apply, ...args);
}

/** One register for each scalar. They keep their contents to the end of the statement, and must not be written. */
export function emitValue(emitter: Emitter, node: Typed): Register[] {
  switch (node.kind) {
    case 'constant':
      return node.values.map((value) => emitter.shader.constant(value));
    case 'named':
      return emitter.names.get(node) ?? [];
    case 'pure':
      return emitPure(emitter, node);
    case 'load':
      return emitLoad(emitter, emitReference(emitter, node.from), node.span);
    case 'element':
      return emitLoad(emitter, emitReference(emitter, node), node.span);
    case 'address':
    case 'member':
    case 'dereference': {
      const { variable, offsets } = emitReference(emitter, node.kind === 'address' ? node.of : node);
      return [variable, offsets];
    }
    case 'short-circuit':
      return emitShortCircuit(emitter, node);
    case 'call':
      return emitCall(emitter, node);
    case 'intrinsic':
      return emitIntrinsic(emitter, node);
  }
}
