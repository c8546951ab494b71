// The lines that `tune` prints.

import type { Defines } from '../../../src/kernel/info.js';
import { printable } from '../../report/printable.js';
import { shapeLabel, typeLabel } from '../comparison.js';
import { settingLabel } from '../settings-space.js';
import type { TuneResult } from '../tune.js';
import type { Refusal } from '../tune-settings.js';
import { bounds, rate, times } from './tables.js';

const MARKS = { failed: 'FAIL', skipped: 'left out:', unavailable: 'unavailable:' };

/** `outcome` is the setting's rate on each shape, or why it has none. */
export function formatSetting(setting: Defines, outcome: number[] | Refusal): string {
  const said = 'why' in outcome ? `${MARKS[outcome.status]} ${outcome.why}` : `${outcome.map(rate).join(', ')} GFLOP/s`;
  return printable(`${settingLabel(setting)}: ${said}`);
}

export function formatTuned(result: TuneResult): string {
  const { backend, types, shape, defines, gflops, before, gain, versusBaseline, tried } = result;
  const winner = defines ? settingLabel(defines) : result.kernel;
  const speed = `${times(gain)}${versusBaseline ? ` (${bounds(versusBaseline)})` : ''}`;
  const outcome = winner === before ? 'stays' : gain ? `is ${speed} as fast as ${before}` : `replaces ${before}`;
  // Settings are listed as they are refused, and not again for each shape.
  const rejected = defines ? [] : result.rejected;
  return [
    `${backend} ${typeLabel(types)} ${shapeLabel(shape)}: ${winner} ${outcome} (${rate(gflops)} GFLOP/s, ${tried} tried)`,
    ...rejected.map((one) => `  FAIL ${one.kernel}: ${one.why}`),
  ]
    .map(printable)
    .join('\n');
}
