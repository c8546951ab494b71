// A user's kernel as `tune` sees it: its settings, the shapes that each takes, and its checks under each.

import { KernelError, UsageError } from '../../../src/errors.js';
import type { Defines, KernelInfo, Shape } from '../../../src/kernel/info.js';
import { AXES, type Axis } from '../../../src/kernel/sizes.js';
import { readDirectSpec, readManifest } from '../../../src/node/load-kernel.js';
import { type ManifestSettings, readSettings } from '../../../src/node/manifest-settings.js';
import { allSettings, commonSize, type Setting, takesSizes } from '../../cases/settings.js';
import type { CheckOptions, KernelEntry } from '../../check/check-kernel.js';
import { checkOne, type Platform } from '../../check/run.js';
import { withDefines } from '../../node/defines.js';
import { selectKernels, type Warn } from '../../node/select-kernels.js';
import { orElse } from '../../or-else.js';
import { admit, refusalIn } from '../admit.js';
import { shapeLabel } from '../comparison.js';
import { AUTO_KERNELS } from '../plan.js';
import { SettingsSpace } from '../settings-space.js';
import type { Refusal } from '../tune-settings.js';
import type { ProductRequest } from './products.js';

/** A usual shape may grow by this much along an axis, so that every setting takes it. */
const MOST_GROWTH = 3;

/** A setting may break the manifest, as with a workgroup that passes a limit. */
async function orRefusal<T>(work: () => Promise<T>): Promise<T | Refusal> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof KernelError)) throw error;
    return { status: 'failed', why: error.message.split('\n')[0] };
  }
}

function checkTunable(path: string, { tune = {}, check }: ManifestSettings): void {
  if (Object.keys(tune).length === 0) {
    const example = '"tune": { "TILE": [4, 8, 16] }';
    throw new UsageError(
      `${path} has no "tune" key. List the values to try for some of its defines, as in ${example}.`,
    );
  }
  for (const [name, values] of Object.entries(tune)) {
    try {
      for (const value of values) check(name, value);
    } catch (error) {
      throw error instanceof UsageError ? new UsageError(`${path}: tune.${name}: ${error.message}`) : error;
    }
  }
}

export class Tunable {
  private constructor(
    readonly entry: KernelEntry,
    readonly path: string,
    readonly space: SettingsSpace,
  ) {}

  /** Rejects with a UsageError that says why, if the argument is not one kernel that can be tuned. */
  static async open(name: string, { backend }: ProductRequest, seed: number, warn: Warn): Promise<Tunable> {
    const shipped = `${name} is the library's own, and has no manifest to tune. With no KERNEL, \`tilecheck tune\` finds the fastest of those.`;
    if (Object.hasOwn(AUTO_KERNELS, name)) throw new UsageError(shipped);
    const [entry, ...more] = await selectKernels([name], backend, warn);
    const path = entry.info.origin?.manifest;
    if (path === undefined) throw new UsageError(shipped);
    if (more.length > 0) throw new UsageError(`tune takes one kernel, and ${name} selects ${more.length + 1}.`);
    if (entry.info.abi === 'host')
      throw new UsageError(`${path} is a host kernel. Defines do not reach its code, so it cannot be tuned.`);
    const settings = readSettings(path);
    checkTunable(path, settings);
    return new Tunable(entry, path, new SettingsSpace(settings.tune ?? {}, settings.defines, seed));
  }

  /** The nearest shape that the present setting takes, and if that can be, every setting near it too. */
  fitted(shape: Shape): Shape {
    const { present } = this.space;
    const all = [present, ...this.space.around(present)].flatMap((one) =>
      orElse(() => this.#sizesUnder(one).slice(0, 1), []),
    );
    const [m, n, k] = (['m', 'n', 'k'] as const).map((axis) => {
      const [own = shape[axis], common] = [all.slice(0, 1), all].map((those) => commonSize(those, axis, shape[axis]));
      return common && common <= MOST_GROWTH * own ? common : own;
    });
    return { m, n, k };
  }

  /** The axes along which this setting takes other sizes than the present one. */
  resizedAxes(setting: Defines): Axis[] {
    const [before, after] = [this.space.present, setting].map((one) => this.#sizesUnder(one));
    const along = (sizes: Setting[], axis: Axis) => JSON.stringify(sizes.map(({ rules }) => rules[axis]));
    return AXES.filter((axis) => along(before, axis) !== along(after, axis));
  }

  admit(setting: Defines, shapes: readonly Shape[], seed: number, platform: Platform): Promise<KernelInfo | Refusal> {
    return orRefusal(async (): Promise<KernelInfo | Refusal> => {
      const sizes = this.#sizesUnder(setting);
      const untaken = shapes.find((shape) => !sizes.some((one) => takesSizes(one, { ...shape, batch: 1 })));
      if (untaken) return { status: 'skipped', why: `it does not take ${shapeLabel(untaken)}` };
      const { kernels, refused } = await admit([await withDefines(this.entry, setting)], { seed }, platform);
      return kernels[0]?.kernel ?? refused[0].outcome;
    });
  }

  check(setting: Defines, options: CheckOptions, platform: Platform): Promise<Refusal | undefined> {
    return orRefusal(async (): Promise<Refusal | undefined> => {
      const report = await checkOne(await withDefines(this.entry, setting), options, platform);
      if (report.status === 'pass') return undefined;
      return { status: report.status === 'fail' ? 'failed' : 'unavailable', why: refusalIn(report) };
    });
  }

  #sizesUnder(setting: Defines): Setting[] {
    return allSettings(readDirectSpec(this.path, setting) ?? readManifest(this.path, setting));
  }
}
