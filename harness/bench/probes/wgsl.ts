// Probes for WebGPU. Their chains start from a buffer and end in it, so that the driver cannot fold them away.

import { type DeviceBuffer, planOf, type WgslBackend, type WgslLaunch } from '../../../src/backend.js';
import { range } from '../../../src/integers.js';
import { SourceWriter } from '../../../src/source-writer.js';
import type { Arithmetic } from '../comparison.js';
import { fillWithNoise, MIB, type Probe, type Probes } from './probe.js';
import streamSource from './stream.wgsl.js';

const WORKGROUP = 256;
const CHAINS = 8;
const UNROLL = 4;
const DATA_BYTES = 65536;
const LARGEST_BINDING = 128 * MIB;

interface Form {
  directives?: string[];
  element: string;
  constants: string;
  start(chain: number): string;
  step(name: string): string;
  keep(name: string, chain: number): string;
  /** For each invocation and step. */
  operations: number;
}

function vectorForm(scalar: string, step: Form['step'], operations = 8): Form {
  return {
    directives: scalar === 'f16' ? ['enable f16;'] : [],
    element: `vec4<${scalar}>`,
    constants: 'let x = data[lane];\nlet y = data[lane + 1u];',
    start: (chain) => `data[lane + ${chain + 2}u]`,
    step,
    keep: (name, chain) => `if (${name}.x + ${name}.y + ${name}.z + ${name}.w == 7) { data[${chain}] = ${name}; }`,
    operations,
  };
}

// With three different registers in every instruction, NVIDIA's register banks hold it to two thirds of the peak.
const fma = (scalar: string) => vectorForm(scalar, (name) => `fma(${name}, x.xxxx, vec4(0.5))`);
const packedDots = (name: string) => [...'xyzw'].map((lane) => `dot4I8Packed(u32(${name}.${lane}), u32(x.${lane}))`);

/** One form for each f16 size that the adapter has, written as `f16:f32:16x16x16`. */
function matrixForms({ adapter }: WgslBackend): Form[] {
  return (adapter.subgroupMatrices ?? []).flatMap((config): Form[] => {
    const [, m, n, k] = /^f16:f32:(\d+)x(\d+)x(\d+)$/.exec(config)?.map(Number) ?? [];
    if (!m) return [];
    const load = (type: string, from: string, at = 0) =>
      `subgroupMatrixLoad<subgroup_matrix_${type}, row_major>(&${from}, ${at}u, 32u)`;
    const [left, right] = [load(`left<f16, ${k}, ${m}>`, 'halves'), load(`right<f16, ${n}, ${k}>`, 'halves')];
    const form: Form = {
      directives: [
        'enable f16;',
        'enable chromium_experimental_subgroup_matrix;',
        'var<workgroup> halves: array<f16, 1024>;',
      ],
      element: 'f32',
      constants: `halves[lane] = f16(data[lane]);\nworkgroupBarrier();\nlet x = ${left};\nlet y = ${right};`,
      start: (chain) => load(`result<f32, ${n}, ${m}>`, 'data', 1024 * chain),
      step: (name) => `subgroupMatrixMultiplyAccumulate(x, y, ${name})`,
      keep: (name, chain) => `subgroupMatrixStore<row_major>(&data, ${1024 * chain}u, ${name}, 32u);`,
      operations: (2 * m * n * k) / (adapter.subgroupSizes?.[0] ?? 32),
    };
    return [form];
  });
}

/** A kernel may use any arithmetic that its features allow, so each kind includes f32. */
function formsOf(backend: WgslBackend, arithmetic: Arithmetic): Form[] {
  if (arithmetic === 'f16') return [fma('f32'), fma('f16')];
  if (arithmetic === 'subgroup-matrix') return [fma('f32'), ...matrixForms(backend)];
  if (arithmetic !== 'integer') return [fma('f32')];
  return [fma('f32'), vectorForm('i32', (name) => `${name} + vec4i(${packedDots(name).join(', ')})`, 32)];
}

function arithmeticSource(form: Form, turns: number): string {
  const out = new SourceWriter();
  const names = range(CHAINS).map((chain) => `chain${chain}`);
  for (const directive of form.directives ?? []) out.line(directive);
  out.line(`@group(0) @binding(0) var<storage, read_write> data: array<${form.element}>;`);
  out.block(`@compute @workgroup_size(${WORKGROUP}) fn main(@builtin(local_invocation_index) lane: u32)`, () => {
    out.line(form.constants);
    for (const [chain, name] of names.entries()) out.line(`var ${name} = ${form.start(chain)};`);
    out.block(`for (var turn = 0u; turn < ${turns}u; turn++)`, () => {
      for (const name of range(UNROLL).flatMap(() => names)) out.line(`${name} = ${form.step(name)};`);
    });
    for (const [chain, name] of names.entries()) out.line(form.keep(name, chain));
  });
  return out.toString();
}

function bind(binding: number, buffer: DeviceBuffer, byteOffset = 0, byteLength = buffer.byteLength) {
  return { group: 0, binding, buffer, byteOffset, byteLength };
}

export function wgslProbes(backend: WgslBackend): Probes {
  const { software } = backend.adapter;
  const [groups, turns] = software ? [32, 32] : [8192, 256];
  return {
    arithmetic: (arithmetic) =>
      formsOf(backend, arithmetic).map((form): Probe => {
        const data = backend.allocate(DATA_BYTES);
        const source = arithmeticSource(form, turns);
        const launch: WgslLaunch = { source, entry: 'main', bindings: [bind(0, data)], grid: [groups, 1, 1] };
        const work = groups * WORKGROUP * turns * UNROLL * CHAINS * form.operations;
        return { plan: planOf(backend, [launch], [data]), work };
      }),
    workingSets: software ? [4 * MIB] : [16 * MIB, 64 * MIB, Math.min(512 * MIB, 2 * backend.limits.maxBufferSize)],
    memory(bytes) {
      const halves = [backend.allocate(bytes / 2), backend.allocate(bytes / 2)];
      for (const half of halves) fillWithNoise(bytes / 2, (at, noise) => backend.write(half, at, noise));
      const piece = Math.min(bytes / 2, LARGEST_BINDING);
      const launches = (entry: string, [from, to]: DeviceBuffer[], bytesEach: number) =>
        range(bytes / 2 / piece).map((index): WgslLaunch => {
          const bindings = [bind(0, from, index * piece, piece), bind(1, to, index * piece, piece)];
          return { source: streamSource, entry, bindings, grid: [piece / bytesEach / WORKGROUP, 1, 1] };
        });
      const probe = (all: WgslLaunch[]) => [{ plan: planOf(backend, all, halves), work: bytes }];
      return {
        read: probe([...launches('load', halves, 64), ...launches('load', halves.toReversed(), 64)]),
        copy: probe(launches('copy', halves, 16)),
      };
    },
  };
}
