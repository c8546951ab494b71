// How many vector locals hold a value that is still needed, by the usual backward flow over a function's stretches.

import type { WasmFunction } from '../../../src/wasm/binary/module.js';
import type { Stretch } from '../../sanitize/wasm/stretches.js';

export interface Liveness {
  /** As a stretch starts, and the most at any point in it. */
  entering: Set<number>;
  most: number;
}

function vectorTest({ params, body }: WasmFunction): (local: number) => boolean {
  const runs = [...params.map((type) => ({ count: 1, type })), ...(body?.locals ?? [])];
  return (local) => {
    let end = 0;
    for (const { count, type } of runs) {
      end += count;
      if (local < end) return type === 'v128';
    }
    return false;
  };
}

export function liveVectors(owner: WasmFunction, stretches: readonly Stretch[]): Map<Stretch, Liveness> {
  const isVector = vectorTest(owner);
  const known = new Map<Stretch, Liveness>();
  for (let grew = true; grew; ) {
    grew = false;
    for (const stretch of stretches.toReversed()) {
      const live = new Set(stretch.next.flatMap((next) => [...(known.get(next)?.entering ?? [])]));
      let most = live.size;
      for (const { opcode, immediates } of stretch.instructions.toReversed()) {
        if (!opcode.name.startsWith('local.') || !isVector(immediates[0])) continue;
        if (opcode.name === 'local.get') live.add(immediates[0]);
        else live.delete(immediates[0]);
        most = Math.max(most, live.size);
      }
      grew ||= live.size !== known.get(stretch)?.entering.size;
      known.set(stretch, { entering: live, most });
    }
  }
  return known;
}
