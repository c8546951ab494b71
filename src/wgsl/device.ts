// Opens a WebGPU device, and turns what goes wrong on it into our errors.

import type { AdapterInfo } from '../backend.js';
import { KernelError, UnavailableError, UsageError } from '../errors.js';
import { ROOMY_BYTES } from './limits.js';

export interface WgslRequirements {
  /** Features without which the adapter is refused. */
  features?: readonly string[];
  /** Limits needed above WebGPU's defaults. */
  limits?: Readonly<Record<string, number>>;
  /** Also takes the workgroup memory that roomy kernels need, if the adapter has it and `limits` does not set it. */
  roomy?: boolean;
}

export const SUBGROUP_MATRIX = 'chromium-experimental-subgroup-matrix';

export const USEFUL_FEATURES = ['shader-f16', 'subgroups', 'timestamp-query', SUBGROUP_MATRIX];

/** The file name in the places of a compile error, whose lines are those of the launch's source. */
export const SHADER_FILE = 'shader.wgsl';

type SubgroupMatrixConfig = { componentType: string; resultComponentType: string; M: number; N: number; K: number };

export function describeAdapter({ info }: GPUAdapter): AdapterInfo {
  const names = `${info.architecture} ${info.device} ${info.description}`;
  const matrices = (info as { subgroupMatrixConfigs?: Iterable<SubgroupMatrixConfig> }).subgroupMatrixConfigs ?? [];
  const model = [info.device.replaceAll('-', ' ').trim(), info.description].filter(Boolean).join(', ');
  return {
    vendor: info.vendor,
    architecture: info.architecture,
    // A browser keeps the model to itself.
    description: model || `${info.vendor} ${info.architecture}`.trim() || 'an unnamed adapter',
    software: Boolean(info.isFallbackAdapter) || /swiftshader|llvmpipe|warp/i.test(names),
    subgroupSizes: [info.subgroupMinSize ?? 4, info.subgroupMaxSize ?? 128],
    subgroupMatrices: Array.from(matrices, (c) => `${c.componentType}:${c.resultComponentType}:${c.M}x${c.N}x${c.K}`),
  };
}

export function limitsOf(limits: GPUSupportedLimits): Record<string, number> {
  const values: Record<string, number> = {};
  // They are getters on the prototype, which Object.entries does not see.
  for (const name in limits) {
    const value: unknown = limits[name as keyof GPUSupportedLimits];
    if (typeof value === 'number') values[name] = value;
  }
  return values;
}

/** What the adapter lacks of the requirements, in words. */
export function shortfallsOf(adapter: GPUAdapter, { features = [], limits = {} }: WgslRequirements): string[] {
  if (adapter.info.device === 'null-backend') return ['a driver that computes'];
  const offered = limitsOf(adapter.limits);
  const lowLimits = Object.entries(limits).filter(([name, needed]) => {
    if (!(name in offered)) throw new UsageError(`"${name}" is not a WebGPU limit.`);
    return name.startsWith('min') ? offered[name] > needed : offered[name] < needed;
  });
  return [
    ...features.filter((feature) => !adapter.features.has(feature)),
    ...lowLimits.map(([name, needed]) => `${name} of ${needed} (it has ${offered[name]})`),
  ];
}

export function openDevice(gpu: GPU, adapter: GPUAdapter, requirements: WgslRequirements): Promise<GPUDevice> {
  const lacks = shortfallsOf(adapter, requirements);
  if (lacks.length > 0) {
    throw new UnavailableError(`The adapter (${describeAdapter(adapter).description}) lacks ${lacks.join(', ')}.`);
  }
  // The subgroup kernels use `subgroup_id`, which reached browsers later than subgroups did.
  const usable = (feature: string) => !feature.includes('subgroup') || gpu.wgslLanguageFeatures?.has('subgroup_id');
  const useful = USEFUL_FEATURES.filter((feature) => adapter.features.has(feature) && usable(feature));
  const hasRoom = requirements.roomy && adapter.limits.maxComputeWorkgroupStorageSize >= ROOMY_BYTES;
  const limits = { ...(hasRoom && { maxComputeWorkgroupStorageSize: ROOMY_BYTES }), ...requirements.limits };
  return adapter.requestDevice({
    requiredFeatures: [...new Set([...useful, ...(requirements.features ?? [])])] as GPUFeatureName[],
    // A tensor is one buffer, and no shader can tell how large a buffer is: only its bindings need keep to the default.
    requiredLimits: { ...limits, maxBufferSize: adapter.limits.maxBufferSize },
  });
}

const ERROR_FILTERS = ['validation', 'internal', 'out-of-memory'] as const;

/** Outside an error scope Dawn prints an error and leaves zeros, so scopes stay open for the device's whole life. */
export class ErrorWatch {
  #lost: string | undefined;

  constructor(private readonly device: GPUDevice) {
    device.lost.then(({ message }) => {
      this.#lost = message;
    });
    this.#open();
  }

  /** The first error since the last call. One that no limit explains has the given kind. */
  async take(kind: 'compile' | 'trap'): Promise<KernelError | undefined> {
    const scopes = ERROR_FILTERS.map(() => this.device.popErrorScope().catch(() => null));
    this.#open();
    const error = (await Promise.all(scopes)).find(Boolean);
    if (!error) return this.lost();
    const cause = error.message.split(/\n+ - While | This adapter supports /)[0].trim();
    return new KernelError(/exceed|limit|maximum|out of memory|larger than/i.test(cause) ? 'limit' : kind, cause);
  }

  lost(): KernelError | undefined {
    return this.#lost === undefined ? undefined : new KernelError('trap', `The device was lost: ${this.#lost}`);
  }

  #open(): void {
    for (const filter of ERROR_FILTERS) this.device.pushErrorScope(filter);
  }
}

/** The first error in the module, then the notes that explain it. */
export async function compileErrorOf(module: GPUShaderModule): Promise<KernelError | undefined> {
  const messages = [...(await module.getCompilationInfo()).messages];
  const first = messages.findIndex(({ type }) => type === 'error');
  if (first < 0) return undefined;
  const told = messages.slice(first).filter(({ type }) => type !== 'warning');
  const places = told
    .filter(({ lineNum }) => lineNum > 0)
    .map(({ lineNum, linePos }) => ({ file: SHADER_FILE, line: lineNum, column: linePos }));
  return new KernelError('compile', told.map(({ message }) => message).join('\n'), places);
}
