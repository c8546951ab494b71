// A variable in workgroup, storage or uniform memory, with every access checked.

import { CODECS } from '../../../src/wgsl/language/bits.js';
import type { ScalarName, WgslType } from '../../../src/wgsl/language/types.js';
import { Footprint, type Region } from '../../model/regions.js';
import type { Memory } from './blank-memory.js';
import type { DispatchState } from './dispatch-state.js';
import { Finding, strayAccess } from './findings.js';
import type { Lanes, Register } from './lanes.js';
import { RaceDetector } from './races.js';

/** A NaN as f32, as two f16 and as two bf16, and far from zero in every byte. */
const POISON_BITS = 0x7fd57fd5;

export const poisonOf = (name: ScalarName): number => (name === 'bool' ? 1 : CODECS[name].decode(POISON_BITS));

/** One load or store in the source. */
export interface Access {
  /** Its offset in the source. */
  site: number;
  scalars: { name: ScalarName; offset: number }[];
  type: WgslType;
  offsets: Register;
  /** For a component of a vector: where the vector starts, and its size. */
  vector?: { offsets: Register; bytes: number };
  values: Register[];
  /** Present if it is one cell of a subgroup matrix. */
  matrixCellBytes?: number;
}

export const spanAt = (site: number) => ({ start: site, end: site });

function readScalar(view: Memory, offset: number, name: ScalarName): number {
  if (name === 'f16') return CODECS.f16.decode(view.getUint16(offset, true));
  const float = name === 'f32' ? view.getFloat32(offset, true) : Number.NaN;
  return Number.isNaN(float) ? CODECS[name].decode(view.getUint32(offset, true)) : float;
}

/** Whether the bits changed. */
function writeScalar(view: Memory, offset: number, name: ScalarName, value: number): boolean {
  const bits = CODECS[name].encode(value);
  const old = name === 'f16' ? view.getUint16(offset, true) : view.getUint32(offset, true);
  if (name === 'f16') view.setUint16(offset, bits, true);
  else view.setUint32(offset, bits, true);
  return bits !== old;
}

/** How the source would name the scalar at an offset: `.tile[3][1]`. */
export function pathTo(type: WgslType, offset: number): string {
  if (type.kind === 'struct') {
    const member = type.members.findLast((candidate) => candidate.offset <= offset) ?? type.members[0];
    return `.${member.name}${pathTo(member.type, offset - member.offset)}`;
  }
  if (!('stride' in type)) return '';
  const index = Math.floor(offset / type.stride);
  return type.kind === 'vector' ? `.${'xyzw'[index]}` : `[${index}]${pathTo(type.element, offset % type.stride)}`;
}

export class SharedVariable {
  #view: Memory = new DataView(new ArrayBuffer(0));
  #races?: RaceDetector;
  #operands?: { region: Region; footprint: Footprint }[];
  #isInput = false;
  /** For dirty scratch: 1 for each byte that a launch has written. */
  #written?: Uint8Array;
  /** The first load since `bind` of scratch that nothing had written. It is a fault only if the result is wrong. */
  dirtyLoad?: Finding;

  constructor(
    private readonly state: DispatchState,
    readonly name: string,
    readonly type: WgslType,
    readonly space: string,
    private readonly writable: boolean,
  ) {}

  get byteLength(): number {
    return this.#view.byteLength;
  }

  /** The addresses of the regions count from the start of `view`. Without any, all of it may be touched. */
  bind(view: Memory, regions?: readonly Region[], written?: Uint8Array): void {
    [this.#written, this.dirtyLoad] = [written, undefined];
    const { state, space } = this;
    this.#view = view;
    this.#operands = regions?.map((region) => ({ region, footprint: new Footprint(region) }));
    // What an earlier pass wrote is an input to one that can only read it.
    this.#isInput = space !== 'workgroup' && (!this.writable || !!regions?.every((region) => !region.writable));
    this.#races = this.writable ? new RaceDetector(state, this, !(view instanceof DataView)) : undefined;
  }

  /** For workgroup memory, between workgroups. */
  reset(): void {
    if (this.#view instanceof DataView) new Uint8Array(this.#view.buffer).fill(0);
    this.#detector()?.clear();
  }

  #detector(access?: Access): RaceDetector | undefined {
    return access?.type.kind === 'atomic' || this.state.probing ? undefined : this.#races;
  }

  load(lanes: Lanes, access: Access): void {
    const { scalars, offsets, values, site } = access;
    const races = this.#detector(access);
    this.state.watcher?.touched(this, access, lanes, false);
    for (let index = 0; index < lanes.length; index++) {
      const lane = lanes[index];
      const start = offsets[lane];
      if (start < 0 || (this.#operands && !this.#touchesOperand(start, start + access.type.size))) {
        this.#loadStray(lane, access);
        continue;
      }
      for (let part = 0; part < scalars.length; part++) {
        const { name, offset } = scalars[part];
        if (this.#written?.[start + offset] === 0) this.dirtyLoad ??= this.#dirty(lane, start + offset, site);
        races?.read(lane, start + offset, name === 'f16' ? 2 : 4, site);
        values[part][lane] = readScalar(this.#view, start + offset, name);
      }
    }
  }

  checkStore(lane: number, access: Access): void {
    const start = access.offsets[lane];
    if (start < 0) throw this.state.strayFinding(this, start, lane, 'write', spanAt(access.site));
    if (this.#operands && !this.#touchesOperand(start, start + access.type.size, true))
      throw this.#outside(lane, access, 'write');
  }

  store(lanes: Lanes, access: Access): void {
    const { scalars, offsets, values, site, vector } = access;
    const races = this.#detector(access);
    if (this.space === 'storage') this.state.stores++;
    this.state.watcher?.touched(this, access, lanes, true);
    for (let index = 0; index < lanes.length; index++) {
      const lane = lanes[index];
      const start = offsets[lane];
      this.checkStore(lane, access);
      for (let part = 0; part < scalars.length; part++) {
        const { name, offset } = scalars[part];
        this.#written?.fill(1, start + offset, start + offset + (name === 'f16' ? 2 : 4));
        const changed = writeScalar(this.#view, start + offset, name, values[part][lane]);
        if (vector) races?.write(lane, vector.offsets[lane], vector.bytes, site, changed, true);
        else races?.write(lane, start + offset, name === 'f16' ? 2 : 4, site, changed, false);
      }
    }
  }

  /** An element of the shader's own type is the least that it can access, so one that is partly inside counts. */
  #touchesOperand(start: number, end: number, writing = false): boolean {
    for (const { region, footprint } of this.#operands ?? []) {
      if (writing && !region.writable) continue;
      for (let at = start; at < end; at++) if (footprint.covers(at, at + 1)) return true;
    }
    return false;
  }

  #outside(lane: number, { offsets, site, type }: Access, access: 'read' | 'write'): Finding {
    const start = offsets[lane];
    const operand = this.#operands?.at(-1)?.region.name ?? 'every operand';
    const where = this.#touchesOperand(start, start + type.size)
      ? `belongs to the input ${operand}`
      : `lies outside ${operand}, in a gap or in padding`;
    const who = this.state.describe(this.state.invocation(lane));
    return strayAccess(`${this.name}${pathTo(this.type, start)} ${where}.`, access, who, spanAt(site));
  }

  #dirty(lane: number, offset: number, site: number): Finding {
    const read = `${this.name}${pathTo(this.type, offset)} is read on line {0} by ${this.state.describe(this.state.invocation(lane))}`;
    const fix = 'If the caller clears this scratch, give it "zeroed": true.';
    return new Finding('mismatch', `${read}, before anything has written it. ${fix}`, [spanAt(site)]);
  }

  #loadStray(lane: number, access: Access): void {
    const offset = access.offsets[lane];
    const finding = () =>
      offset < 0
        ? this.state.strayFinding(this, offset, lane, 'read', spanAt(access.site))
        : this.#outside(lane, access, 'read');
    if (!this.#isInput) throw finding();
    this.state.forgive('overread', finding);
    for (const [part, { name }] of access.scalars.entries()) {
      access.values[part][lane] = this.state.poison ? poisonOf(name) : 0;
    }
  }
}
