// The sanitizer's findings, and their messages in terms of the user's file.

import { messageOf, type SourcePlace } from '../../../src/errors.js';
import { describePlace, placeAt } from '../../../src/text/code-frame.js';
import { SHADER_FILE } from '../../../src/wgsl/device.js';
import { type Span, WgslError } from '../../../src/wgsl/language/syntax.js';
import type { Fault, NotChecked } from '../../model/verdict.js';

/** The faults that the manifest's contract excuses. */
export interface Excuses {
  overread?: boolean;
  sameValueRaces?: boolean;
}

/** Thrown to stop a run. */
export class Finding extends Error {
  constructor(
    readonly kind: Fault['kind'],
    /** `{0}` and `{1}` stand for the lines of the spans. */
    message: string,
    readonly spans: Span[],
    /** Present if the run went on to its end, since the contract could allow this. */
    readonly excuse?: keyof Excuses,
  ) {
    super(message);
  }
}

/** `sentence` describes the place that was touched. */
export function strayAccess(sentence: string, access: 'read' | 'write', invocation: string, span: Span): Finding {
  const done = access === 'read' ? 'read' : 'written';
  return new Finding(`stray-${access}`, `${sentence} It is ${done} on line {0} by ${invocation}.`, [span]);
}

export const EXCUSE_HINTS: Record<keyof Excuses, string> = {
  overread: `The value did not affect this result, so "overread": "any" in the manifest's contract excuses this.`,
  sameValueRaces: `Both write the same bits, so "races": "same-value" in the manifest's contract excuses this.`,
};

/** From a place in a launch's source to one in the user's file. */
export type Locate = (place: SourcePlace) => SourcePlace;

export function faultOf({ kind, message, spans }: Finding, source: string, locate: Locate, notes: string[]): Fault {
  const places = spans.map((span) => locate(placeAt(SHADER_FILE, source, span.start)));
  const distinct = new Map(places.map((place) => [describePlace(place), place]));
  const told = message.replace(/\{(\d)\}/g, (_, index) => `${places[index].line}`);
  return { kind, message: [told, ...notes].join(' '), places: [...distinct.values()] };
}

/** An error of the sanitizer's own on a valid shader, even a stack overflow, is no evidence against the shader. */
export function notCheckedOf(error: unknown, source: string, locate: Locate): NotChecked {
  const where =
    error instanceof WgslError ? describePlace(locate(placeAt(SHADER_FILE, source, error.span.start))) : 'this shader';
  const why = `Races and stray indices were not looked for. The sanitizer cannot run ${where}: ${messageOf(error)}.`;
  return { name: 'wgsl-sanitizer', why };
}
