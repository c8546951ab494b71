// Closures that index, load and store, checking every index.

import type { Span } from '../../../src/wgsl/language/syntax.js';
import type { Typed } from '../../../src/wgsl/language/typed.js';
import { scalarsIn, type WgslType } from '../../../src/wgsl/language/types.js';
import type { DispatchState } from './dispatch-state.js';
import type { Emitter } from './emitter.js';
import { emitValue } from './expressions.js';
import { copyClosure, type Lanes, type Register } from './lanes.js';
import type { UnwrittenScalars } from './loop-variables.js';
import type { Access, SharedVariable } from './shared-variable.js';

/** A function or private variable: each invocation has its own. */
export interface OwnVariable {
  name: string;
  registers: Register[];
  /** Present if a loop declares it with no initializer. */
  unwritten?: UnwrittenScalars;
}

export interface Reference {
  /** Its position among the state's variables, which is the same in every lane. */
  variable: Register;
  offsets: Register;
  type: WgslType;
  shared: boolean;
  vector?: Access['vector'];
}

const isShared = (space?: string) => space !== undefined && space !== 'function' && space !== 'private';

export const variableAt = <Kind extends { name: string }>(state: DispatchState, at: Register, lanes: Lanes) =>
  state.variables[at[lanes[0]]] as Kind;

export function referenceFrom([variable, offsets]: Register[], type: WgslType, space?: string): Reference {
  return { variable, offsets, type, shared: isShared(space) };
}

/** The length of the runtime-sized array at that offset. */
export const lengthAt = (variable: SharedVariable, offset: number, stride: number): number =>
  Math.max(Math.floor((variable.byteLength - offset) / stride), 0);

function advance(emitter: Emitter, offsets: Register, distance: number): Register {
  const known = emitter.shader.constantIn(offsets);
  if (known !== undefined) return emitter.shader.constant(known + distance);
  return distance === 0 ? offsets : emitter.apply((offset) => (offset < 0 ? offset : offset + distance), offsets);
}

/** How far apart the elements of a vector, matrix or array lie. */
function strideOf({ type, shared }: Reference): number {
  if (!('stride' in type)) return 0;
  return shared ? type.stride : type.element.scalars;
}

function elementOf(base: Reference, offsets: Register): Reference {
  const { type } = base;
  const vector = type.kind === 'vector' ? { offsets: base.offsets, bytes: type.size } : undefined;
  return { ...base, type: 'stride' in type ? type.element : type, vector, offsets };
}

/** For an index that is known to be in range. */
export const elementAt = (emitter: Emitter, base: Reference, index: number): Reference =>
  elementOf(base, advance(emitter, base.offsets, index * strideOf(base)));

function emitElement(emitter: Emitter, node: Typed & { kind: 'element' }): Reference {
  const { state, source } = emitter.shader;
  const base = emitReference(emitter, node.base);
  const count = 'count' in base.type ? base.type.count : 0;
  const stride = strideOf(base);
  const known = node.index.kind === 'constant' ? node.index.values[0] : -1;
  if (known >= 0 && known < (count ?? 0)) return elementAt(emitter, base, known);
  const [indices] = emitValue(emitter, node.index);
  const [offsets] = emitter.allocate(1);
  const written = source.slice(node.baseSpan.start, node.baseSpan.end);
  const text = written.replace(/[\s\p{Cc}{}]+/gu, ' ').slice(0, 80);
  const starts = base.offsets;
  emitter.add((lanes) => {
    const length = count ?? lengthAt(variableAt(state, base.variable, lanes), starts[lanes[0]], stride);
    for (let position = 0; position < lanes.length; position++) {
      const lane = lanes[position];
      const index = indices[lane];
      if (starts[lane] < 0) offsets[lane] = starts[lane];
      else if (index >= 0 && index < length) offsets[lane] = starts[lane] + index * stride;
      else offsets[lane] = -state.strays.push({ index, length, base: text });
    }
  });
  return elementOf(base, offsets);
}

/** A value is given a nameless variable, so that it can be indexed like any other. */
export function emitReference(emitter: Emitter, node: Typed): Reference {
  const { shader } = emitter;
  if (node.kind === 'element') return emitElement(emitter, node);
  if (node.kind === 'dereference') return referenceFrom(emitValue(emitter, node.pointer), node.type, node.space);
  if (node.kind === 'member') {
    const base = emitReference(emitter, node.base);
    const distance = base.shared ? node.member.offset : node.member.firstScalar;
    return { ...base, type: node.type, offsets: advance(emitter, base.offsets, distance) };
  }
  const pointer =
    node.kind === 'named' && node.space
      ? (emitter.names.get(node) ?? shader.pointerToGlobal(node))
      : shader.pointerTo({ name: '', registers: emitValue(emitter, node) });
  return referenceFrom(pointer, node.type, node.space);
}

export function accessTo({ type, offsets, vector }: Reference, values: Register[], span: Span): Access {
  return { site: span.start, scalars: scalarsIn(type), type, offsets, vector, values };
}

/** The variable's own registers, if they are known before the run. */
function registersAt({ shader }: Emitter, { variable, offsets, type }: Reference): Register[] | undefined {
  const [position, offset] = [shader.constantIn(variable), shader.constantIn(offsets)];
  if (position === undefined || offset === undefined) return undefined;
  return (shader.state.variables[position] as OwnVariable).registers.slice(offset, offset + type.scalars);
}

function emitAccess(emitter: Emitter, reference: Reference, values: Register[], span: Span, kind: 'read' | 'write') {
  const { state } = emitter.shader;
  const { variable, offsets } = reference;
  const reading = kind === 'read';
  if (reference.shared) {
    const access = accessTo(reference, values, span);
    const method = reading ? 'load' : 'store';
    return emitter.add((lanes) => variableAt<SharedVariable>(state, variable, lanes)[method](lanes, access));
  }
  const known = registersAt(emitter, reference);
  if (known) {
    const { unwritten } = state.variables[variable[0]] as OwnVariable;
    if (unwritten) emitter.add((lanes) => unwritten[kind](lanes, offsets, values.length, span));
    return emitter.add(reading ? copyClosure(known, values) : copyClosure(values, known));
  }
  emitter.add((lanes) => {
    const own = variableAt<OwnVariable>(state, variable, lanes);
    for (let position = 0; position < lanes.length; position++) {
      const lane = lanes[position];
      const start = offsets[lane];
      if (start < 0) throw state.strayFinding(own, start, lane, kind, span);
      for (let part = 0; part < values.length; part++) {
        if (reading) values[part][lane] = own.registers[start + part][lane];
        else own.registers[start + part][lane] = values[part][lane];
      }
    }
    own.unwritten?.[kind](lanes, offsets, values.length, span);
  });
}

export function emitLoad(emitter: Emitter, from: Reference, span: Span): Register[] {
  const values = emitter.allocate(from.type.scalars);
  emitAccess(emitter, from, values, span, 'read');
  return values;
}

export function emitStore(emitter: Emitter, to: Reference, values: Register[], span: Span): void {
  emitAccess(emitter, to, values, span, 'write');
}
