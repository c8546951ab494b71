// Where a finding of a host kernel lies: in a shader that the engine generated, and in the JavaScript that ran it.

import type { SourcePlace } from '../../../src/errors.js';
import { placeIn } from '../../../src/text/code-frame.js';
import type { HostRuntime } from '../../model/subject.js';
import type { Dispatch } from './gpu/commands.js';

/** As V8 writes it, or as the other engines do. */
const FRAME = /^(?:\s*at (?:.*\()?(?:async )?|[^@\s]*@)(.+?):(\d+):(\d+)\)?$/;

/** The dispatch itself is often in a helper that every path shares, so its caller is given too. */
const FRAMES_SHOWN = 2;

export const shaderName = (label: string): string =>
  label ? `generated shader ${JSON.stringify(label)}` : 'generated shader';

export const placeInShader = (
  { label, source }: { label: string; source: string },
  line: number,
  column: number,
): SourcePlace => placeIn(shaderName(label), source, line, column);

/** The engine's innermost frames in an error's stack. */
export function framesOf({ stack = '' }: Error, runtime: Pick<HostRuntime, 'placeOf'>): SourcePlace[] {
  const places: SourcePlace[] = [];
  for (const line of stack.split('\n')) {
    const [, address, row, column] = FRAME.exec(line) ?? [];
    const place = address && runtime.placeOf(address, Number(row), Number(column));
    if (place && places.push(place) === FRAMES_SHOWN) break;
  }
  return places;
}

export function describeDispatch({ program, grid }: Dispatch, index: number, count: number): string {
  const size = Array.isArray(grid) ? `${grid.join('×')} workgroups` : 'an indirect count of workgroups';
  const name = program.label || program.entry;
  return `${count > 1 ? `dispatch ${index + 1} of ${count}` : 'the dispatch'} (${name ? `${JSON.stringify(name)}, ` : ''}${size})`;
}
