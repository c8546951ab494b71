// Closures for subgroup and quad operations, which see only the lanes that reach them together.

import { range } from '../../../src/integers.js';
import { NARROW, OPERATORS, type ScalarFunction } from '../../../src/wgsl/language/arithmetic.js';
import { unknownFunction } from '../../../src/wgsl/language/intrinsics.js';
import type { Call } from '../../../src/wgsl/language/syntax.js';
import type { Intrinsic } from '../../../src/wgsl/language/typed.js';
import { type ScalarName, scalarOf } from '../../../src/wgsl/language/types.js';
import type { DispatchState } from './dispatch-state.js';
import type { Emitter } from './emitter.js';
import { Finding } from './findings.js';
import type { Lanes, Register } from './lanes.js';
import { poisonOf } from './shared-variable.js';
import type { SubgroupLayout } from './subgroup-layout.js';

/** Works on the active lanes of one subgroup, in the order of their ids, for one component. */
type Operation = (lanes: Lanes, values: Register, out: Register, layout: SubgroupLayout) => void;

/** The lane of the subgroup from which a lane takes its value. */
const SOURCES = new Map<string, (own: number, operand: number, first: number) => number>([
  ['subgroupBroadcast', (_, id) => id],
  ['subgroupBroadcastFirst', (_, __, first) => first],
  ['subgroupShuffle', (_, id) => id],
  ['subgroupShuffleDown', (own, delta) => own + delta],
  ['subgroupShuffleUp', (own, delta) => own - delta],
  ['subgroupShuffleXor', (own, mask) => own ^ mask],
  ['quadBroadcast', (own, id) => (own & ~3) + id],
  ['quadSwapX', (own) => own ^ 1],
  ['quadSwapY', (own) => own ^ 2],
  ['quadSwapDiagonal', (own) => own ^ 3],
]);

const COMBINERS: Record<string, string> = { Add: '+', Mul: '*', And: '&', Or: '|', Xor: '^', All: '&', Any: '|' };

function combination(name: string, type: ScalarName): Operation | undefined {
  const [, scan, verb] = /^subgroup(Exclusive|Inclusive)?(Add|Mul|And|Or|Xor|All|Any|Min|Max)$/.exec(name) ?? [];
  const extreme: ScalarFunction = (a, b) => (verb === 'Min' ? Math.min(a, b) : Math.max(a, b));
  const combine = verb in COMBINERS ? OPERATORS[type][COMBINERS[verb]] : verb && extreme;
  if (!combine) return undefined;
  return (lanes, values, out) => {
    let total = Number(verb === 'Mul');
    for (const [position, lane] of lanes.entries()) {
      const before = total;
      total = position === 0 ? values[lane] : combine(total, values[lane], 0, 0);
      out[lane] = scan === 'Exclusive' ? before : total;
    }
    if (!scan) for (const lane of lanes) out[lane] = total;
  };
}

/** Far from any right result, and unlike a NaN it survives `max` and a comparison. */
const ordinaryOf = (type: ScalarName): number => (type === 'bool' ? 0 : 1999);

/** WGSL lets a shader take a value from an inactive or absent lane, but the value is indeterminate. */
function exchange(state: DispatchState, call: Call, type: ScalarName, operands: Register): Operation | undefined {
  const { name } = call.callee;
  const sourceOf = SOURCES.get(name);
  if (!sourceOf) return undefined;
  const indeterminate = (lane: number, source: number) => {
    if (!state.idleSources.has(call.start)) {
      const who = state.describe(state.invocation(lane));
      const message =
        `the ${name} on line {0} gives ${who} the value of lane ${source} of its subgroup of ${state.subgroups.size}, ` +
        'which is not active there, so the value is indeterminate. Let every lane reach the call, and guard only the loads and stores.';
      state.idleSources.set(call.start, new Finding('portability', message, [call]));
    }
    return state.poisonsSource(call.start) ? poisonOf(type) : ordinaryOf(type);
  };
  return (lanes, values, out, layout) => {
    const active = new Int32Array(layout.size).fill(-1);
    for (const lane of lanes) active[layout.idOf(lane)] = lane;
    for (const lane of lanes) {
      const source = sourceOf(layout.idOf(lane), operands[lane], layout.idOf(lanes[0]));
      out[lane] = active[source] >= 0 ? values[active[source]] : indeterminate(lane, source);
    }
  };
}

function ballot(word: number): Operation {
  return (lanes, values, out, layout) => {
    let bits = 0;
    for (const lane of lanes) if (layout.idOf(lane) >> 5 === word) bits |= values[lane] << layout.idOf(lane);
    for (const lane of lanes) out[lane] = NARROW.u32(bits);
  };
}

const elect: Operation = (lanes, _, out) => {
  for (const lane of lanes) out[lane] = Number(lane === lanes[0]);
};

export function emitSubgroupOperation(emitter: Emitter, { call, type }: Intrinsic, args: Register[][]): Register[] {
  const { state } = emitter.shader;
  const { name } = call.callee;
  const [values = [emitter.shader.constant(1)], operands = values] = args;
  const element = scalarOf(type) ?? 'bool';
  const operations = range(type.scalars).map((component) => {
    if (name === 'subgroupBallot') return ballot(component);
    const operation =
      name === 'subgroupElect' ? elect : (combination(name, element) ?? exchange(state, call, element, operands[0]));
    if (!operation) throw unknownFunction(call);
    return operation;
  });
  const result = emitter.allocate(type.scalars);
  emitter.add((lanes) => {
    for (const subgroup of state.subgroups.split(lanes)) {
      for (const [component, operation] of operations.entries()) {
        operation(subgroup, values[component % values.length], result[component], state.subgroups);
      }
    }
  });
  return result;
}
