// Bundles a host kernel's module with all that it imports, since the server hands a page no files. Nothing is run.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import type { Message, Plugin } from 'esbuild';
import { messageOf, UnavailableError } from '../../../src/errors.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { peersFolder } from '../../node/peers-folder.js';
import { orElse } from '../../or-else.js';

const READS_A_FILE = /new URL\(\s*["'`]([^"'`]+)["'`]\s*,\s*import\.meta\.url/;

const READS_WASM = /new URL\(\s*["']([^"']+\.wasm)["']\s*,\s*import\.meta\.url\s*\)/g;

/** A .wasm that the project's own code finds beside itself, as an export does, travels inside the bundle. */
const inlineWasm: Plugin = {
  name: 'inline-wasm',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.m?js$/, namespace: 'file' }, ({ path }) => {
      if (path.includes('node_modules')) return undefined;
      const text = readFileSync(path, 'utf8');
      const inlined = (name: string) =>
        `new URL('data:application/wasm;base64,${readFileSync(resolve(dirname(path), name), 'base64')}')`;
      const contents = text.replace(READS_WASM, (written, name) => orElse(() => inlined(name), written));
      return contents === text ? undefined : { contents };
    }),
};

const refusal = (why: string) => new UnavailableError(`it cannot be bundled for a browser: ${why}`);

/** The kernel's own project comes first. */
function findEsbuild(file: string): typeof import('esbuild') {
  for (const from of [file, resolve('package.json'), import.meta.url]) {
    const found = orElse(() => createRequire(from)('esbuild'), undefined);
    if (found) return found;
  }
  throw refusal('esbuild is not installed. Run `npm install --save-dev esbuild`.');
}

function describe({ text, location }: Message): string {
  return location ? `${relative('', location.file)}:${location.line}: ${text}` : text;
}

async function bundled(kernel: HostKernel): Promise<HostKernel> {
  const building = findEsbuild(kernel.file).build({
    entryPoints: [kernel.file],
    absWorkingDir: process.cwd(),
    // Nothing is written. The source map's paths start from this file's folder.
    outfile: 'bundle.js',
    write: false,
    bundle: true,
    format: 'esm',
    platform: 'browser',
    sourcemap: 'external',
    nodePaths: [join(peersFolder(), 'node_modules')],
    plugins: [inlineWasm],
    logLevel: 'silent',
  });
  const { outputFiles } = await building.catch((error: { errors?: Message[] }) => {
    throw refusal(error.errors?.[0] ? describe(error.errors[0]) : messageOf(error));
  });
  const [code, map] = ['.js', '.map'].map((end) => outputFiles.find(({ path }) => path.endsWith(end))?.text ?? '');
  const [, asset] = READS_A_FILE.exec(code) ?? [];
  if (asset) throw refusal(`it loads the file ${asset} as it runs, and the server hands out no files.`);
  return { ...kernel, bundle: { code, map } };
}

export function withBundle(entry: KernelEntry): KernelEntry {
  const load: KernelEntry['load'] = async (options) => {
    const kernel = await entry.load(options);
    return kernel.abi === 'host' ? bundled(kernel as HostKernel) : kernel;
  };
  return { ...entry, load };
}
