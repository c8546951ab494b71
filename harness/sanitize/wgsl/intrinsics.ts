// Closures for the built-in functions that need memory or other invocations: barriers, atomics and `arrayLength`.

import { NARROW, OPERATORS, type ScalarFunction } from '../../../src/wgsl/language/arithmetic.js';
import { isBarrier, unknownFunction } from '../../../src/wgsl/language/intrinsics.js';
import type { Call } from '../../../src/wgsl/language/syntax.js';
import type { Intrinsic } from '../../../src/wgsl/language/typed.js';
import type { ScalarName } from '../../../src/wgsl/language/types.js';
import type { Emitter } from './emitter.js';
import { emitValue } from './expressions.js';
import { Finding } from './findings.js';
import type { Register } from './lanes.js';
import { accessTo, emitLoad, emitStore, lengthAt, type Reference, referenceFrom, variableAt } from './references.js';
import type { SharedVariable } from './shared-variable.js';
import { emitSubgroupMatrix } from './subgroup-matrices.js';
import { emitSubgroupOperation } from './subgroups.js';

function emitBarrier(emitter: Emitter, call: Call, space: string): void {
  const { state } = emitter.shader;
  emitter.add((lanes) => {
    if (lanes.length < state.width && !state.probing) {
      const message = `Only ${lanes.length} of ${state.width} invocations reach the ${call.callee.name} on line {0}: WGSL requires all.`;
      throw new Finding('compile', message, [call]);
    }
    if (space === 'workgroup' || space === 'storage') state.barriers[space]++;
    state.watcher?.passedBarrier?.(call.start);
  });
}

/** The value that each atomic function stores, given the old value and its operands. */
function atomicUpdates(name: ScalarName): Map<string, ScalarFunction> {
  const operators = OPERATORS[name];
  return new Map<string, ScalarFunction>([
    ['atomicAdd', operators['+']],
    ['atomicSub', operators['-']],
    ['atomicAnd', operators['&']],
    ['atomicOr', operators['|']],
    ['atomicXor', operators['^']],
    ['atomicMax', (old, value) => Math.max(old, value)],
    ['atomicMin', (old, value) => Math.min(old, value)],
    ['atomicExchange', (_, value) => value],
    ['atomicCompareExchangeWeak', (old, wanted, value) => (old === wanted ? value : old)],
  ]);
}

function emitAtomicUpdate(emitter: Emitter, call: Call, target: Reference, [first, second = first]: Register[]) {
  const { state } = emitter.shader;
  const name = target.type.kind === 'atomic' ? target.type.element.name : undefined;
  const update = name && atomicUpdates(name).get(call.callee.name);
  if (!update || !first) throw unknownFunction(call);
  const [old, updated] = emitter.allocate(2);
  const [load, store] = [accessTo(target, [old], call), accessTo(target, [updated], call)];
  const single = new Int32Array(1);
  emitter.add((lanes) => {
    const variable = variableAt<SharedVariable>(state, target.variable, lanes);
    for (const lane of lanes) {
      single[0] = lane;
      variable.checkStore(lane, store);
      variable.load(single, load);
      updated[lane] = NARROW[name](update(old[lane], first[lane], second[lane], 0));
      variable.store(single, store);
    }
  });
  if (call.callee.name !== 'atomicCompareExchangeWeak') return [old];
  return [old, emitter.apply((a, b) => Number(a === b), old, first)];
}

export function emitIntrinsic(emitter: Emitter, node: Intrinsic): Register[] {
  const { state } = emitter.shader;
  const { call } = node;
  const { name } = call.callee;
  const args = node.args.map((arg) => emitValue(emitter, arg));
  if (isBarrier(name)) {
    emitBarrier(emitter, call, name.replace('Barrier', ''));
    return [];
  }
  if (node.type.kind === 'subgroup-matrix' || name === 'subgroupMatrixStore')
    return emitSubgroupMatrix(emitter, node, args);
  const pointer = node.args[0]?.type;
  if (pointer?.kind !== 'pointer') return emitSubgroupOperation(emitter, node, args);
  const target = referenceFrom(args[0], pointer.element, pointer.space);
  if (name === 'arrayLength' && target.type.kind === 'array') {
    const { stride } = target.type;
    const length = (variable: number, offset: number) =>
      lengthAt(state.variables[variable] as SharedVariable, offset, stride);
    return [emitter.apply(length, ...args[0])];
  }
  if (name === 'workgroupUniformLoad') {
    emitBarrier(emitter, call, 'workgroup');
    const value = emitLoad(emitter, target, call);
    emitBarrier(emitter, call, 'workgroup');
    return value;
  }
  if (name === 'atomicLoad') return emitLoad(emitter, target, call);
  if (name !== 'atomicStore') return emitAtomicUpdate(emitter, call, target, args.slice(1).flat());
  emitStore(emitter, target, args[1], call);
  return [];
}
