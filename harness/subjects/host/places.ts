// Where a finding of a host kernel lies: in a shader that the engine generated, and in the JavaScript that ran it.

import type { SourcePlace } from '../../../src/errors.js';
import { placeAt } from '../../../src/text/code-frame.js';
import type { HostRuntime } from '../../model/subject.js';
import type { Dispatch } from './gpu/commands.js';

const FRAME = /^\s*at (?:.*\()?(?:async )?(.+?):(\d+):(\d+)\)?$/;

/** The dispatch itself is often in a helper that every path shares, so its caller is given too. */
const FRAMES_SHOWN = 2;

const OWN_FOLDER = /[\\/]harness[\\/](?:subjects|judge|isolation)[\\/]|^node:/;

function offsetOf(text: string, line: number, column: number): number {
  return text.split('\n', line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);
}

export const shaderName = (label: string): string =>
  label ? `generated shader ${JSON.stringify(label)}` : 'generated shader';

export const placeInShader = (
  { label, source }: { label: string; source: string },
  line: number,
  column: number,
): SourcePlace => placeAt(shaderName(label), source, offsetOf(source, line, column));

/** The engine's innermost frames in an error's stack. */
export function framesOf({ stack = '' }: Error, runtime: Pick<HostRuntime, 'fileAt'>): SourcePlace[] {
  const frames = stack.split('\n').flatMap((line) => {
    const [, address, row, column] = FRAME.exec(line) ?? [];
    return address && !OWN_FOLDER.test(address) ? [{ address, line: Number(row), column: Number(column) }] : [];
  });
  return frames.slice(0, FRAMES_SHOWN).map(({ address, line, column }) => {
    const { file, text } = runtime.fileAt(address);
    return text === undefined ? { file, line, column } : placeAt(file, text, offsetOf(text, line, column));
  });
}

export function describeDispatch({ program, grid }: Dispatch, index: number, count: number): string {
  const size = Array.isArray(grid) ? `${grid.join('×')} workgroups` : 'an indirect count of workgroups';
  const name = program.label || program.entry;
  return `${count > 1 ? `dispatch ${index + 1} of ${count}` : 'the dispatch'} (${name ? `${JSON.stringify(name)}, ` : ''}${size})`;
}
