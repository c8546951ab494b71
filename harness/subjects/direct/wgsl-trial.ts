// Launches the passes of a direct WGSL kernel once, on a device or on the sanitizer.
//
// Resources that name the same operand or scratch behind the same values share a buffer, within a pass and across
// passes. WebGPU binds a written buffer only once in a dispatch, so a second resource beside it gets a copy.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { ceilDiv, roundUp } from '../../../src/integers.js';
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

/** One pass, and the shader that is built for this call. */
export interface ShadedPass extends Shader {
  pass: DirectWgslKernel;
}

/** What one buffer is to hold, and the resources that it is bound to. */
export interface Contents {
  /** The operand or the scratch that follows the header, if any. */
  name?: string;
  header: Uint8Array;
  resources: Resource[];
}

interface Bound extends Contents {
  staged: Staged;
  buffer: DeviceBuffer;
  /** The bytes of a resource's binding. */
  lengthOf(resource: Resource): number;
}

const isWritten = ({ access }: Resource) => access === 'read_write';

/** For each pass, the contents of each of its resources. */
export function contentsOf(passes: readonly ShadedPass[], call: Call): Map<Resource, Contents>[] {
  const shared = new Map<string, Contents>();
  return passes.map(({ pass, reflection }) => {
    const scope = scopeOf(pass, call);
    const written = new Set<string>();
    const own = new Map<Resource, Contents>();
    for (const resource of reflection.resources.toSorted((left, right) => +isWritten(right) - +isWritten(left))) {
      const { header, buffer: name } = bindResource(pass, scope, resource, pass.bindings[resource.name]);
      const key = `${name} ${header.join()}`;
      const shares = name !== undefined && !written.has(key);
      const contents = (shares && shared.get(key)) || { name, header, resources: [] };
      contents.resources.push(resource);
      if (shares) shared.set(key, contents);
      if (isWritten(resource)) written.add(key);
      own.set(resource, contents);
    }
    return own;
  });
}

function stage(
  kernel: DirectWgslKernel,
  { name, header, resources }: Contents,
  call: Call,
  job: Job,
  packers: Packers,
) {
  if (name === undefined)
    return { staged: stageBytes(resources[0].name, header, { front: 0, back: 0 }), lengthOf: () => header.length };
  const scratch = Object.hasOwn(kernel.scratch, name) ? scratchBytes(kernel, scopeOf(kernel, call), name) : undefined;
  // Scratch may be as large as a binding can be, and then has no room for a guard.
  const full = (scratch ?? 0) + 2 * GUARD_BYTES > limitOf(kernel.contract, 'maxStorageBufferBindingSize');
  const guardOf = ({ lengthUsed, space }: Resource) =>
    job.testCase.traits.bind === 'guarded' && !lengthUsed && space === 'storage' && !full ? GUARD_BYTES : 0;
  const backs = resources.map(
    (resource) => bindingBytes(resource.type, 0) + bindingBytes(resource.type, guardOf(resource)),
  );
  const margins = { front: header.length, back: full ? 0 : Math.max(...backs) };
  const staged =
    scratch !== undefined
      ? stageScratch(kernel, name, call, job, margins)
      : stageBuffer(kernel, name, call, job, margins, packers);
  staged.image.bytes.set(header);
  // A binding is whole words, so the rest of a field's last word lies inside its buffer.
  if (kernel.storage?.buffers[name] && !staged.region.axes) staged.region.bytes = roundUp(staged.bytes, 4);
  const lengthOf = (resource: Resource) =>
    bindingBytes(resource.type, header.length + staged.bytes + guardOf(resource));
  return { staged, lengthOf };
}

function regionsOf({ staged: { region, front }, resources }: Bound): Region[] {
  const header = { name: `the header of ${resources[0].name}`, address: 0, bytes: front, writable: region.writable };
  return [...(front > 0 ? [header] : []), { ...region, address: front + region.address }];
}

const CLEARING_SHADER = `
override FIRST: u32;
@group(0) @binding(0) var<storage, read_write> words: array<u32>;
@compute @workgroup_size(64)
fn clear(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) count: vec3u) {
  for (var at = FIRST + id.x; at < arrayLength(&words); at += 64 * count.x) { words[at] = 0; }
}`;

function clearingLaunch({ buffer, staged: { front, bytes } }: Bound): WgslLaunch {
  return {
    source: CLEARING_SHADER,
    entry: 'clear',
    constants: { FIRST: ceilDiv(front, 4) },
    bindings: [{ group: 0, binding: 0, buffer, byteOffset: 0, byteLength: roundUp(front + bytes, 4) }],
    grid: [Math.min(ceilDiv(bytes, 1024), 4096), 1, 1],
  };
}

export class WgslCall {
  /** One for each pass. */
  readonly launches: WgslLaunch[];
  /** For calls that repeat without a `write` between them: these clear the scratch that the caller is to clear. */
  readonly clearing: WgslLaunch[];
  readonly #bound: Bound[];
  /** C, where no shader has a way to write it. */
  readonly #unbound: Staged[];

  constructor(
    private readonly backend: WgslBackend,
    kernel: DirectWgslKernel,
    passes: readonly ShadedPass[],
    call: Call,
    job: Job,
    packers: Packers = {},
  ) {
    const grids = passes.map(({ pass }) => gridOf(pass, scopeOf(pass, call)));
    const ofPasses = contentsOf(passes, call);
    const distinct = [...new Set(ofPasses.flatMap((own) => [...own.values()]))];
    this.#bound = distinct
      .map((contents) => ({ ...contents, ...stage(kernel, contents, call, job, packers) }))
      .map((bound) => {
        const { front, bytes, back } = bound.staged;
        return { ...bound, buffer: backend.allocate(roundUp(front + bytes + back, 4)) };
      });
    const writesC = this.#bound.some(({ staged, resources }) => staged.cells && resources.some(isWritten));
    this.#unbound = writesC ? [] : [stageBuffer(kernel, 'c', call, job, { front: 0, back: 0 })];
    this.launches = passes.map(({ pass, source, constants }, index) => {
      const bindings = [...ofPasses[index]].map(([resource, contents]) => {
        const { buffer, lengthOf } = this.#bound[distinct.indexOf(contents)];
        return {
          group: resource.group,
          binding: resource.binding,
          buffer,
          byteOffset: 0,
          byteLength: lengthOf(resource),
        };
      });
      return { source: source.text, entry: pass.entry, constants, bindings, grid: grids[index] };
    });
    this.clearing = this.#bound
      .filter(({ name = '', staged }) => kernel.zeroed?.includes(name) && staged.bytes > 0)
      .map(clearingLaunch);
  }

  /** Puts every buffer as it is before the call. */
  async write(): Promise<void> {
    for (const bound of this.#bound) {
      await upload(this.backend, bound.staged, bound.buffer);
      if (this.backend instanceof Sanitizer) this.backend.declare(bound.buffer, regionsOf(bound));
    }
  }

  async observe(): Promise<Observation> {
    const writable = this.#bound.filter(({ resources }) => resources.some(isWritten));
    const read = writable.map(async ({ staged, buffer, header }) => {
      const left = await download(this.backend, staged, buffer);
      // The kernel may write the header before C or before scratch.
      if (staged.region.writable) left.after.set(header);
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
