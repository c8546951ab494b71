// Holds a launch to WebGPU's limits, by arithmetic alone.

import type { Reflection } from '../../wgsl/language/reflect.js';
import { DEFAULT_LIMITS } from '../../wgsl/limits.js';
import type { Contract } from './kernel.js';

type LimitName = keyof typeof DEFAULT_LIMITS;

export const limitOf = ({ limits }: Contract, name: LimitName): number =>
  Math.max(limits[name] ?? 0, DEFAULT_LIMITS[name]);

/** Each limit that the launch passes, with what it needs. The sizes of buffers are no fault of a kernel. */
export function limitsPassed(contract: Contract, reflection: Reflection, grid: readonly number[]) {
  const { workgroupSize: [x, y, z] = [1, 1, 1], workgroupBytes = 0, resources } = reflection;
  const inSpace = (wanted: string) => resources.filter(({ space }) => space === wanted).length;
  const widest = Math.max(...grid);
  const needs: [LimitName, number, string][] = [
    ['maxComputeWorkgroupStorageSize', workgroupBytes, 'bytes of workgroup memory'],
    ['maxComputeInvocationsPerWorkgroup', x * y * z, 'invocations in a workgroup'],
    ['maxComputeWorkgroupSizeX', x, 'invocations along x'],
    ['maxComputeWorkgroupSizeY', y, 'invocations along y'],
    ['maxComputeWorkgroupSizeZ', z, 'invocations along z'],
    ['maxStorageBuffersPerShaderStage', inSpace('storage'), 'storage bindings'],
    ['maxUniformBuffersPerShaderStage', inSpace('uniform'), 'uniform bindings'],
    ['maxBindGroups', Math.max(0, ...resources.map(({ group }) => group + 1)), 'bind groups'],
    ['maxBindingsPerBindGroup', Math.max(0, ...resources.map(({ binding }) => binding + 1)), 'binding numbers'],
    ['maxComputeWorkgroupsPerDimension', widest, `workgroups along ${'xyz'[grid.indexOf(widest)]}`],
  ];
  return needs
    .filter(([name, needed]) => needed > limitOf(contract, name))
    .map(([name, needed, what]) => ({ name, needed, what, allowed: limitOf(contract, name) }));
}

/** One sentence on the limits passed, and one on what would excuse them. */
export function describeLimits(passed: ReturnType<typeof limitsPassed>): string {
  const needs = passed.map(({ name, needed, what, allowed }) => `${needed} ${what}, and ${name} is ${allowed}`);
  const excuse = passed.map(({ name, needed }) => `"${name}": ${needed}`).join(', ');
  const gridTooWide = passed.some(({ name }) => name === 'maxComputeWorkgroupsPerDimension');
  const narrow = gridTooWide ? ', or give the size a "max" under "shape"' : '';
  return `It needs ${needs.join('; ')}. If it is meant only for devices that have more, say so with "contract": { "limits": { ${excuse} } }${narrow}.`;
}
