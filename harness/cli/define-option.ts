// `--define NAME=VALUE`, which `test`, `bench` and `gate` share.

import { InvalidArgumentError, Option } from 'commander';
import type { Defines } from '../../src/kernel/info.js';

function addDefine(text: string, earlier: Defines = {}): Defines {
  const [, name, written = ''] = /^([A-Za-z_]\w*)=(\P{Cc}*)$/u.exec(text) ?? [];
  const value = written.trim();
  if (!name || !value) throw new InvalidArgumentError('It must be NAME=VALUE, as in TILE=16.');
  // Any other spelling stays text: to a shader, 1.0 is not 1.
  const isNumber = Number.isFinite(Number(value)) && String(Number(value)) === value;
  return { ...earlier, [name]: isNumber ? Number(value) : value };
}

export const defineOption = (): Option =>
  new Option('--define <name=value>', "in place of a manifest's define (may be repeated)").argParser(addDefine);
