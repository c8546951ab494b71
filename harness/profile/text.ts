// A profile for a terminal.

import { describePlace } from '../../src/text/code-frame.js';
import { alignColumns } from '../report/columns.js';
import { printable } from '../report/printable.js';
import { type Advice, countRows, type Profile } from './profile.js';

const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

const describeSpot = ({ place, where }: Pick<Advice, 'place' | 'where'>) =>
  where ? `${place.file}, in ${where}` : describePlace(place);

function adviceLines(advice: Advice): string[] {
  const frame = advice.place.frame?.replaceAll('\t', '  ').split('\n') ?? [];
  return ['', `${advice.name} at ${describeSpot(advice)}`, ...indented([...frame, advice.message, advice.change])];
}

export function profileLines(profile: Profile): string[] {
  const { kernel, chosen, shape, loop, pass, advice, reason } = profile;
  const name = chosen ? `${kernel} (${chosen})` : kernel;
  if (!shape) return [printable(`${name} has no profile: ${reason}`)];
  const title = [
    `Profile of ${name} at ${shape.m}×${shape.n}×${shape.k}`,
    pass,
    loop && `k loop at ${describeSpot(loop)}`,
  ];
  const closing = advice.length > 0 ? advice.flatMap(adviceLines) : ['No advice.'];
  const body = indented([...alignColumns(countRows(profile), 1), ...closing]);
  return [title.filter(Boolean).join(', '), ...body].map((line) => printable(line).trimEnd());
}
