// The result types of the built-in functions that need memory or other invocations.

import { type Call, WgslError } from './syntax.js';
import type { Typed } from './typed.js';
import { opaque, scalar, struct, vector, type WgslType } from './types.js';

export const isBarrier = (name: string): boolean => /^(?:workgroup|storage|texture)Barrier$/.test(name);

export const unknownFunction = (call: Call): WgslError => new WgslError(`the function ${call.callee.name}`, call);

/** `given` is the type in the call's template list. Undefined for an unknown function. */
export function intrinsicType(name: string, args: Typed[], given?: WgslType): WgslType | undefined {
  const first = args[0]?.type;
  const stored = first?.kind === 'pointer' ? first.element : undefined;
  const held = stored?.kind === 'atomic' ? stored.element : stored;
  if (isBarrier(name) || name === 'atomicStore' || name === 'subgroupMatrixStore') return opaque('nothing');
  if (name === 'arrayLength') return scalar('u32');
  if (name === 'atomicCompareExchangeWeak' && held) {
    return struct('exchange result', [
      { name: 'old_value', type: held },
      { name: 'exchanged', type: scalar('bool') },
    ]);
  }
  if (name.startsWith('atomic') || name === 'workgroupUniformLoad') return held;
  if (name === 'subgroupBallot') return vector(scalar('u32'), 4);
  if (name === 'subgroupElect') return scalar('bool');
  if (name === 'subgroupMatrixLoad') return given;
  if (name === 'subgroupMatrixMultiplyAccumulate') return args[2]?.type;
  if (name === 'subgroupMatrixMultiply') {
    const second = args[1]?.type;
    if (first?.kind !== 'subgroup-matrix' || second?.kind !== 'subgroup-matrix' || given?.kind !== 'scalar')
      return undefined;
    return { ...first, name: 'subgroup_matrix_result', element: given.name, cols: second.cols };
  }
  return /^(?:subgroup|quad)/.test(name) ? first : undefined;
}
