// Builds a fused wasm kernel: a k loop, generated or hand-written, joined to the driver and the ops.

import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { KernelError, UsageError } from '../errors.js';
import type { KernelInfo } from '../kernel/info.js';
import { readWasm, relaxedInstructionsOf } from '../wasm/binary/module.js';
import { kLoopSource } from '../wasm/generate/k-loop.js';
import { generatedSources } from '../wasm/generate/sources.js';
import { checkDesign, type Design, defaultBlocks, type FusedWasmKernel, handwrittenDesign } from '../wasm/kernel.js';
import type { KernelModule } from '../wasm/modules.js';
import { designOf, parseName } from '../wasm/names.js';
import { linkPackers } from '../wasm/packers.js';
import { type CompiledSource, compileAssemblyScript } from './assemblyscript.js';
import { packagePath } from './paths.js';
import { correctRelaxedDot } from './wasm-flags.js';

const ASSEMBLY = packagePath('assembly');

/** tilecheck's own files are handed to the compiler as if installed here, so a k loop can import "tilecheck". */
const PACKAGE = 'node_modules/tilecheck';
const ENTRY = 'tilecheck-entry.ts';

function compileWithLoop(design: Design, loopPath: string, loopSource: string): Promise<CompiledSource> {
  const loopFile = basename(loopPath);
  const sources: Record<string, string> = {
    [loopFile]: loopSource,
    [ENTRY]: 'export * from "tilecheck/fused/entry";',
    [`${PACKAGE}/index.ts`]: 'export { finish } from "./fused/finish";',
  };
  for (const file of readdirSync(join(ASSEMBLY, 'fused'))) {
    sources[`${PACKAGE}/fused/${file}`] = readFileSync(join(ASSEMBLY, 'fused', file), 'utf8');
  }
  const generated = generatedSources(design, `../../../${basename(loopFile, '.ts')}`);
  for (const [file, text] of Object.entries(generated)) sources[`${PACKAGE}/fused/${file}`] = text;
  return compileAssemblyScript(join(dirname(loopPath), ENTRY), { target: 'backend', sources });
}

/** The module that a name describes, not yet linked for any types. */
export async function compileNamedModule(name: string): Promise<KernelModule> {
  const recipe = parseName(name);
  const design = designOf(recipe);
  if (recipe.form !== 'handwritten') {
    const { module, sourceMap } = await compileWithLoop(design, join(ASSEMBLY, 'k-loop.ts'), kLoopSource(design));
    return { module, sourceMap };
  }
  const path = join(ASSEMBLY, 'kernels', `${name}.ts`);
  if (!readdirSync(dirname(path)).includes(basename(path))) throw new UsageError(`no wasm kernel is named '${name}'`);
  const loopSource = readFileSync(path, 'utf8');
  const { module, sourceMap } = await compileWithLoop(design, path, loopSource);
  return { module, sourceMap, loopSource };
}

/** An error inside tilecheck's own files can only come from how the user's file declares its loop. */
function blameSignature(error: unknown, file: string): unknown {
  if (!(error instanceof KernelError) || !error.message.startsWith('~lib/tilecheck/fused/tile.ts')) return error;
  const signature = 'export function kLoop(k: i32, a: usize, b: usize, ops: usize): void';
  return new KernelError('compile', `${file}: a fused kernel's source must have \`${signature}\``, [{ file }]);
}

/** A user's kernel, from what its manifest says and the path and text of its k loop. */
export async function compileFusedWasm(info: KernelInfo, path: string, loopSource: string): Promise<FusedWasmKernel> {
  const file = resolve(path);
  if (!file.endsWith('.ts'))
    throw new UsageError(`${file}: a fused wasm kernel's k loop is AssemblyScript, in a .ts file`);
  const design = handwrittenDesign(info);
  checkDesign(design);
  const { module, sourceMap, files } = await compileWithLoop(design, file, loopSource).catch((error) => {
    throw blameSignature(error, file);
  });
  const relaxed = relaxedInstructionsOf(readWasm(module, file));
  if (relaxed.has('i32x4.relaxed_dot_i8x16_i7x16_add_s')) correctRelaxedDot();
  return {
    ...info,
    ...design,
    abi: 'fused',
    backend: 'wasm',
    features: relaxed.size > 0 ? ['relaxed-simd'] : [],
    origin: info.origin && { ...info.origin, files: [...new Set([...info.origin.files, file, ...files])] },
    blocks: defaultBlocks(design),
    module: linkPackers(module, design),
    loopSource,
    sourceMap,
  };
}
