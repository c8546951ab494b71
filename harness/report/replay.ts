// The command that runs a failing case again.

import type { Defines, KernelInfo } from '../../src/kernel/info.js';
import { parseCaseId } from '../model/case.js';
import { spellOut } from './printable.js';

/** Inside double quotes, a POSIX shell or PowerShell gives these a meaning. PowerShell takes curly quotes for straight. */
const SPECIAL_IN_DOUBLE_QUOTES = /["“”„$`!\p{Cc}]|\\(\\|$)/u;

/**
 * One argument, ready to paste. Double quotes are the only ones that POSIX shells, PowerShell and cmd.exe share, so a
 * command from one system's report runs on another. Only a word that they cannot hold is quoted for one system.
 */
export function shellWordOn(platform: string | undefined, word: string): string {
  if (/^[\w./:+-][\w./:@+-]*$|^\w+=\w+$/.test(word)) return word;
  if (!SPECIAL_IN_DOUBLE_QUOTES.test(word)) return `"${word}"`;
  if (platform === 'win32') {
    // No quoting of these suits both of Windows' shells, and this is PowerShell's.
    if (/["“”„$`]/.test(word)) return `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
    return `"${word.replace(/\\+$/, '$&$&')}"`;
  }
  if (!/\p{Cc}/u.test(word)) return `'${word.replaceAll("'", `'\\''`)}'`;
  return `$'${word.replace(/[\\']/g, '\\$&').replace(/\p{Cc}/gu, spellOut)}'`;
}

export const shellWord = (word: string): string => shellWordOn(globalThis.process?.platform, word);

/** A report keeps the bare command, and this makes one that can be pasted. Only `onPath` is it found without npx. */
export const pasteable = (command: string, onPath = false): string =>
  command.startsWith('tilecheck ') && !onPath ? `npx ${command}` : command;

/** So that a path which starts with a dash is not read as an option. */
export const asArgument = (path: string): string => path.replace(/^-/, './-');

/** What to paste next, for a manifest that a command has just written. */
export const testCommand = (manifest: string): string => pasteable(`tilecheck test ${shellWord(asArgument(manifest))}`);

type RunFlags = { timeout?: number; inBrowser?: boolean; data?: { file: string; weight?: { name: string } } };

export const defineFlags = (defines: Defines = {}): string[] =>
  Object.entries(defines).flatMap(([name, value]) => ['--define', `${name}=${value}`]);

export function replayCommand(kernel: KernelInfo, seed: number, id: string, options: RunFlags): string {
  const target = asArgument(kernel.origin?.manifest ?? kernel.name);
  const words = ['tilecheck', 'test', target, ...defineFlags(kernel.origin?.defines), '--seed', String(seed)];
  if (options.data) words.push('--data', options.data.file);
  else if (id) words.push('--case', id);
  const weight = options.data?.weight;
  if (weight) words.push('--tensor', weight.name, ...(id ? ['--rows', String(parseCaseId(id).m)] : []));
  if (options.timeout !== undefined) words.push('--timeout', String(options.timeout));
  if (options.inBrowser) words.push('--browser');
  return words.map(shellWord).join(' ');
}

/** For a kernel that only a program can name: the options that run the case again. */
export const replayOptions = (_: KernelInfo, seed: number, id: string): string =>
  `with the options { seed: ${seed}, cases: ['${id}'] }`;
