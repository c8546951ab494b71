// What a host kernel's function receives, and how the C that it returns is read.

import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import { bufferLength } from '../../../src/manifest/fields/buffers.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { decode, storageArrayOf } from '../../../src/tensor/codec.js';
import { bytesFor } from '../../../src/tensor/element-type.js';
import type { Case } from '../../model/case.js';
import type { Job, Observation } from '../../model/subject.js';
import { arrayKindOf, stageBuffer } from '../direct/operands.js';
import { bufferSizes, callFor } from '../direct/traits.js';
import { writePieces } from '../staging/transfer.js';

const NO_MARGINS = { front: 0, back: 0 };

export interface Request {
  call: Call;
  buffers: Map<string, Uint8Array>;
}

export function requestFor(kernel: HostKernel, job: Job): Request {
  const call = callFor(kernel, job.testCase, job.problem);
  const inputs = [...bufferSizes(kernel, call).keys()].filter((name) => name !== 'c' || 'c' in job.problem.values);
  const buffers = inputs.map((name) => {
    const staged = stageBuffer(kernel, name, call, job, NO_MARGINS);
    const bytes = new Uint8Array(staged.bytes);
    writePieces(staged, bytes, 0);
    return [name, bytes] as const;
  });
  return { call, buffers: new Map(buffers) };
}

/** With zeros for operands, but for one bit of each: an engine may have a path for arrays that are all one value. */
export function blankRequestFor(kernel: HostKernel, testCase: Case): Request {
  const call = callFor(kernel, testCase);
  const addsC = kernel.epilogue.some((step) => Object.values(step).slice(1).includes('c'));
  const buffers = [...bufferSizes(kernel, call)].flatMap(([name, bytes]) => {
    const { storage } = kernel;
    // A field may be an index, which must stay in range.
    if (storage?.buffers[name])
      return [[name, new Uint8Array(bufferLength(storage, name, scopeOf(kernel, call)))] as const];
    return name === 'c' && !addsC ? [] : [[name, new Uint8Array(bytes).fill(1, 0, 1)] as const];
  });
  return { call, buffers: new Map(buffers) };
}

/** The function may change or give away its arrays, so they are copies, unless the request will not be used again. */
export function argumentsOf(kernel: HostKernel, { call, buffers }: Request, gpu: GPU, copies = true) {
  const arrays = [...buffers].map(([name, bytes]) => {
    const View = arrayKindOf(kernel, name);
    const { buffer } = copies ? bytes.slice() : bytes;
    return [name, new View(buffer as ArrayBuffer, 0, Math.floor(bytes.length / View.BYTES_PER_ELEMENT))];
  });
  return { ...call.scalars, ...Object.fromEntries(arrays), ...call.sizes, gpu } as Record<string, unknown>;
}

/** The name of an input that no longer holds what the request does. */
export function changedInput({ buffers }: Request, given: Record<string, unknown>): string | undefined {
  for (const [name, before] of buffers) {
    const { buffer } = given[name] as ArrayBufferView;
    // An array that was transferred to a worker is empty, and has not changed.
    if (name === 'c' || buffer.byteLength === 0) continue;
    const after = new Uint8Array(buffer);
    for (let at = 0; at < after.length; at++) if (after[at] !== before[at]) return name;
  }
  return undefined;
}

/** An array of C's own storage holds its bits, and any other array its numbers. */
export function readResult({ types: { c: type } }: HostKernel, { call }: Request, result: unknown): Observation {
  const { m, n, batch } = call.sizes;
  const cells = batch * m * n;
  const wrong = (what: string): Observation => {
    const shape = `${batch > 1 ? `${batch}×` : ''}${m}×${n}`;
    const message = `the call returned ${what}, and C is a typed array of ${shape} = ${cells} values`;
    return { outputs: {}, faults: [{ kind: 'mismatch', message }] };
  };
  if (result === undefined || result === null) return wrong('nothing');
  if (!Array.isArray(result) && !(ArrayBuffer.isView(result) && 'length' in result))
    return wrong(`a value of the type ${Object(result).constructor?.name}`);
  const array = result as ArrayLike<number> & ArrayBufferView;
  const holdsBits = result instanceof storageArrayOf(type);
  if (holdsBits ? array.byteLength !== bytesFor(type, cells) : array.length !== cells)
    return wrong(`an array of length ${array.length}`);
  const values = holdsBits
    ? decode(type, new Uint8Array(array.buffer, array.byteOffset, array.byteLength), cells)
    : Float64Array.from(array, Number);
  return { outputs: { c: { values } }, faults: [] };
}
