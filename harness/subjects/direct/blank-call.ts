// A direct WGSL kernel's call on blank buffers: for the probes of a plan, and for the cases with `run=sampled`.

import { UsageError } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import { bitsPerElement, type Call, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { inPass } from '../../../src/manifest/direct/passes.js';
import { scratchBytes } from '../../../src/manifest/direct/values.js';
import { bindingBytes } from '../../../src/manifest/direct/wgsl-binding.js';
import { gridOf, inUserFiles } from '../../../src/manifest/direct/wgsl-call.js';
import { bufferLength } from '../../../src/manifest/fields/buffers.js';
import { fieldsIn } from '../../../src/manifest/fields/storage.js';
import type { Region } from '../../model/regions.js';
import type { Observation, Trial } from '../../model/subject.js';
import type { BlankBuffer, BlankLaunch } from '../../sanitize/wgsl/blank-run.js';
import { type Excuses, Finding, faultOf, type Locate, notCheckedOf } from '../../sanitize/wgsl/findings.js';
import { runSample } from '../../sanitize/wgsl/sample.js';
import type { SubgroupChoice } from '../../sanitize/wgsl/subgroup-layout.js';
import type { Packers } from './operands.js';
import { bufferSizes } from './traits.js';
import { type Contents, contentsOf, type ShadedPass } from './wgsl-trial.js';

/** For an input whose length only its data could tell. No index into it is then out of range. */
const ANY_LENGTH = 2 ** 31;

export const excusesOf = ({ contract }: DirectWgslKernel): Excuses => ({
  overread: contract.overread === 'any',
  sameValueRaces: contract.races === 'same-value',
});

/** Finding where a buffer with gaps ends visits each of its elements. */
const MOST_MEASURED_BYTES = 2 ** 16;

/** If the shader `asks` for the length, it must be the true one, and a call whose length is unknown is refused. */
function lengthOf(kernel: DirectWgslKernel, name: string, call: Call, packers: Packers, asks: boolean): number {
  const { scratch, storage, operands } = kernel;
  if (Object.hasOwn(scratch, name)) return scratchBytes(kernel, scopeOf(kernel, call), name);
  const least = bufferSizes(kernel, call).get(name) ?? 0;
  const hasGaps =
    storage?.buffers[name] &&
    storage.buffers[name].bytes === undefined &&
    !operands[name]?.block &&
    fieldsIn(storage, name).some((field) => storage.fields[field].at !== undefined);
  if (!hasGaps && !packers[name]) return least;
  if (!asks) return ANY_LENGTH;
  if (hasGaps && least <= MOST_MEASURED_BYTES) return bufferLength(storage, name, scopeOf(kernel, call));
  throw new UsageError(
    `The shader uses the length of ${name}, which only its data tell, so this case cannot be sampled.`,
  );
}

/** The rows of a plain matrix, and otherwise all of the buffer. */
function regionOf(kernel: DirectWgslKernel, name: string, call: Call, address: number, bytes: number): Region {
  const whole = {
    name,
    address,
    bytes: roundUp(bytes, 4),
    writable: name === 'c' || Object.hasOwn(kernel.scratch, name),
  };
  const operand = kernel.operands[name];
  const size =
    operand && !kernel.storage?.buffers[name] && operand.layout.order !== 'packed' ? bitsPerElement(operand) / 8 : 0;
  if (!Number.isInteger(size) || size === 0 || bytes === ANY_LENGTH) return whole;
  const { copies, lines, length, ld, stride, offset } = call.geometry[name];
  const axes = [
    { name: 'matrix', count: copies, stride: stride * size },
    { name: 'row', count: lines, stride: ld * size },
  ] as const;
  return { ...whole, address: address + offset * size, bytes: length * size, axes };
}

export interface BlankCall {
  kernel: DirectWgslKernel;
  passes: readonly ShadedPass[];
  call: Call;
  subgroups: SubgroupChoice;
  packers?: Packers;
}

export function blankLaunches({ kernel, passes, call, subgroups, packers = {} }: BlankCall): BlankLaunch[] {
  const made = new Map<Contents, BlankBuffer & { bytes: number }>();
  const bufferOf = ({ name, header, resources }: Contents) => {
    if (name === undefined) return { header, bytes: header.length };
    const bytes = lengthOf(
      kernel,
      name,
      call,
      packers,
      resources.some(({ lengthUsed }) => lengthUsed),
    );
    const region = regionOf(kernel, name, call, header.length, bytes);
    const front = { name: `the header of ${name}`, address: 0, bytes: header.length, writable: region.writable };
    return { header, bytes: header.length + bytes, regions: header.length > 0 ? [front, region] : [region] };
  };
  return contentsOf(passes, call).map((resources, index) => {
    const { pass, source, constants } = passes[index];
    const bindings = [...resources].map(([{ group, binding, type }, contents]) => {
      const buffer = made.get(contents) ?? bufferOf(contents);
      made.set(contents, buffer);
      return { group, binding, buffer, byteLength: bindingBytes(type, buffer.bytes) };
    });
    const grid = gridOf(pass, scopeOf(pass, call));
    return { source: source.text, entry: pass.entry, constants, bindings, grid, subgroups };
  });
}

function observeSample(blank: BlankCall): Observation {
  const stop = runSample(blankLaunches(blank), excusesOf(blank.kernel));
  const nothing: Observation = { outputs: {}, faults: [], sampled: true };
  if (!stop) return nothing;
  const { pass, source } = blank.passes[stop.index];
  const locate: Locate = (place) => inUserFiles(source, [place])[0];
  if (stop.cause instanceof Finding) {
    const fault = faultOf(stop.cause, source.text, locate, []);
    return { ...nothing, faults: [{ ...fault, message: inPass(pass, fault.message) }] };
  }
  return { ...nothing, notChecked: [notCheckedOf(stop.cause, source.text, locate)] };
}

export const sampledTrial = (blank: BlankCall): Trial => ({
  run: async () => observeSample(blank),
  time: () => Promise.reject(new UsageError('A sampled case cannot be timed. Leave out its run=sampled.')),
  dispose() {},
});
