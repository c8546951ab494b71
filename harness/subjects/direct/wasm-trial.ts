// Calls a direct wasm kernel on operands that lie above its own memory.

import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWasmKernel } from '../../../src/manifest/direct/kernel.js';
import { scratchBytes } from '../../../src/manifest/direct/values.js';
import { argumentOf, structBytes, structLayout } from '../../../src/manifest/direct/wasm-call.js';
import type { ValueType } from '../../../src/wasm/binary/cursor.js';
import { ownMemory, type Region } from '../../model/regions.js';
import type { Job, Observation } from '../../model/subject.js';
import { GUARD_BYTES, observe, type Staged, stageBytes } from '../staging/stage.js';
import { readPieces, writePieces } from '../staging/transfer.js';
import { type Packers, stageBuffer } from './operands.js';
import { stageScratch } from './scratch.js';
import { alignedAddress, alignOf, callFor, passedBuffers, passedFieldBuffers } from './traits.js';
import { growTo, type StartedKernel } from './wasm-instance.js';

/** As from `malloc`. */
const STRUCT_ALIGNMENT = 16;

/** A job's buffers, which have no addresses yet. */
export interface StagedCall {
  job: Job;
  call: Call;
  buffers: Map<string, Staged>;
}

/** A staged call at its addresses in one instance. */
export interface PlacedCall {
  args: (number | bigint)[];
  regions: Region[];
  write(): void;
  observe(): Observation;
}

const structName = (index: number) => `the struct of argument ${index + 1}`;

const marginsOf = ({ contract }: DirectWasmKernel) => ({
  front: GUARD_BYTES,
  back: GUARD_BYTES + Number(contract.overread),
});

/** Structs may hold addresses, so here they only take up their room. */
export function stageCall(kernel: DirectWasmKernel, job: Job, packers: Packers = {}): StagedCall {
  const call = callFor(kernel, job.testCase, job.problem);
  const margins = marginsOf(kernel);
  const buffers = new Map<string, Staged>();
  for (const [index, field] of kernel.args.entries()) {
    if (typeof field !== 'object') continue;
    const room = new Uint8Array(structLayout(kernel, field).bytes);
    buffers.set(structName(index), stageBytes(structName(index), room, margins));
  }
  for (const name of [...passedBuffers(kernel), ...passedFieldBuffers(kernel)]) {
    const staged = stageBuffer(kernel, name, call, job, margins, packers);
    if (name !== 'c') staged.region.overread = Number(kernel.contract.overread);
    buffers.set(name, staged);
  }
  for (const name of Object.keys(kernel.scratch)) {
    buffers.set(name, stageScratch(name, scratchBytes(kernel, scopeOf(kernel, call), name), job, margins));
  }
  return { job, call, buffers };
}

/** Gives each buffer one address for all the calls, and the instance the memory for them. */
export function allocate(kernel: DirectWasmKernel, instance: StartedKernel, calls: readonly StagedCall[]) {
  const { job, buffers } = calls[calls.length - 1];
  const addresses: Record<string, number> = {};
  let free = instance.ownBytes;
  for (const [name, { front, back }] of buffers) {
    const align = alignOf(kernel, name) ?? STRUCT_ALIGNMENT;
    addresses[name] = alignedAddress(job.testCase, name, align, free + front);
    free = addresses[name] + Math.max(...calls.map((call) => call.buffers.get(name)?.bytes ?? 0)) + back;
  }
  growTo(instance, free);
  return addresses;
}

export function placeCall(
  kernel: DirectWasmKernel,
  params: readonly ValueType[],
  { memory, ownBytes }: StartedKernel,
  { call, buffers }: StagedCall,
  addresses: Readonly<Record<string, number>>,
): PlacedCall {
  const scope = scopeOf(kernel, call, addresses);
  const args = kernel.args.map((field, index) => {
    if (typeof field !== 'object') return argumentOf(scope, field, params[index]);
    buffers.get(structName(index))?.image.bytes.set(structBytes(structLayout(kernel, field), scope), GUARD_BYTES);
    return argumentOf(scope, addresses[structName(index)], params[index]);
  });
  const placed = [...buffers].map(([name, staged]) => ({ staged, address: addresses[name] }));
  const regions = placed.map(({ staged: { region }, address }) => ({ ...region, address: address + region.address }));
  return {
    args,
    regions: [ownMemory(ownBytes), ...regions],
    write() {
      const bytes = new Uint8Array(memory.buffer);
      for (const { staged, address } of placed) writePieces(staged, bytes, address - staged.front);
    },
    observe() {
      const bytes = new Uint8Array(memory.buffer);
      return observe(placed.map(({ staged, address }) => readPieces(staged, bytes, address - staged.front)));
    },
  };
}
