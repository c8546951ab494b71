// The relaxed-SIMD machines to which a direct wasm kernel is held.

import type { Contract } from '../../../src/manifest/direct/kernel.js';
import { relaxedInstructionsOf, type WasmModule } from '../../../src/wasm/binary/module.js';
import { hostBehavesAs } from '../../sanitize/wasm/host-machine.js';
import { describeRelaxed, relaxedBehaviours } from '../../sanitize/wasm/relaxed.js';

export interface Machines {
  /** Those to imitate. There is none if no module has a relaxed instruction. */
  names: readonly string[];
  /** If the kernel is not meant for this engine: the machine that is imitated wherever it would run as it is. */
  standIn?: string;
  notes: string[];
  describe(name: string): string;
}

export function machinesFor({ relaxed: stated }: Contract, modules: readonly WasmModule[]): Machines {
  const describe = (name: string) =>
    [...new Set(modules.map((module) => describeRelaxed(module, name)))].filter(Boolean).join(', and ');
  const all = [...new Set(modules.flatMap(relaxedBehaviours).map(({ name }) => name))];
  if (!stated || all.length === 0) return { names: all, notes: [], describe };
  const instructions = new Set(modules.flatMap((module) => [...relaxedInstructionsOf(module)]));
  const held = `relaxed SIMD was held to ${stated.join(', ')} alone, as the contract says`;
  if (stated.some((name) => hostBehavesAs(name, instructions))) return { names: stated, notes: [held], describe };
  const foreign = 'this engine behaves otherwise, so only imitated runs count';
  return { names: stated, standIn: stated[0], notes: [held, foreign], describe };
}
