// Examines the engine and the WebGPU drivers, and fetches the drivers that are missing.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import { messageOf, UnavailableError } from '../../src/errors.js';
import { cacheFolder } from '../../src/node/cache.js';
import { adapterOf, findAdapter } from '../../src/node/dawn.js';
import { installDriver } from '../../src/node/driver-install.js';
import { allowedDrivers, type Driver, installFolder } from '../../src/node/drivers.js';
import { createWasmBackend } from '../../src/node/wasm-backend.js';
import { describeAdapter, USEFUL_FEATURES } from '../../src/wgsl/device.js';
import { checkOne } from '../check/run.js';
import { nodePlatform } from './platform.js';
import { selectKernels } from './select-kernels.js';

/** Kernels that need no optional feature. */
const PROBES = { wasm: 'wasm_f32_4x8', wgsl: 'wgsl_f32_32x32_written' };
const PROBE_CASES = ['matmul/m=5,n=9,k=7'];

interface DriverFinding {
  name: Driver['name'];
  manifest?: string;
  /** Absent if the driver gives none. */
  adapter?: AdapterInfo;
  features: string[];
}

export interface Examination {
  schema: 1;
  /** Both backends run. */
  ok: boolean;
  engine: string;
  cache: string;
  wasm: { relaxedSimd: boolean; problem?: string };
  wgsl: { problem?: string; drivers: DriverFinding[] };
  advice: string[];
}

/** Having an engine or an adapter does not prove that it computes, so a shipped kernel is checked as `test` would. */
async function problemWith(backend: BackendKind): Promise<string | undefined> {
  try {
    const [entry] = await selectKernels([PROBES[backend]]);
    const { name, reason, failures } = await checkOne(entry, { seed: 1, cases: PROBE_CASES }, nodePlatform);
    return failures.length > 0 ? `${name} fails with ${failures[0].kind}: ${failures[0].message}` : reason;
  } catch (error) {
    return messageOf(error);
  }
}

export async function examineMachine(): Promise<Examination> {
  const drivers: DriverFinding[] = [];
  for (const driver of allowedDrivers()) {
    const adapter = (await adapterOf(driver).catch(() => undefined))?.adapter;
    const features = USEFUL_FEATURES.filter((feature) => adapter?.features.has(feature));
    const { name, manifest } = driver;
    drivers.push({ name, manifest, adapter: adapter && describeAdapter(adapter), features });
  }
  const [wasmProblem, problem] = await Promise.all([problemWith('wasm'), problemWith('wgsl')]);
  const wasm = createWasmBackend();
  wasm.dispose();
  const advice: string[] = [];
  if (process.platform === 'linux' && !problem && !drivers.some(({ features }) => features.includes('shader-f16'))) {
    advice.push(
      "Kernels that need shader-f16 are unavailable. With micromamba on PATH, `tilecheck doctor --install-driver` fetches conda-forge's lavapipe, which has it.",
    );
  }
  const engine = `Node ${process.versions.node} (V8 ${process.versions.v8})`;
  const backends = { wasm: { relaxedSimd: wasm.relaxedSimd, problem: wasmProblem }, wgsl: { problem, drivers } };
  return { schema: 1, ok: !wasmProblem && !problem, engine, cache: cacheFolder(), ...backends, advice };
}

export function renderExamination({ engine, cache, wasm, wgsl, advice }: Examination): string {
  const drivers = wgsl.drivers.flatMap(({ name, manifest, adapter, features }) => [
    `  ${name.padEnd(12)} ${adapter ? `${adapter.description}${adapter.software ? ' (software)' : ''}` : 'gives no adapter'}`,
    ...[features.join(', '), manifest].filter(Boolean).map((detail) => `${' '.repeat(15)}${detail}`),
  ]);
  return [
    `engine  ${engine}`,
    `cache   ${cache}`,
    `wasm    ${wasm.problem ?? `works, ${wasm.relaxedSimd ? 'with' : 'without'} relaxed SIMD`}`,
    `wgsl    ${wgsl.problem ?? 'works. A kernel runs on the first of these drivers that has what it needs:'}`,
    ...drivers,
    ...advice.map((line) => `\n${line}`),
  ].join('\n');
}

async function hasAdapter(features: string[]): Promise<boolean> {
  try {
    await findAdapter({ features });
    return true;
  } catch (error) {
    if (error instanceof UnavailableError) return false;
    throw error;
  }
}

/** Each driver is fetched only if no adapter here has its features. One that cannot be had is told of, and passed over. */
export async function installMissingDrivers(tell: (line: string) => void): Promise<void> {
  const wanted = [
    { name: 'swiftshader', features: [] },
    { name: 'lavapipe', features: ['shader-f16'] },
  ] as const;
  for (const { name, features } of wanted) {
    const excluded = (process.env.TILECHECK_DRIVER || name) !== name;
    if (excluded || (await hasAdapter([...features]))) continue;
    try {
      await installDriver(name);
      tell(`Fetched ${name} into ${installFolder(name)}`);
    } catch (error) {
      tell(`Did not fetch ${name}: ${messageOf(error)}`);
    }
  }
}
