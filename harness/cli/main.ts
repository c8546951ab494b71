#!/usr/bin/env node

// The command line. Each file in commands/ defines one command, and loads its work only when it runs.

import { readdirSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { KernelError, messageOf, UnavailableError, UsageError } from '../../src/errors.js';
import { causeOf } from '../../src/node/read-file.js';
import { packageVersion } from '../node/version.js';
import { printableLines } from '../report/printable.js';
import { clearProgress, sayJson } from './output.js';

/** The order of `--help`. */
const FIRST_COMMANDS = ['test.js', 'bench.js', 'gate.js', 'new.js'];
/** sysexits' EX_SOFTWARE: a fault of tilecheck's own says nothing of any kernel. */
const INTERNAL_ERROR = 70;

function exitCodeFor(error: unknown): number {
  const fromSystem = error instanceof Error && 'syscall' in error;
  if (error instanceof UsageError || fromSystem) return 2;
  if (error instanceof UnavailableError) return 3;
  return error instanceof KernelError ? 1 : INTERNAL_ERROR;
}

/** Commander may refuse a command line before it has read `--json`, so the arguments are asked directly. */
const wantsJson = () => process.argv.slice(0, (process.argv.indexOf('--') + 1 || Infinity) - 1).includes('--json');

/** Gives the exit code. Commander has already printed its own errors. */
function reportError(error: unknown): number {
  clearProgress();
  const fromCommander = error instanceof CommanderError;
  if (fromCommander && error.exitCode === 0) return 0;
  const code = fromCommander ? 2 : exitCodeFor(error);
  const text = code === INTERNAL_ERROR && error instanceof Error ? `internal error: ${error.stack}` : messageOf(error);
  if (!fromCommander) console.error(`tilecheck: ${printableLines(text)}`);
  const places = error instanceof UsageError || error instanceof KernelError ? error.places : undefined;
  const document = { schema: 1, ok: false, error: { message: messageOf(error).replace(/^error: /, ''), places } };
  if (wantsJson()) sayJson(document);
  return code;
}

// Node would exit 1, which says that a kernel failed.
process.on('uncaughtException', (error) => process.exit(reportError(error)));

// With the reader gone, as after `| head`, the run still ends with its verdict. A lost remark changes no verdict either.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  console.error(`tilecheck: Cannot write to standard output: ${causeOf(error)}.`);
  process.exit(2);
});

const program = new Command('tilecheck')
  .description('Test, time and gate matmul micro-kernels in SIMD WebAssembly and WGSL.')
  .version(packageVersion())
  .exitOverride();

const folder = new URL('./commands/', import.meta.url);
const files = new Set([...FIRST_COMMANDS, ...readdirSync(folder).filter((file) => file.endsWith('.js'))]);
for (const command of await Promise.all([...files].map((file) => import(new URL(file, folder).href))))
  command.define(program);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportError(error);
}
