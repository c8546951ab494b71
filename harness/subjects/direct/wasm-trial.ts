// Calls a direct wasm kernel on operands that lie above its own memory.

import { roundUp } from '../../../src/integers.js';
import { type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWasmKernel } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { argumentOf, structBytes, structLayout } from '../../../src/manifest/direct/wasm-call.js';
import type { ValueType } from '../../../src/wasm/binary/cursor.js';
import type { Region } from '../../model/regions.js';
import type { Job, Observation } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import { FIRST_HIGH_ADDRESS, type HighPlacing } from '../shared-checks/high-address.js';
import { GUARD_BYTES, observe, type Staged, stageBytes } from '../staging/stage.js';
import { readPieces, writePieces } from '../staging/transfer.js';
import { type Packers, stageBuffer } from './operands.js';
import { stageScratch } from './scratch.js';
import { alignedAddress, alignOf, callFor, passedBuffers, passedFieldBuffers } from './traits.js';

/** As from `malloc`. */
const STRUCT_ALIGNMENT = 16;

/** A job's buffers, which have no addresses yet. */
export interface StagedCall {
  job: Job;
  call: Call;
  buffers: Map<string, Staged>;
  /** For a call that has addresses of its own, some of them past 2³¹. */
  high?: HighPlacing;
}

/** A staged call at its addresses, which are the same in every instance. */
export interface PlacedCall {
  regions: Region[];
  /** Also fills the pass's structs, so it comes before `write`. */
  argumentsOf(pass: DirectWasmKernel, params: readonly ValueType[]): (number | bigint)[];
  write(memory: WebAssembly.Memory): void;
  /** Clears the scratch that the caller is to clear. */
  clear(memory: WebAssembly.Memory): void;
  carry(from: WebAssembly.Memory, to: WebAssembly.Memory): void;
  /** The changes to inputs and to the guards of scratch. */
  damage(memory: WebAssembly.Memory): Fault[];
  observe(memory: WebAssembly.Memory): Observation;
}

const structName = ({ passName }: DirectWasmKernel, index: number) =>
  `the struct of argument ${index + 1}${passName ? ` of ${passName}` : ''}`;

const marginsOf = ({ contract }: DirectWasmKernel) => ({
  front: GUARD_BYTES,
  back: GUARD_BYTES + Number(contract.overread),
});

/** Structs may hold addresses, so here they only take up their room. */
export function stageCall(kernel: DirectWasmKernel, job: Job, packers: Packers = {}): StagedCall {
  const call = callFor(kernel, job.testCase, job.problem);
  const margins = marginsOf(kernel);
  const buffers = new Map<string, Staged>();
  for (const pass of passesOf(kernel)) {
    for (const [index, field] of pass.args.entries()) {
      if (typeof field !== 'object') continue;
      const room = new Uint8Array(structLayout(kernel, field).bytes);
      buffers.set(structName(pass, index), stageBytes(structName(pass, index), room, margins));
    }
  }
  for (const name of [...passedBuffers(kernel), ...passedFieldBuffers(kernel)]) {
    const staged = stageBuffer(kernel, name, call, job, margins, packers);
    if (name !== 'c') staged.region.overread = Number(kernel.contract.overread);
    buffers.set(name, staged);
  }
  for (const name of Object.keys(kernel.scratch)) {
    buffers.set(name, stageScratch(kernel, name, call, job, margins));
  }
  return { job, call, buffers };
}

/** Gives each buffer one address for all the calls, from `start` on. */
export function allocate(kernel: DirectWasmKernel, start: number, calls: readonly StagedCall[]) {
  const { job, buffers, high } = calls[calls.length - 1];
  const rankOf = (name: string) => (high?.across === name ? 1 : high?.above.includes(name) ? 2 : 0);
  const addresses: Record<string, number> = {};
  let free = start;
  for (const [name, { front, back, bytes }] of [...buffers].sort(([left], [right]) => rankOf(left) - rankOf(right))) {
    const align = alignOf(kernel, name) ?? STRUCT_ALIGNMENT;
    const below = high?.across === name ? front + roundUp(Math.ceil(bytes / 2), Math.max(64, 2 * align)) : 0;
    if (rankOf(name) > 0) free = Math.max(free, FIRST_HIGH_ADDRESS - below);
    addresses[name] = alignedAddress(job.testCase, name, align, free + front);
    free = addresses[name] + Math.max(...calls.map((call) => call.buffers.get(name)?.bytes ?? 0)) + back;
  }
  return { addresses, end: free };
}

export function placeCall(
  kernel: DirectWasmKernel,
  { call, buffers }: StagedCall,
  addresses: Readonly<Record<string, number>>,
): PlacedCall {
  const scope = scopeOf(kernel, call, addresses);
  const placed = [...buffers].map(([name, staged]) => ({ name, staged, address: addresses[name] }));
  const zeroed = placed.filter(({ name }) => kernel.zeroed?.includes(name));
  const observeIn = ({ buffer }: WebAssembly.Memory, some: typeof placed) =>
    observe(some.map(({ staged, address }) => readPieces(staged, new Uint8Array(buffer), address - staged.front)));
  return {
    regions: placed.map(({ staged: { region }, address }) => ({ ...region, address: address + region.address })),
    argumentsOf: (pass, params) =>
      pass.args.map((field, index) => {
        if (typeof field !== 'object') return argumentOf(scope, field, params[index]);
        const name = structName(pass, index);
        buffers.get(name)?.image.bytes.set(structBytes(structLayout(kernel, field), scope), GUARD_BYTES);
        return argumentOf(scope, addresses[name], params[index]);
      }),
    write({ buffer }) {
      for (const { staged, address } of placed) writePieces(staged, new Uint8Array(buffer), address - staged.front);
    },
    clear(memory) {
      for (const { staged, address } of zeroed) new Uint8Array(memory.buffer, address, staged.bytes).fill(0);
    },
    carry(from, to) {
      for (const { staged, address } of placed) {
        const { pieces, dirt, front, bytes } = staged;
        for (const { at, length } of dirt ? [...pieces, { at: front, length: bytes }] : pieces)
          new Uint8Array(to.buffer).set(
            new Uint8Array(from.buffer, address - front + at, length),
            address - front + at,
          );
      }
    },
    damage: (memory) =>
      observeIn(
        memory,
        placed.filter(({ staged }) => !staged.cells),
      ).faults,
    observe: (memory) => observeIn(memory, placed),
  };
}
