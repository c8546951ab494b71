// Options and argument parsers that several commands share.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../src/errors.js';
import { parseWholeNumber } from '../files/whole-number.js';
import { MOST_REPEATS } from '../model/case.js';
import type { Shard } from '../model/report.js';
import { REPORT_FORMATS } from '../report/formats.js';

export function wholeNumber(least: number, greatest?: number): (text: string) => number {
  return (text) => {
    try {
      return parseWholeNumber(text, least, greatest);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

export function positiveNumber(text: string): number {
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

/** For an option that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** For an option whose values are separated by commas, and which may be given several times. */
export function listOf<T>(parse: (text: string) => T): (value: string, earlier?: T[]) => T[] {
  return (value, earlier = []) => [...earlier, ...value.split(',').map((text) => parse(text))];
}

export const names = listOf(String);

export const KERNELS_HELP = 'shipped names or globs, manifests, or folders of manifests (default: all shipped)';

/** A command whose arguments select kernels. */
export const kernelCommand = (program: Command, name: string, description: string, help = KERNELS_HELP): Command =>
  program.command(name).description(description).argument('[kernels...]', help).addOption(shared.backend());

function parseShard(text: string): Shard {
  const [index, count] = /^(\d{1,6})\/(\d{1,6})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('It must be I/N with I from 1 to N, as in 2/4.');
}

const MOST_ROWS = 2 ** 20;

const parsed = <T>(flags: string, parse: (text: string, earlier: T) => T, help: string) =>
  new Option(flags, help).argParser(parse);

const TIMEOUT_HELP = 'for one case, before the allowance for its work (default: 2); outside Linux the default is 10';

/** Each call makes a new option, since a command may give it a default or a conflict of its own. */
export const shared = {
  backend: () => new Option('--backend <name>', 'only kernels of this backend').choices(['wasm', 'wgsl']),
  shard: () => parsed('--shard <i/n>', parseShard, 'run the ith of n parts; give all parts one --seed'),
  seed: () => parsed('--seed <n>', wholeNumber(0), 'the seed of all random data (default: a fresh one)'),
  repeat: () => parsed('--repeat <n>', wholeNumber(1, MOST_REPEATS), 'run on this many seeds, counting up'),
  explore: () => parsed('--explore <seconds>', positiveNumber, 'after the suites, search each kernel for this long'),
  order: () => new Option('--order <axes>', 'the columns of a shape list with no header (default: mnk)'),
  rows: () =>
    parsed(
      '--rows <m,m>',
      listOf(wholeNumber(1, MOST_ROWS)),
      "the m of each product with a model's weights (default: 1,128; with --data 1,8)",
    ),
  strict: () => new Option('--strict', 'exit 1 on a warning that --allow does not name'),
  hostCode: () => new Option('--host-code', 'let a folder select host kernels, which run JavaScript with your rights'),
  json: () => new Option('--json', 'print one JSON document'),
  timeout: () => parsed('--timeout <seconds>', positiveNumber, TIMEOUT_HELP),
  jobs: () =>
    parsed('--jobs <n>', wholeNumber(1, 256), 'kernels to check at once (default: one for each core, up to 8)'),
};

export function addReportOptions(command: Command): Command {
  command.addOption(shared.json());
  for (const { flag, title } of REPORT_FORMATS) command.option(`--${flag} <file>`, `write the report as ${title}`);
  return command;
}
