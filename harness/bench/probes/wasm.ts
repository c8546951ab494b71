// Probes for wasm, assembled directly so that no optimizer can fold their arithmetic away.

import { planOf, type WasmBackend } from '../../../src/backend.js';
import { range } from '../../../src/integers.js';
import {
  assemble,
  encodeName,
  encodeSignature,
  encodeType,
  unsigned,
  vector,
} from '../../../src/wasm/binary/encode.js';
import type { Arithmetic } from '../comparison.js';
import { fillWithNoise, MIB, type Probe, type Probes } from './probe.js';

// The locals of run(address, count, task, thread): its parameters, two constant vectors, then the chains.
const [ADDRESS, COUNT, TASK, , X, Y, FIRST_CHAIN] = range(7);
const TURNS = 2000;
const UNROLL = 4;
/** Enough independent chains to fill x86's pipes within its 16 registers, and Arm's within its 32. */
const CHAIN_COUNTS = [12, 24];

interface Form {
  /** Leaves the next value of a chain, which is the local `chain`. */
  step(chain: number): string;
  operations: number;
}

function floatForms(lanes: string, count: number): [plain: Form, relaxed: Form] {
  const plain = (chain: number) => `local.get ${chain} local.get ${X} ${lanes}.${chain % 2 ? 'add' : 'mul'}`;
  const fused = (chain: number) => `local.get ${X} local.get ${Y} local.get ${chain} ${lanes}.relaxed_madd`;
  return [
    { step: plain, operations: count },
    { step: fused, operations: 2 * count },
  ];
}

const dot = (name: string, operations: number): Form => ({
  step: (chain) => `local.get ${chain} local.get ${X} ${name.includes('add') ? `local.get ${chain}` : ''} ${name}`,
  operations,
});

/** The plain form, then those that need relaxed SIMD. */
const FORMS: Record<string, Form[]> = {
  f64: floatForms('f64x2', 2),
  f32: floatForms('f32x4', 4),
  integer: [
    dot('i32x4.dot_i16x8_s', 16),
    dot('i16x8.relaxed_dot_i8x16_i7x16_s', 32),
    dot('i32x4.relaxed_dot_i8x16_i7x16_add_s', 32),
  ],
};

function moduleOf(chains: number, body: string): Uint8Array {
  const section = (id: number, item: number[]) => [id, ...unsigned(item.length + 1), ...vector([item])];
  const code = [...vector([[...unsigned(2 + chains), ...encodeType('v128')]]), ...assemble(`${body} end`)];
  const memoryOfAnySize = [2, 1, 0, ...unsigned(65536)];
  return Uint8Array.from([
    ...[0, 97, 115, 109, 1, 0, 0, 0],
    ...section(1, encodeSignature({ params: ['i32', 'i32', 'i32', 'i32'], results: [] })),
    ...section(2, [...encodeName('env'), ...encodeName('memory'), ...memoryOfAnySize]),
    ...section(3, [0]),
    ...section(7, [...encodeName('run'), 0, 0]),
    ...section(10, [...unsigned(code.length), ...code]),
  ]);
}

const each = (count: number, text: (index: number) => string) => range(count).map(text).join(' ');
const add = (local: number, amount: number) => `local.get ${local} i32.const ${amount} i32.add local.set ${local}`;
const countDown = (body: string, by: number) => `loop ${body} ${add(COUNT, -by)} local.get ${COUNT} br_if 0 end`;
const load = (offset: number) => `local.get ${ADDRESS} v128.load 4 ${offset}`;
const keep = (chains: number) =>
  each(chains, (index) => `local.get ${ADDRESS} local.get ${FIRST_CHAIN + index} v128.store 4 ${16 * index}`);
const OWN_SHARE = `local.get ${TASK} local.get ${COUNT} i32.mul local.get ${ADDRESS} i32.add local.set ${ADDRESS}`;

function arithmeticModule({ step }: Form, chains: number): Uint8Array {
  const start = each(2 + chains, (index) => `${load(16 * index)} local.set ${X + index}`);
  const turn = each(chains, (index) => `${step(FIRST_CHAIN + index)} local.set ${FIRST_CHAIN + index}`);
  const unrolled = each(UNROLL, () => turn);
  return moduleOf(chains, `${start} ${countDown(unrolled, 1)} ${keep(chains)}`);
}

/** Reads a cache line from each of several streams in a turn. */
function readModule(bytes: number, streams: number): Uint8Array {
  const fold = (index: number) => {
    const [chain, offset] = [FIRST_CHAIN + (index % 4), (index >> 2) * (bytes / streams) + 16 * (index % 4)];
    return `local.get ${chain} ${load(offset)} v128.xor local.set ${chain}`;
  };
  const loop = countDown(`${each(4 * streams, fold)} ${add(ADDRESS, 64)}`, 64 * streams);
  return moduleOf(4, `${OWN_SHARE} ${loop} ${add(ADDRESS, -bytes / streams)} ${keep(4)}`);
}

function copyModule(half: number): Uint8Array {
  const secondHalf = `local.get ${ADDRESS} i32.const ${half} i32.add`;
  return moduleOf(0, `${OWN_SHARE} ${secondHalf} local.get ${ADDRESS} i32.const ${half} memory.copy 0 0`);
}

export function wasmProbes(backend: WasmBackend): Probes {
  return {
    arithmetic(arithmetic: Arithmetic) {
      const [kind, relaxed] = arithmetic.split('-');
      return FORMS[kind].slice(0, relaxed ? undefined : 1).flatMap((form) =>
        CHAIN_COUNTS.map((chains): Probe => {
          const zeros = backend.allocate(16 * (2 + chains));
          const launch = { module: arithmeticModule(form, chains), entry: 'run', args: [zeros.address, TURNS, 0, 0] };
          return { plan: planOf(backend, [launch], [zeros]), work: TURNS * UNROLL * chains * form.operations };
        }),
      );
    },
    workingSets: [MIB / 64, MIB / 4, 4 * MIB, 16 * MIB, 256 * MIB],
    memory(bytes) {
      const tasks = backend.threads;
      const share = 512 * Math.max(1, Math.floor(bytes / tasks / 512));
      const buffer = backend.allocate(Math.max(bytes, share * tasks));
      fillWithNoise(bytes, (at, noise) => backend.write(buffer, at, noise));
      const probe = (module: Uint8Array): Probe => ({
        plan: planOf(backend, [{ module, entry: 'run', args: [buffer.address, share], tasks }], [buffer]),
        work: share * tasks,
      });
      return { read: [1, 4].map((streams) => probe(readModule(share, streams))), copy: [probe(copyModule(share / 2))] };
    },
  };
}
