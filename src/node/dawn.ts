// WebGPU in Node: loads Dawn, and opens the first driver whose adapter has what a kernel needs.

import { constants, tmpdir } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import type { WgslBackend } from '../backend.js';
import { messageOf, UnavailableError } from '../errors.js';
import { DeviceBackend } from '../wgsl/backend.js';
import { describeAdapter, openDevice, shortfallsOf, type WgslRequirements } from '../wgsl/device.js';
import { allowedDrivers, type Driver, installedDrivers } from './drivers.js';
import { loadDawn } from './load-dawn.js';

const DAWN_OPTIONS = [
  // Subgroup matrices are experimental, and so is f16 on NVIDIA's Vulkan driver.
  'enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia',
  // Otherwise timestamps are rounded to 65 µs, and SwiftShader compiles a store for each word of workgroup memory,
  // which makes a pipeline up to eight times slower to build. Dawn then zeroes that memory with a loop.
  'disable-dawn-features=timestamp_quantization,use_vulkan_zero_initialize_workgroup_memory_extension',
];

const RTLD_NODELETE = 0x1000;

/** One for each driver, kept for good: Dawn crashes if an instance is collected while in use. */
const instances = new Map<string, Promise<GPU | undefined>>();
let lastStart: Promise<unknown> = Promise.resolve();

/**
 * Dawn asks for the Vulkan loader by name, and LD_LIBRARY_PATH cannot change in a running process. A library that is
 * already mapped answers to its name, though. Node rejects it as an addon, and RTLD_NODELETE keeps it mapped anyway.
 */
function mapLibrary(path: string): boolean {
  try {
    process.dlopen({ exports: {} }, path, constants.dlopen.RTLD_NOW | RTLD_NODELETE);
    return true;
  } catch (error) {
    return messageOf(error).includes('did not self-register');
  }
}

function mapVulkanLoader(driver: Driver): boolean {
  if (process.platform !== 'linux' || mapLibrary('libvulkan.so.1')) return true;
  return [driver, ...installedDrivers()].some(({ loader }) => loader !== undefined && mapLibrary(loader));
}

export async function withEnvironment<T>(values: Record<string, string>, work: () => Promise<T>): Promise<T> {
  const before = Object.keys(values).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, values);
  try {
    return await work();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  }
}

const bestAdapter = (gpu: GPU) => gpu.requestAdapter({ powerPreference: 'high-performance' });

async function startDawn(driver: Driver): Promise<GPU | undefined> {
  const dawn = await loadDawn();
  const { manifest } = driver;
  const environment = {
    // Drivers complain on standard error when this is unset.
    XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR ?? tmpdir(),
    ...(manifest && { VK_DRIVER_FILES: manifest, VK_ICD_FILENAMES: manifest }),
  };
  // The loader reads these at the first request, and the instance keeps the drivers that it found then.
  return withEnvironment(environment, async () => {
    const gpu = dawn.create(DAWN_OPTIONS);
    return (await bestAdapter(gpu)) ? gpu : undefined;
  });
}

/** A fresh adapter of the driver, if it works. */
export async function adapterOf(driver: Driver): Promise<{ gpu: GPU; adapter: GPUAdapter } | undefined> {
  if (!mapVulkanLoader(driver)) return undefined;
  const key = driver.manifest ?? driver.name;
  if (!instances.has(key)) {
    // One at a time, since each start borrows the process's environment.
    const start = lastStart.then(() => startDawn(driver));
    lastStart = start.catch(() => {});
    instances.set(key, start);
  }
  const gpu = await instances.get(key);
  const adapter = gpu && (await bestAdapter(gpu));
  return gpu && adapter && adapter.info.device !== 'null-backend' ? { gpu, adapter } : undefined;
}

/** The first adapter that meets the requirements, and the Dawn instance that owns it. */
export async function findAdapter(requirements: WgslRequirements = {}): Promise<{ gpu: GPU; adapter: GPUAdapter }> {
  const refusals: string[] = [];
  for (const driver of allowedDrivers()) {
    const found = await adapterOf(driver);
    if (!found) continue;
    const lacks = shortfallsOf(found.adapter, requirements);
    if (lacks.length === 0) return found;
    refusals.push(`${found.adapter.info.description} lacks ${lacks.join(', ')}.`);
  }
  // If Dawn itself does not load, advice about drivers would mislead.
  await loadDawn();
  throw new UnavailableError(explainRefusals([...new Set(refusals)]));
}

function explainRefusals(refusals: string[]): string {
  const choice = process.env.TILECHECK_DRIVER;
  const more = '`tilecheck doctor` lists the adapters here, and how to get a software driver with more features.';
  const none =
    'No WebGPU adapter was found. `tilecheck doctor --install-driver` fetches a software driver, without root.';
  const sentences = refusals.length > 0 ? [...refusals, more] : [none];
  if (choice) sentences.push(`TILECHECK_DRIVER is set to ${choice}.`);
  // A worker's process.env is a copy, which the Vulkan loader does not see.
  if (!isMainThread)
    sentences.push('A worker thread sees only the drivers in VK_DRIVER_FILES or installed system-wide.');
  return sentences.join(' ');
}

const napCell = new Int32Array(new SharedArrayBuffer(4));
let pendingWaits = 0;

/** Dawn polls on every turn of the event loop, which takes a core from a software driver. Naps slow the turns. */
function napWhileWaiting(work: Promise<unknown>): void {
  const start = performance.now();
  let waiting = true;
  pendingWaits++;
  work.then(() => {
    waiting = false;
    pendingWaits--;
  });
  const nap = () => {
    if (!waiting) return;
    const waited = performance.now() - start;
    if (waited > 0.2) Atomics.wait(napCell, 0, 0, Math.min(waited / 16, 1) / pendingWaits);
    setImmediate(nap);
  };
  setImmediate(nap);
}

/**
 * WebGPU itself, for an engine that opens its own device, with the globals that a browser has. A driver with more
 * features is preferred, since an engine's paths for them can only be checked where they exist.
 */
export async function openGpu(): Promise<{ gpu: GPU; onWait(done: Promise<unknown>): void }> {
  const first = await findAdapter();
  const isSoftware = describeAdapter(first.adapter).software;
  const { gpu } = isSoftware ? await findAdapter({ features: ['shader-f16'] }).catch(() => first) : first;
  Object.assign(globalThis, (await loadDawn()).globals);
  return { gpu, onWait: napWhileWaiting };
}

/** A backend on a GPU if there is one, and otherwise on a software driver. */
export async function openWgslBackend(requirements: WgslRequirements = {}): Promise<WgslBackend> {
  const { gpu, adapter } = await findAdapter(requirements);
  const info = describeAdapter(adapter);
  return new DeviceBackend(gpu, info, await openDevice(gpu, adapter, requirements), napWhileWaiting);
}
