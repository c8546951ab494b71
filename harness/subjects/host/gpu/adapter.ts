// The `GPU` that an engine receives. Its adapter is the real one, or the real one with something hidden, so that the
// paths which an engine keeps for lesser devices run too.

import { UsageError } from '../../../../src/errors.js';
import { limitsOf, SUBGROUP_MATRIX, USEFUL_FEATURES } from '../../../../src/wgsl/device.js';
import { DEFAULT_LIMITS } from '../../../../src/wgsl/limits.js';
import type { RealGpu } from '../../../model/subject.js';
import { watchedDevice } from './device.js';
import { overriding } from './stand-in.js';

export const FULL = 'full';
export const DEFAULT_LIMITS_SETTING = 'default-limits';

/** The limits that bear on compute work, beside those that a direct kernel's contract may name. */
const FURTHER_DEFAULTS = {
  minStorageBufferOffsetAlignment: 256,
  minUniformBufferOffsetAlignment: 256,
  maxDynamicUniformBuffersPerPipelineLayout: 8,
  maxDynamicStorageBuffersPerPipelineLayout: 4,
};

/** Every adapter of core WebGPU has it. */
const ALWAYS_THERE = 'core-features-and-limits';

export const hiddenBy = (setting: string): string | undefined => /^no-(.+)/.exec(setting)?.[1];

export function checkSetting(setting: string): void {
  if (setting === FULL || setting === DEFAULT_LIMITS_SETTING || hiddenBy(setting)) return;
  throw new UsageError(
    `adapter=${setting} is not known. It is ${FULL}, ${DEFAULT_LIMITS_SETTING}, or a feature to hide, as in no-subgroups.`,
  );
}

export interface GpuOptions {
  setting: string;
  dry: boolean;
  /** The limits above the defaults that the contract allows. */
  limits: Readonly<Record<string, number>>;
}

export class WatchedGpu {
  readonly gpu: GPU;
  /** The optional features that the engine asked about or for, and that the real adapter has. */
  readonly featuresOfInterest = new Set<string>();
  adapterRequests = 0;
  /** It asked for a device with limits that this setting lacks. */
  refusedLimits = false;

  /** Without `source`, the machine has no adapter. */
  constructor(
    source: RealGpu | undefined,
    private readonly options: GpuOptions,
  ) {
    const requestAdapter = async (request?: GPURequestAdapterOptions) => {
      this.adapterRequests++;
      const adapter = await source?.gpu.requestAdapter({ powerPreference: 'high-performance', ...request });
      return adapter && source ? this.#watch(adapter, source) : null;
    };
    this.gpu = overriding(source?.gpu ?? ({ wgslLanguageFeatures: new Set() } as unknown as GPU), { requestAdapter });
  }

  #isHidden(feature: string): boolean {
    const hidden = hiddenBy(this.options.setting);
    return (
      feature === hidden || (hidden === 'subgroups' && (feature === SUBGROUP_MATRIX || feature.includes('subgroup')))
    );
  }

  #watchFeatures(features: GPUSupportedFeatures, all: ReadonlySet<string>): GPUSupportedFeatures {
    const visible = new Set([...features].filter((feature) => !this.#isHidden(feature)));
    const has = (feature: string) => {
      if (all.has(feature) && feature !== ALWAYS_THERE) this.featuresOfInterest.add(feature);
      return Set.prototype.has.call(visible, feature);
    };
    return Object.assign(visible, { has }) as unknown as GPUSupportedFeatures;
  }

  #limitsOf(adapter: GPUAdapter): Record<string, number> {
    const limits = limitsOf(adapter.limits);
    if (this.options.setting !== DEFAULT_LIMITS_SETTING) return limits;
    for (const [name, least] of Object.entries({ ...DEFAULT_LIMITS, ...FURTHER_DEFAULTS, ...this.options.limits }))
      if (name in limits) limits[name] = name.startsWith('min') ? least : Math.min(limits[name], least);
    return limits;
  }

  #watch(adapter: GPUAdapter, { onWait }: RealGpu): GPUAdapter {
    const all = new Set<string>(adapter.features);
    const limits = this.#limitsOf(adapter);
    const requestDevice = async (descriptor: GPUDeviceDescriptor = {}) => {
      const requiredFeatures = [...(descriptor.requiredFeatures ?? [])];
      for (const feature of requiredFeatures) {
        if (all.has(feature) && USEFUL_FEATURES.includes(feature)) this.featuresOfInterest.add(feature);
        if (this.#isHidden(feature))
          throw new TypeError(`requestDevice asks for the feature ${feature}, which the adapter lacks.`);
      }
      for (const [name, needed] of Object.entries(descriptor.requiredLimits ?? {})) {
        if (needed === undefined || !(name.startsWith('min') ? needed < limits[name] : needed > limits[name])) continue;
        this.refusedLimits = true;
        throw new DOMException(
          `requestDevice asks for a ${name} of ${needed}, and the adapter has ${limits[name]}.`,
          'OperationError',
        );
      }
      const device = await adapter.requestDevice({ ...descriptor, requiredFeatures });
      return watchedDevice(device, {
        ...this.options,
        onWait,
        watchFeatures: (features) => this.#watchFeatures(features, all),
      });
    };
    return overriding(adapter, { features: this.#watchFeatures(adapter.features, all), limits, requestDevice });
  }
}
