// What `--define` and `tune` may change in a manifest.

import { UsageError } from '../errors.js';
import type { Defines } from '../kernel/info.js';
import { checkNumeric } from '../manifest/defines.js';
import { leavesOf } from '../manifest/direct/names.js';
import { writtenPasses } from '../manifest/direct/passes.js';
import { namesIn, type Value } from '../manifest/expression.js';
import { extensionOf } from '../manifest/read.js';
import type { DirectManifest } from '../manifest/schema.js';
import { openManifest } from './load-kernel.js';

export interface ManifestSettings {
  defines: Defines;
  tune?: Readonly<Record<string, readonly Value[]>>;
  /** Throws a UsageError that says why one of the defines cannot take this value. */
  check(name: string, value: Value): void;
}

/** The names on which the arguments depend, directly or through defines. */
function passedNames(calls: readonly DirectManifest[], defines: Defines): Set<string> {
  const names = new Set(calls.flatMap(({ args = [] }) => leavesOf(args)).flatMap(({ value }) => namesIn(value)));
  for (const name of names)
    if (Object.hasOwn(defines, name)) for (const inner of namesIn(defines[name])) names.add(inner);
  return names;
}

export function readSettings(path: string): ManifestSettings {
  const { document, manifest } = openManifest(path);
  const { defines = {}, tune } = manifest;
  const direct = manifest.abi === 'fused' ? undefined : manifest;
  const calls = direct ? writtenPasses(document, direct).map((pass) => pass.manifest) : [];
  const isPrebuilt = direct && calls.every(({ source }) => extensionOf(source) === '.wasm');
  const numbers = [...Object.keys({ ...defines, ...direct?.vary }), ...(direct ? ['m', 'n', 'k', 'batch'] : [])];
  const check = (name: string, value: Value) => {
    if (isPrebuilt && !passedNames(calls, defines).has(name)) {
      const fix = 'Build it again with that value, or pass the value in "args"';
      throw new UsageError(`${manifest.source} is already compiled, so ${name} cannot change its code. ${fix}.`);
    }
    if (typeof defines[name] === 'number') checkNumeric(value, numbers);
  };
  return { defines, tune, check };
}
