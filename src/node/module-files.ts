// Finds the files that a JavaScript module depends on, by reading it. Nothing is run.
//
// Imports, re-exports and `require` are followed, up to the installed packages. A string that names a shader or other
// data beside the module counts too, since the module may read that file. One file too many only costs a check.

import { realpathSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { init, parse } from 'es-module-lexer';
import { moduleResolve } from 'import-meta-resolve';
import { decodeText } from '../text/decode-text.js';
import { isFile } from './built-from.js';
import { fileReads, readLimited } from './read-file.js';

export interface ModuleFiles {
  /** The module itself comes first. A file that is imported and missing is among them. */
  files: string[];
  /** Those of the files that may import others, whose names only a run would show. */
  opaque: string[];
  /** The packages that it imports, and that are not installed. */
  missingPackages: string[];
}

const MAX_MODULE_BYTES = 2 ** 28;
const SCRIPT = /\.[cm]?[jt]s$/;
const REQUIRE = /\brequire\s*\(\s*(?:(['"`])([^'"`$\n]+)\1\s*\)|(?=[^\s)]))/g;
const FILE_NAME = /(['"`])(\.\.?\/[^'"`\n]{1,200}|[^'"`\s]{1,200}\.(?:wgsl|wasm|json|onnx))\1/g;

/** `@scope/name` or `name`, or nothing if the specifier is a path, an address or an alias. */
export const packageOf = (specifier: string): string | undefined =>
  /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];

/** A specifier is missing where it is computed. */
function requestsIn(text: string): { specifier?: string; isRequired?: boolean }[] {
  const required = [...text.matchAll(REQUIRE)].map((match) => ({ specifier: match[2], isRequired: true }));
  try {
    const imports = parse(text)[0].filter((one) => one.type !== 'import-meta');
    return [...imports.map((one) => (one.type === 'dynamic' && one.glob ? {} : one)), ...required];
  } catch {
    return [{}, ...required];
  }
}

function resolved(specifier: string, from: string, isRequired = false): string | undefined {
  try {
    return isRequired
      ? createRequire(from).resolve(specifier)
      : fileURLToPath(moduleResolve(specifier, pathToFileURL(from), new Set(['node', 'import'])));
  } catch {
    return undefined;
  }
}

export async function moduleFiles(entry: string): Promise<ModuleFiles> {
  await init();
  const files = new Set([resolve(entry)]);
  const [opaque, missingPackages] = [new Set<string>(), new Set<string>()];
  // Node resolves from a file's real path. A package of the same workspace is a link out of node_modules.
  const isInstalled = (file: string) => file.includes(`${sep}node_modules${sep}`);
  for (const named of files) {
    fileReads.publish(named);
    if (!SCRIPT.test(named) || !isFile(named)) continue;
    const file = realpathSync(named);
    const text = decodeText(readLimited(file, MAX_MODULE_BYTES));
    for (const { specifier, isRequired } of requestsIn(text)) {
      if (specifier === undefined) opaque.add(named);
      if (specifier === undefined || isBuiltin(specifier)) continue;
      const [found, name] = [resolved(specifier, file, isRequired), packageOf(specifier)];
      if (found && !(isInstalled(found) && name)) files.add(found);
      else if (!found && name) missingPackages.add(name);
      else if (!found && !isRequired && specifier.startsWith('.')) files.add(resolve(dirname(file), specifier));
    }
    for (const [, , name] of text.matchAll(FILE_NAME)) {
      const path = resolve(dirname(file), name);
      if (isFile(path) && !isInstalled(path)) files.add(realpathSync(path));
    }
  }
  return { files: [...files], opaque: [...opaque], missingPackages: [...missingPackages] };
}
