// Finds a shader's work buffers: those that one entry point hands to another, and atomic counters.

import { trailingArray } from '../../src/manifest/direct/wgsl-binding.js';
import type { DirectManifest } from '../../src/manifest/schema.js';
import type { Resource } from '../../src/wgsl/language/reflect.js';
import type { WgslType } from '../../src/wgsl/language/types.js';
import { scratchNameFor } from './vocabulary.js';
import type { Access } from './wgsl-indices.js';

export interface EntryPoint {
  entry: string;
  resources: Resource[];
  workgroupSize: readonly number[];
  accesses: Access[];
}

export const accessesTo = ({ name }: Resource, accesses: readonly Access[]) =>
  accesses.filter(({ path }) => path === name || path.startsWith(`${name}.`));

export const writes = ({ accesses }: EntryPoint, resource: Resource): boolean =>
  accessesTo(resource, accesses).some(({ written }) => written);

const uses = ({ resources }: EntryPoint, { name }: Resource) => resources.some((other) => other.name === name);

/** The buffers that `from` writes and `to` only reads. */
const handed = (from: EntryPoint, to: EntryPoint): Resource[] =>
  from.resources.filter((resource) => writes(from, resource) && uses(to, resource) && !writes(to, resource));

/** The entry points that hand buffers to `chosen` or take them from it, with it, each after those that it reads from. */
export function chainAround(chosen: EntryPoint, all: readonly EntryPoint[]): EntryPoint[] {
  const feeds = (from: EntryPoint, to: EntryPoint) => handed(from, to).length > 0;
  const chain = new Set([chosen]);
  const written = new Set<string>();
  const outputsOf = (one: EntryPoint) => one.resources.filter((each) => writes(one, each)).map(({ name }) => name);
  for (const member of chain) {
    for (const name of outputsOf(member)) written.add(name);
    for (const other of all) {
      // Two that write the same buffer are alternatives, and the first will do.
      if (!(feeds(member, other) || feeds(other, member)) || outputsOf(other).some((name) => written.has(name)))
        continue;
      chain.add(other);
      for (const name of outputsOf(other)) written.add(name);
    }
  }
  const left = all.filter((one) => chain.has(one));
  return [...left].flatMap(() => {
    const ready = left.findIndex((one) => !left.some((other) => feeds(other, one)));
    return left.splice(Math.max(ready, 0), 1);
  });
}

function isAtomic(type: WgslType): boolean {
  if (type.kind === 'struct') return type.members.some((member) => isAtomic(member.type));
  return type.kind === 'array' ? isAtomic(type.element) : type.kind === 'atomic';
}

export interface WorkBuffer {
  resource: Resource;
  /** In the manifest. */
  name: string;
  /** Absent for a counter. */
  writer?: EntryPoint;
}

export function workBuffersOf(chain: readonly EntryPoint[], resources: readonly Resource[]): WorkBuffer[] {
  const hasPlainOutput = resources.some(({ access, type }) => access === 'read_write' && !isAtomic(type));
  return resources.flatMap((resource) => {
    const writer = chain.find((from) =>
      chain.some((to) => handed(from, to).some(({ name }) => name === resource.name)),
    );
    const tail = trailingArray(resource.type);
    const counts = isAtomic(resource.type) && (hasPlainOutput || !tail || tail.count !== undefined);
    return writer || counts ? [{ resource, name: scratchNameFor(resource.name), writer }] : [];
  });
}

/** `bytes` is a guess for a buffer whose type leaves its length open. */
export function scratchFor(
  { resource: { type } }: WorkBuffer,
  bytes: string,
): NonNullable<DirectManifest['scratch']>[string] {
  const tail = trailingArray(type);
  const length = tail && tail.count === undefined ? bytes : type.size;
  return isAtomic(type) ? { bytes: length, zeroed: true } : length;
}
