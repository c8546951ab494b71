// Launches a direct WGSL kernel once, on a device or on the sanitizer.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { roundUp } from '../../../src/integers.js';
import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { scratchBytes } from '../../../src/manifest/direct/values.js';
import { bindingBytes, bindResource } from '../../../src/manifest/direct/wgsl-binding.js';
import { gridOf, type Shader } from '../../../src/manifest/direct/wgsl-call.js';
import { limitOf } from '../../../src/manifest/direct/wgsl-limits.js';
import type { Resource } from '../../../src/wgsl/language/reflect.js';
import type { Region } from '../../model/regions.js';
import type { Job, Observation } from '../../model/subject.js';
import { Sanitizer } from '../../sanitize/wgsl/backend.js';
import { observe, type Staged, stageBytes } from '../staging/stage.js';
import { download, upload } from '../staging/transfer.js';
import { type Packers, stageBuffer } from './operands.js';
import { stageScratch } from './scratch.js';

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
  const scratch = Object.hasOwn(kernel.scratch, buffer) ? scratchBytes(kernel, scope, buffer) : undefined;
  // Scratch may be as large as a binding can be, and then has no room for a guard.
  const full = (scratch ?? 0) + 2 * GUARD_BYTES > limitOf(kernel.contract, 'maxStorageBufferBindingSize');
  const guarded = job.testCase.traits.bind === 'guarded' && !lengthUsed && space === 'storage' && !full;
  const guard = guarded ? GUARD_BYTES : 0;
  const margins = { front: header.length, back: full ? 0 : bindingBytes(type, 0) + bindingBytes(type, guard) };
  const staged =
    scratch !== undefined
      ? stageScratch(buffer, scratch, job, margins)
      : stageBuffer(kernel, buffer, call, job, margins, packers);
  staged.image.bytes.set(header);
  // A binding is whole words, so the rest of a field's last word lies inside its buffer.
  if (kernel.storage?.buffers[buffer] && !staged.region.axes) staged.region.bytes = roundUp(staged.bytes, 4);
  const length = bindingBytes(type, header.length + staged.bytes + guard);
  return { resource, staged, length, freeBytes: staged.region.writable ? header.length : 0 };
}

function regionsOf({ staged: { region, front }, resource }: Bound): Region[] {
  const header = { name: `the header of ${resource.name}`, address: 0, bytes: front, writable: region.writable };
  return [...(front > 0 ? [header] : []), { ...region, address: front + region.address }];
}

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
    this.#unbound = writesC ? [] : [stageBuffer(kernel, 'c', call, job, { front: 0, back: 0 })];
    const bindings = this.#bound.map(({ resource: { group, binding }, buffer, length }) => {
      return { group, binding, buffer, byteOffset: 0, byteLength: length };
    });
    this.launch = { source: source.text, entry: kernel.entry, constants, bindings, grid };
  }

  /** Puts every buffer as it is before the call. */
  async write(): Promise<void> {
    for (const bound of this.#bound) {
      await upload(this.backend, bound.staged, bound.buffer);
      if (this.backend instanceof Sanitizer) this.backend.declare(bound.buffer, regionsOf(bound));
    }
  }

  async observe(): Promise<Observation> {
    const writable = this.#bound.filter(({ resource }) => resource.access === 'read_write');
    const read = writable.map(async ({ staged, buffer, freeBytes }) => {
      const left = await download(this.backend, staged, buffer);
      left.after.set(staged.image.bytes.subarray(0, freeBytes));
      return left;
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
