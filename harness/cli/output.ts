// What a person sees while checks run: each kernel as it ends, under a progress line on a terminal.

import type { RunChecksOptions } from '../check/run.js';
import type { KernelReport } from '../model/report.js';
import { printable } from '../report/printable.js';
import type { TerminalStyle } from '../report/terminal.js';

const REDRAW_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

export function terminalStyle(): TerminalStyle {
  const { stdout, env, argv } = process;
  const forced = env.FORCE_COLOR !== undefined && env.FORCE_COLOR !== '0';
  const onPath = !env.npm_command && /tilecheck(\.cmd)?$/.test(argv[1]);
  return {
    width: stdout.columns || Number(env.COLUMNS) || 120,
    colour: !env.NO_COLOR && (forced || (stdout.isTTY && env.TERM !== 'dumb')),
    launcher: onPath ? '' : 'npx ',
  };
}

/** A line on standard error that rewrites itself. It shows only on a terminal. */
export function progressLine(): { draw(line: string): void; clear(): void } {
  const { stderr } = process;
  const interactive = stderr.isTTY && process.env.TERM !== 'dumb';
  let drawnAt = 0;
  return {
    draw(line) {
      if (!interactive || performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      stderr.write(CLEAR_LINE + printable(line).slice(0, (stderr.columns || 80) - 1));
    },
    clear() {
      if (interactive) stderr.write(CLEAR_LINE);
    },
  };
}

/** `show` is called as each kernel ends, with the progress line out of the way. */
export function liveOutput(
  kernelCount: number,
  show: (report: KernelReport) => void,
): Required<Pick<RunChecksOptions, 'onProgress' | 'onKernel'>> {
  const progress = progressLine();
  let finished = 0;
  return {
    onProgress({ name }, done, total, failed) {
      progress.draw(
        `[${finished}/${kernelCount}] ${name}  ${done}/${total} cases${failed ? `, ${failed} failed` : ''}`,
      );
    },
    onKernel(report) {
      finished++;
      progress.clear();
      show(report);
    },
  };
}
