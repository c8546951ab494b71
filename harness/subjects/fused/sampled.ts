// The cases with `run=sampled`: a few workgroups of a large dispatch of a user's k loop, for races and stray indices.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../../src/backend.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { type FusedWgslKernel, placeInKernel } from '../../../src/wgsl/kernel.js';
import type { Level } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import type { Observation } from '../../model/subject.js';
import { Sanitizer } from '../../sanitize/wgsl/backend.js';
import type { BlankBuffer, BlankLaunch } from '../../sanitize/wgsl/blank-run.js';
import { Finding, faultOf, type Locate, notCheckedOf } from '../../sanitize/wgsl/findings.js';
import type { HostBuffer } from '../../sanitize/wgsl/host-buffer.js';
import { runSample } from '../../sanitize/wgsl/sample.js';
import { overriding } from '../overriding.js';
import type { Instrumented } from './instrumentation.js';

const LONG = 2 ** 15 + 43;
const SIDE = 2 ** 9 + 7;

/** Multiplications in one workgroup, of which a sample holds about five. */
const MOST_WORK = 2 ** 17;

/** A k loop can race only through workgroup memory. `depth` is a k at which its loops turn three times. */
export function sampledLevels({ kernel, sizer, quick }: CaseSpace, depth = 2 * kernel.tile.kr + 1): Level[] {
  const { written, origin, tile } = kernel as FusedWgslKernel;
  if (quick || !origin || !written || !/var\s*<\s*workgroup/.test(written.text)) return [];
  const k = Math.min(depth, Math.max(tile.kr + 1, Math.floor(MOST_WORK / (tile.mr * tile.nr))));
  const shapes = [
    { m: LONG, n: 3 },
    { m: 2, n: LONG },
    { m: SIDE, n: SIDE },
  ];
  return shapes.map((shape) => sizer.at({ ...shape, k, period: 7, run: 'sampled' }));
}

export function underSampler(kernel: KernelInfo, device: WgslBackend): Instrumented {
  const memory = new Sanitizer(device, {});
  const blanks = new Map<DeviceBuffer, BlankBuffer>();
  const observation: Observation = { outputs: {}, faults: [], sampled: true };

  /** The operands are blank. The library's own buffers hold the sizes, and keep their bytes. */
  function blankLaunch({ bindings, ...launch }: WgslLaunch): BlankLaunch {
    const blank = bindings.map(({ group, binding, buffer, byteOffset, byteLength }) => {
      const header = (buffer as HostBuffer).bytes.subarray(byteOffset, byteOffset + byteLength);
      return { group, binding, byteLength, buffer: blanks.get(buffer) ?? { header } };
    });
    return { ...launch, bindings: blank, subgroups: {} };
  }

  async function run(launches: readonly WgslLaunch[]): Promise<void> {
    // One launch at a time, since two may bind the same operand at different offsets.
    for (const launch of launches) {
      const stop = runSample([blankLaunch(launch)]);
      if (!stop) continue;
      const { source } = launch;
      const locate: Locate = (place) =>
        place.line ? placeInKernel(kernel as FusedWgslKernel, source, place.line, place.column ?? 1) : place;
      if (stop.cause instanceof Finding) observation.faults.push(faultOf(stop.cause, source, locate, []));
      else observation.notChecked = [notCheckedOf(stop.cause, source, locate)];
      return;
    }
  }

  return {
    backend: overriding<WgslBackend>(memory, { run }),
    declare: (buffer) => blanks.set(buffer, { header: new Uint8Array() }),
    observe: async () => observation,
  };
}
