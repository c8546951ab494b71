// Launches a direct WGSL kernel once, on a device or on the sanitizer.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../src/backend.js';
import { roundUp } from '../../src/integers.js';
import { type Call, scopeOf } from '../../src/kernel/direct/geometry.js';
import type { DirectWgslKernel } from '../../src/kernel/direct/kernel.js';
import { scratchBytes } from '../../src/kernel/direct/values.js';
import { bindingBytes, bindResource } from '../../src/kernel/direct/wgsl-binding.js';
import { gridOf, type Shader } from '../../src/kernel/direct/wgsl-call.js';
import type { Resource } from '../../src/wgsl/language/reflect.js';
import type { Job, Observation } from '../check/subject.js';
import { readWindows, type Window, windowsOf, writeWindows } from '../check/windows.js';
import type { Region } from '../sanitize/wasm/regions.js';
import { Sanitizer } from '../sanitize/wgsl/backend.js';
import {
  copyPieces,
  observe,
  type Packers,
  type Staged,
  stageBytes,
  stageOperand,
  stageScratch,
  writePieces,
} from './staging.js';

/** A guarded binding is this much longer than its operand: enough for the rows that overhang a small matrix. */
const GUARD_BYTES = 4096;

interface Bound {
  resource: Resource;
  staged: Staged;
  /** The bytes of the binding. */
  length: number;
  /** The header before C, which the kernel may write. */
  freeBytes: number;
}

function stageResource(kernel: DirectWgslKernel, resource: Resource, call: Call, job: Job, packers: Packers): Bound {
  const scope = scopeOf(kernel, call);
  const { header, buffer } = bindResource(kernel, scope, resource, kernel.bindings[resource.name]);
  const { type, name, lengthUsed, space } = resource;
  if (buffer === undefined) {
    return {
      resource,
      staged: stageBytes(name, header, { front: 0, back: 0 }),
      length: header.length,
      freeBytes: 0,
    };
  }
  const guard = job.testCase.traits.bind === 'guarded' && !lengthUsed && space === 'storage' ? GUARD_BYTES : 0;
  const margins = { front: header.length, back: bindingBytes(type, 0) + bindingBytes(type, guard) };
  const staged = Object.hasOwn(kernel.scratch, buffer)
    ? stageScratch(buffer, scratchBytes(kernel, scope, buffer), job, margins)
    : stageOperand(kernel, buffer, call, job, margins, packers[buffer]);
  staged.image.bytes.set(header);
  const length = bindingBytes(type, header.length + staged.bytes + guard);
  return { resource, staged, length, freeBytes: staged.region.writable ? header.length : 0 };
}

function regionsOf({ staged: { region, front }, resource }: Bound): Region[] {
  const header = { name: `the header of ${resource.name}`, address: 0, bytes: front, writable: region.writable };
  return [...(front > 0 ? [header] : []), { ...region, address: front + region.address }];
}

const touching = (buffer: DeviceBuffer, spans: readonly { at: number; length: number }[]): Window[] =>
  windowsOf(buffer).filter(([start, end]) => spans.some(({ at, length }) => at < end && at + length > start));

export class WgslCall {
  readonly launch: WgslLaunch;
  readonly #bound: (Bound & { buffer: DeviceBuffer })[];
  /** C, where the shader has no way to write it. */
  readonly #unbound: Staged[];

  constructor(
    private readonly backend: WgslBackend,
    kernel: DirectWgslKernel,
    { source, constants, reflection }: Shader,
    call: Call,
    job: Job,
    packers: Packers = {},
  ) {
    const grid = gridOf(kernel, scopeOf(kernel, call));
    const staged = reflection.resources.map((resource) => stageResource(kernel, resource, call, job, packers));
    this.#bound = staged.map((bound) => {
      const { front, bytes, back } = bound.staged;
      return { ...bound, buffer: backend.allocate(roundUp(front + bytes + back, 4)) };
    });
    const writesC = staged.some((bound) => bound.staged.cells && bound.resource.access === 'read_write');
    this.#unbound = writesC ? [] : [stageOperand(kernel, 'c', call, job, { front: 0, back: 0 })];
    const bindings = this.#bound.map(({ resource: { group, binding }, buffer, length }) => {
      return { group, binding, buffer, byteOffset: 0, byteLength: length };
    });
    this.launch = { source: source.text, entry: kernel.entry, constants, bindings, grid };
  }

  /** Puts every buffer as it is before the call. */
  async write(): Promise<void> {
    for (const bound of this.#bound) {
      const { staged, buffer } = bound;
      const bytesOf = (start: number, end: number) => {
        const bytes = new Uint8Array(end - start).fill(0xff);
        writePieces(staged, bytes, -start);
        return bytes;
      };
      await writeWindows(
        this.backend,
        buffer,
        bytesOf,
        staged.dirt && touching(buffer, [...staged.pieces, ...staged.dirt]),
      );
      if (this.backend instanceof Sanitizer) this.backend.declare(buffer, regionsOf(bound));
    }
  }

  async observe(): Promise<Observation> {
    const writable = this.#bound.filter(({ resource }) => resource.access === 'read_write');
    const read = writable.map(async ({ staged, buffer, freeBytes }) => {
      const after = new Uint8Array(staged.image.bytes.length);
      const take = (bytes: Uint8Array, start: number) => copyPieces(staged, bytes, -start, after);
      await readWindows(this.backend, buffer, take, touching(buffer, staged.pieces));
      after.set(staged.image.bytes.subarray(0, freeBytes));
      return { staged, after, keeps: true };
    });
    return observe([
      ...(await Promise.all(read)),
      ...this.#unbound.map((staged) => ({ staged, after: staged.image.bytes })),
    ]);
  }

  dispose(): void {
    for (const { buffer } of this.#bound) buffer.dispose();
  }
}
