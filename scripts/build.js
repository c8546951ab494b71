// Builds dist/: the TypeScript, then each text asset and each compiled wasm module as a JavaScript module, so that a
// browser needs no file system and no compiler to load one.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const COMPILED = 'dist/src/wasm/compiled';

const INPUTS = ['src', 'harness', 'assembly', 'scripts', 'tsconfig.json', 'asconfig.json', 'package-lock.json'];

/** Holds the state of the inputs as the last good build began, and of dist/ as it ended. */
const STAMP = join('dist', '.built');

/** A digest of the size and time of each file at or under the paths. */
function stateOf(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(path).sort()) add(join(path, name));
    else if (stats && path !== STAMP) hash.update(`${path} ${stats.size} ${stats.mtimeMs}\n`);
  };
  paths.forEach(add);
  return hash.digest('hex');
}

function writeModule(path, value) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `export default ${value};\n`);
}

function compileTypeScript() {
  const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
  return spawnSync(process.execPath, [tsc], { stdio: 'inherit' }).status === 0;
}

function embedTextAssets(folder) {
  for (const file of readdirSync(folder, { recursive: true })) {
    if (!/\.(wgsl|csv|css|kernel\.json)$/.test(file)) continue;
    writeModule(join('dist', folder, `${file}.js`), JSON.stringify(readFileSync(join(folder, file), 'utf8')));
  }
}

function embedFormats(folder) {
  const files = readdirSync(folder).filter((file) => file.endsWith('.format.jsonc'));
  const texts = files.sort().map((file) => [basename(file, '.format.jsonc'), readFileSync(join(folder, file), 'utf8')]);
  writeModule(join('dist', folder, 'formats.index.js'), JSON.stringify(Object.fromEntries(texts)));
}

function embedWasm(name, bytes) {
  const base64 = Buffer.from(bytes).toString('base64');
  writeModule(join(COMPILED, `${name}.wasm.js`), `Uint8Array.from(atob('${base64}'), (char) => char.charCodeAt(0))`);
}

/** assembly/modules/NAME.ts becomes src/wasm/compiled/NAME.wasm.js. */
async function compileFixedModules() {
  const { compileAssemblyScript } = await import('../dist/src/node/assemblyscript.js');
  const compile = async (file) => {
    const { module } = await compileAssemblyScript(join('assembly/modules', file), { target: 'backend' });
    embedWasm(basename(file, '.ts'), module);
  };
  await Promise.all(existsSync('assembly/modules') ? readdirSync('assembly/modules').map(compile) : []);
}

/** Each module of the shipped wasm kernels, and an index that loads them on demand. */
async function compileShippedKernels() {
  const { compileNamedModule } = await import('../dist/src/node/compile-fused.js');
  const { moduleNameOf } = await import('../dist/src/wasm/names.js');
  const { SHIPPED_NAMES } = await import('../dist/src/wasm/shipped.js');
  const compile = async (name) => {
    const { module, loopSource } = await compileNamedModule(name);
    embedWasm(name, module);
    const rest = loopSource ? `, loopSource: ${JSON.stringify(loopSource)}` : '';
    return `  ${name}: async () => ({ module: (await import('./${name}.wasm.js')).default${rest} }),\n`;
  };
  const entries = await Promise.all([...new Set(SHIPPED_NAMES.map(moduleNameOf))].map(compile));
  writeModule(join(COMPILED, 'kernels.index.js'), `{\n${entries.join('')}}`);
}

/** The page of `tilecheck serve` and its workers. They come last, since they hold the compiled kernels. */
async function bundlePage() {
  const { build } = await import('esbuild');
  const outdir = 'dist/page';
  rmSync(outdir, { recursive: true, force: true });
  const entryPoints = ['dist/harness/browser/page.js', 'dist/harness/browser/worker.js', 'dist/src/wasm/web-worker.js'];
  await build({
    entryPoints,
    outdir,
    entryNames: '[name]',
    bundle: true,
    splitting: true,
    format: 'esm',
    minify: true,
    logLevel: 'error',
  });
}

/** The code that `tilecheck export` puts in a module. It is bundled now, so that exporting needs no bundler. */
async function bundleExportRuntimes() {
  const { build } = await import('esbuild');
  // No module of the library acts on being imported, so one that gives nothing to the bundle can be left out whole.
  const withoutSideEffects = {
    name: 'without-side-effects',
    setup: ({ onResolve }) =>
      onResolve({ filter: /^\.\.?\// }, ({ path, resolveDir }) => ({
        path: join(resolveDir, path),
        sideEffects: false,
      })),
  };
  // Of block formats an export needs only the sizes, and of steps the names. JSON keeps those, and drops their code.
  const dataOnly = {
    name: 'data-only',
    setup: ({ onLoad }) =>
      onLoad({ filter: /(block-formats[\\/]\w+|wasm[\\/]steps)\.js$/ }, async ({ path }) => {
        const values = Object.entries(await import(pathToFileURL(path))).filter(
          ([, value]) => typeof value !== 'function',
        );
        return { contents: values.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`).join('') };
      }),
  };
  // Assigning the one export saves the helpers that esbuild would wrap it in.
  const bundle = (backend) =>
    build({
      stdin: {
        contents: `import { exportsOf } from './${backend}.js'; runtime = { exportsOf };`,
        resolveDir: resolve('dist/harness/export/runtime'),
      },
      banner: { js: 'let runtime;' },
      outfile: `dist/export/${backend}.js`,
      bundle: true,
      format: 'iife',
      minify: true,
      lineLimit: 400,
      plugins: [withoutSideEffects, dataOnly],
      logLevel: 'error',
    });
  await Promise.all(['wasm', 'wgsl'].map(bundle));
}

const inputs = stateOf(INPUTS);
if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === inputs + stateOf(['dist'])) process.exit(0);
if (!compileTypeScript()) process.exitCode = 1;
else chmodSync('dist/harness/cli/main.js', 0o755);
embedTextAssets('src');
embedTextAssets('harness');
embedFormats('src/manifest/formats');
try {
  await Promise.all([compileFixedModules(), compileShippedKernels()]);
  await Promise.all([bundlePage(), bundleExportRuntimes()]);
} catch (error) {
  console.error(error.name === 'KernelError' ? error.message : error);
  process.exitCode = 1;
}
if (!process.exitCode) writeFileSync(STAMP, inputs + stateOf(['dist']));
