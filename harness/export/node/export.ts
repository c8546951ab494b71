// `tilecheck export`: finds the kernel, and writes it into a folder as files that need nothing of tilecheck.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import { lowerProgram } from '../../../src/fused/run-ops.js';
import type { Defines, KernelInfo } from '../../../src/kernel/info.js';
import { packagePath } from '../../../src/node/paths.js';
import { Descriptor } from '../../../src/tensor/descriptor.js';
import { Tensor } from '../../../src/tensor/device-tensor.js';
import { blockLengthOf } from '../../../src/tensor/element-type.js';
import type { FusedWgslKernel } from '../../../src/wgsl/kernel.js';
import { withPlaceInMessage } from '../../draft/node/new-kernel.js';
import { applyDefines } from '../../node/defines.js';
import type { Listener } from '../../node/listener.js';
import { checkOutputFolder } from '../../node/output-files.js';
import { selectKernels } from '../../node/select-kernels.js';
import { packageVersion } from '../../node/version.js';
import { orElse } from '../../or-else.js';
import { testCommand } from '../../report/replay.js';
import { exportedFiles, type Files } from '../files.js';
import { writeExport } from './write-export.js';

export interface ExportOptions {
  dir: string;
  epilogue?: string[];
  output?: string;
  name?: string;
  define?: Defines;
}

export interface ExportReport {
  schema: 1;
  ok: true;
  kernel: string;
  /** WebGPU feature names, or `relaxed-simd`. */
  features: readonly string[];
  module: string;
  manifest: string;
  files: string[];
}

type Warn = Listener['warn'];

const FILE_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u;

function nameFor(kernel: KernelInfo, name?: string): string {
  if (name === undefined) return kernel.name.replace(/^[.-]|[^\p{L}\p{N}_.-]/gu, '_').slice(0, 100);
  if (FILE_NAME.test(name)) return name;
  throw new UsageError(`--name takes up to 100 letters, digits, _, . and -, and not "${name}".`);
}

/** A manifest's WGSL meets a compiler only when it runs, and a loop that does not compile should not ship. */
async function checkCompiles(kernel: KernelInfo, warn: Warn): Promise<void> {
  const { openWgslBackend } = await import('../../../src/node/dawn.js');
  const backend = await openWgslBackend({ features: kernel.features }).catch((error) => {
    if (!(error instanceof UnavailableError)) throw error;
    warn(`${kernel.name} is exported without having been compiled. ${error.message}`);
  });
  if (!backend) return;
  try {
    const size = blockLengthOf(kernel.types.b);
    const [a, b, c] = (['a', 'b', 'c'] as const).map((operand) =>
      Tensor.allocate(backend, Descriptor.columnMajor(kernel.types[operand], [size, size])),
    );
    const ops = [{ op: 'matmul', a, b } as const, { op: 'store', c } as const];
    await (await lowerProgram(backend, { m: size, n: size, ops }, { kernel })).prepare();
  } finally {
    backend.dispose();
  }
}

async function fusedKernel(argument: string, defines: Defines | undefined, warn: Warn): Promise<KernelInfo> {
  const entries = await applyDefines(await selectKernels([argument], undefined, warn), defines);
  const [{ info, load }] = entries;
  if (entries.length > 1)
    throw new UsageError(`${argument} selects ${entries.length} kernels, and export takes one, such as ${info.name}.`);
  if (info.abi !== 'fused') {
    const why = 'which already runs without tilecheck. Only shipped and fused kernels are exported';
    throw new UsageError(`${info.name} is a ${info.abi} kernel, ${why}.`);
  }
  const kernel = await load();
  if (kernel.backend === 'wgsl' && (kernel as FusedWgslKernel).design.roomy)
    throw new UsageError(`${info.name} is roomy, and an exported module keeps within WebGPU's default limits.`);
  if (kernel.backend === 'wgsl' && kernel.origin) await checkCompiles(kernel, warn);
  return kernel;
}

function isInModulePackage(folder: string): boolean {
  const path = join(folder, 'package.json');
  if (existsSync(path)) return orElse(() => JSON.parse(readFileSync(path, 'utf8')).type === 'module', false);
  return dirname(folder) !== folder && isInModulePackage(dirname(folder));
}

/** Node needs a package.json to take a .js file as an ES module. One is added where it can affect no other code. */
function packageFor(folder: string, files: Files): Files {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const isAlone = entries.every(
    (entry) => entry.name in files || (entry.isFile() && !/^package\.json$|\.[jt]sx?$/.test(entry.name)),
  );
  return isAlone ? { 'package.json': '{ "type": "module" }\n' } : {};
}

export async function runExport(argument: string, options: ExportOptions, warn: Warn): Promise<ExportReport> {
  const { dir, epilogue, output } = options;
  checkOutputFolder('--dir', dir);
  const kernel = await fusedKernel(argument, options.define, warn).catch((error) => {
    throw withPlaceInMessage(error);
  });
  const name = nameFor(kernel, options.name);
  const code = readFileSync(packagePath(`dist/export/${kernel.backend}.js`), 'utf8');
  const files = await exportedFiles(kernel, { name, epilogue, output }, { code, version: packageVersion() });
  const extras = packageFor(dir, files);
  writeExport(dir, files, `${name}.js`, extras);
  const [module, manifest] = ['js', 'kernel.json'].map((ending) => join(dir, `${name}.${ending}`));
  if (!isInModulePackage(resolve(dir)))
    warn(`${module} is an ES module, and its package.json lacks "type": "module". For Node, use a folder of its own.`);
  const paths = Object.keys({ ...files, ...extras }).map((file) => join(dir, file));
  return { schema: 1, ok: true, kernel: kernel.name, features: kernel.features, module, manifest, files: paths };
}

export function formatExport({ files, features, manifest }: ExportReport): string {
  const needs = features.includes('relaxed-simd')
    ? 'It needs an engine with relaxed SIMD, and says so where there is none.'
    : `Its device needs these features, which the module exports as \`features\`: ${features.join(', ')}.`;
  const check = `Check it as it stands: ${testCommand(manifest)}`;
  return ['Wrote', ...files.map((file) => `  ${file}`), ...(features.length > 0 ? [needs] : []), check].join('\n');
}
