// Reads a kernel from its manifest and its source.

import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { BuildOptions, Defines, KernelInfo } from '../kernel/info.js';
import { overridden } from '../manifest/defines.js';
import { describeDirect, withCall, withoutTextPlaceholders } from '../manifest/direct/describe.js';
import { probeCalls, scopeOf } from '../manifest/direct/geometry.js';
import type { DirectSpec, DirectWasmKernel, WasmBuild } from '../manifest/direct/kernel.js';
import { dependenciesOf } from '../manifest/direct/names.js';
import { joinPasses, type WrittenPass, writtenPasses } from '../manifest/direct/passes.js';
import { fillTemplate } from '../manifest/direct/values.js';
import { directWasmKernel } from '../manifest/direct/wasm-kernel.js';
import { directWgslKernel } from '../manifest/direct/wgsl-kernel.js';
import { located, type ManifestDocument, parseDocument } from '../manifest/document.js';
import { Scope } from '../manifest/expression.js';
import { describeHost, type HostKernel } from '../manifest/host.js';
import type { Kernel } from '../manifest/kernel.js';
import { backendOf, extensionOf, infoOf } from '../manifest/read.js';
import type { DirectManifest, FusedManifest } from '../manifest/schema.js';
import { validateManifest } from '../manifest/validate.js';
import { decodeText } from '../text/decode-text.js';
import { extractString } from '../text/extract.js';
import { MAX_TEXT_LENGTH, type MappedText, plainText } from '../text/mapped-text.js';
import { placeholdersIn } from '../text/placeholders.js';
import { gatherIncludes, includedFiles, preprocess } from '../text/preprocess.js';
import { checkDesign, checkTypes, handwrittenDesign } from '../wasm/kernel.js';
import { fusedWgslKernel } from '../wgsl/kernel.js';
import { isFile, newerThan, sourcesNamedBy } from './built-from.js';
import { compileFusedWasm } from './compile-fused.js';
import { confinedReader } from './confined-reader.js';
import { fileReads, readLimited } from './read-file.js';
import { type BuiltSource, compileWasmText, readWasmFile } from './wasm-source.js';

const MAX_MANIFEST_BYTES = 1 << 20;

function withFiles<Info extends KernelInfo>(info: Info, manifest: string, files: readonly string[]): Info {
  const paths = [...new Set([manifest, ...files].map((file) => resolve(file)))];
  return { ...info, origin: { ...info.origin, manifest, files: paths } };
}

function pathBeside({ file }: ManifestDocument, written: string): string {
  const path = written.replaceAll('\\', '/');
  return isAbsolute(path) ? path : join(dirname(file), path);
}

export function openManifest(path: string, defines?: Defines) {
  const document = overridden(parseDocument(path, decodeText(readLimited(path, MAX_MANIFEST_BYTES))), defines);
  const manifest = validateManifest(document);
  const calls = manifest.abi === 'fused' ? [{ manifest }] : writtenPasses(document, manifest);
  const files = calls.map((call) => pathBeside(document, call.manifest.source));
  const origin = defines && { manifest: path, files, defines };
  const info = withFiles({ ...infoOf(document, manifest, backendOf(document, manifest)), origin }, path, files);
  return { document, manifest, file: files[0], info };
}

type Opened = ReturnType<typeof openManifest>;

/** Reads no source, so `features` is empty and `origin.files` has only the manifest and the sources that it names. */
export function readManifest(path: string, defines?: Defines): KernelInfo {
  const { document, manifest, info } = openManifest(path, defines);
  if (manifest.abi !== 'fused') (manifest.abi === 'host' ? describeHost : describeDirect)(document, manifest, info);
  return info;
}

/** What a direct manifest promises, without reading its source. A fused one has no promises of its own. */
export function readDirectSpec(path: string, defines?: Defines): DirectSpec | undefined {
  const { document, manifest, info } = openManifest(path, defines);
  if (manifest.abi === 'host') return describeHost(document, manifest, info);
  return manifest.abi === 'fused' ? undefined : withCall(document, manifest, describeDirect(document, manifest, info));
}

const readSource = (document: ManifestDocument, file: string): string =>
  located(document, ['source'], () => decodeText(readLimited(file, MAX_TEXT_LENGTH)));

function readTemplate(document: ManifestDocument, manifest: DirectManifest, spec: DirectSpec, file: string) {
  const whole = plainText(file, readSource(document, file));
  const { extract, defines } = manifest;
  const text = extract === undefined ? whole : located(document, ['extract'], () => extractString(whole, extract));
  if (!manifest.preprocess) return { template: withoutTextPlaceholders(text, manifest, spec), files: [file] };
  const includes = gatherIncludes(text, confinedReader(dirname(document.file)));
  const template = withoutTextPlaceholders(preprocess(text, { defines, includes }), manifest, spec);
  return { template, files: [file, ...includedFiles(includes)] };
}

/** A pass's source: a module, or text. */
function readPass({ document, manifest }: WrittenPass, spec: DirectSpec) {
  const file = pathBeside(document, manifest.source);
  if (extensionOf(file) !== '.wasm') return { file, ...readTemplate(document, manifest, spec, file) };
  if (manifest.preprocess) throw document.error(['preprocess'], 'a .wasm file is not text. Remove this.');
  return located(document, ['source'], () => readWasmFile(file));
}

/** For each .wasm, the files from which it was built. */
function provenanceOf(document: ManifestDocument, { builtFrom }: DirectManifest, builds: readonly WasmBuild[]) {
  const modules = builds.filter(({ file }) => extensionOf(file) === '.wasm');
  const stated = [builtFrom ?? []].flat().map((written, index) => {
    const file = pathBeside(document, written);
    if (isFile(file)) return file;
    throw document.error(['builtFrom', index], `${file} is not a file. Paths start from the manifest's folder.`);
  });
  return modules.map((build) => {
    const named = builtFrom && modules.length === 1 ? [] : sourcesNamedBy(build);
    // Of several modules, each answers for all the stated files but those that only the others name.
    const others = builtFrom ? modules.filter((other) => other !== build).flatMap(sourcesNamedBy) : [];
    const isOwn = (file: string) => named.includes(resolve(file)) || !others.includes(resolve(file));
    return { module: build.file, sources: builtFrom ? stated.filter(isOwn) : named };
  });
}

async function loadDirect({ document, info }: Opened, manifest: DirectManifest, options: BuildOptions) {
  const described = describeDirect(document, manifest, info);
  const written = writtenPasses(document, manifest);
  const sources = written.map((pass) => readPass(pass, described));
  if (manifest.builtFrom && sources.every((source) => 'template' in source))
    throw document.error(['builtFrom'], 'only a .wasm is built from other files. Remove this.', 'key');
  const files = sources.flatMap((source) => source.files);
  const templates = sources.flatMap((source) => ('template' in source ? [source.template] : []));
  const spec = withCall(document, manifest, described, templates);
  if (spec.backend === 'wgsl')
    return withFiles(directWgslKernel(document, manifest, spec, templates), document.file, files);
  const builds = new Map<string, BuiltSource>();
  const passes: DirectWasmKernel[] = [];
  for (const [index, source] of sources.entries()) {
    const compile = (template: MappedText) =>
      compileWasmText(fillTemplate(template, scopeOf(spec, probeCalls(spec)[0])), options);
    const built = builds.get(source.file) ?? ('template' in source ? await compile(source.template) : source);
    builds.set(source.file, built);
    const { files: imported, ...build } = built;
    files.push(...imported);
    const pass = directWasmKernel(written[index].document, written[index].manifest, spec, build);
    const varies = 'template' in source && dependenciesOf(spec, placeholdersIn(source.template)).length > 0;
    passes.push(varies ? { ...pass, template: source.template } : pass);
  }
  // A build for timing may come from a commit of which only the kernel's own files are at hand.
  const provenance = options.optimize ? [] : provenanceOf(document, manifest, [...builds.values()]);
  const builtFrom = provenance.flatMap((each) => each.sources);
  for (const file of builtFrom) fileReads.publish(file);
  const stale = provenance
    .map((each) => ({ module: each.module, newer: newerThan(each.module, each.sources) }))
    .filter(({ newer }) => newer.length > 0);
  return withFiles({ ...joinPasses(passes), ...(stale.length > 0 && { stale }) }, document.file, [
    ...files,
    ...builtFrom,
  ]);
}

/** It reads the module and what that imports, and runs none of it. */
async function loadHost({ document, file, info }: Opened, manifest: DirectManifest): Promise<HostKernel> {
  const [spec, text] = [describeHost(document, manifest, info), readSource(document, file)];
  const { files, ...imports } = await (await import('./module-files.js')).moduleFiles(file);
  const module = { file: resolve(file), text, entry: manifest.entry ?? 'default', ...imports };
  return withFiles<HostKernel>({ ...spec, abi: 'host', backend: 'wgsl', ...module }, document.file, files);
}

function readLoop(document: ManifestDocument, { defines }: FusedManifest, file: string): string {
  const text = readSource(document, file);
  return defines ? fillTemplate(plainText(file, text), new Scope({}, defines)).text : text;
}

async function loadFused({ document, file, info }: Opened, manifest: FusedManifest): Promise<Kernel> {
  if (info.backend === 'wasm') {
    located(document, ['types'], () => checkTypes(info.types));
    located(document, ['tile'], () => checkDesign(handwrittenDesign(info)));
    return compileFusedWasm(info, file, readLoop(document, manifest, file));
  }
  const workgroup = manifest.workgroup as [number, number] | undefined;
  return fusedWgslKernel({ info, file, text: readLoop(document, manifest, file), workgroup });
}

/** Rejects with a UsageError if the manifest is wrong, and with a KernelError if the source does not compile. */
export async function loadKernel(path: string, options: BuildOptions = {}): Promise<Kernel> {
  const opened = openManifest(path, options.defines);
  const { manifest } = opened;
  if (manifest.abi === 'host') return loadHost(opened, manifest);
  return manifest.abi === 'fused' ? loadFused(opened, manifest) : loadDirect(opened, manifest, options);
}
