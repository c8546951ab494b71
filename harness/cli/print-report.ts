// Prints the report of `test`, `gate` or `merge`: each kernel as it ends, and then the verdict.

import { outcomeOf } from '../model/outcome.js';
import type { Report } from '../model/report.js';
import type { Listener } from '../node/listener.js';
import { inWorkspace, markUnfinished, publish, type ReportPaths } from '../node/publish.js';
import { closingLines } from '../report/closing.js';
import { renderAnnotations, withoutCommands } from '../report/github.js';
import { formatKernel, type TerminalStyle } from '../report/terminal.js';
import { say, terminal } from './output.js';

export type ReportFlags = ReportPaths & { json?: boolean };

const onGithub = process.env.GITHUB_ACTIONS === 'true';

/** Prints text that may hold a kernel's own words. */
const print = (text: string) => say(onGithub ? withoutCommands(text) : text);

export function terminalStyle(): TerminalStyle {
  const { stdout, env, argv } = process;
  const forced = env.FORCE_COLOR !== undefined && env.FORCE_COLOR !== '0';
  const onPath = !env.npm_command && /tilecheck(\.cmd)?$/.test(argv[1]);
  return {
    width: stdout.columns || Number(env.COLUMNS) || 120,
    colour: !env.NO_COLOR && (forced || (stdout.isTTY && env.TERM !== 'dumb')),
    onPath,
  };
}

/** Runs the work, and sets the exit code from its report. */
export async function printReport(flags: ReportFlags, work: (listener: Listener) => Report | Promise<Report>) {
  const live: Partial<Listener> = {
    onSeed: (seed) => print(`seed ${seed}`),
    onKernel: (kernel) => print(formatKernel(kernel, terminalStyle())),
  };
  markUnfinished(flags);
  const report = await work({ ...terminal, ...(!flags.json && live) });
  await publish(report, flags, terminal);
  // The runner reads commands from both streams.
  if (onGithub) for (const line of renderAnnotations(report, inWorkspace)) say(line, flags.json ? 'error' : 'log');
  print(flags.json ? JSON.stringify(report, null, 2) : `\n${closingLines(report).join('\n')}`);
  process.exitCode = outcomeOf(report);
}
