// Joins a manifest to its WGSL source, and refuses a pair that cannot be called.

import { quoted, suggest } from '../../suggest.js';
import type { MappedText } from '../../text/mapped-text.js';
import { parse } from '../../wgsl/language/parse.js';
import { type Reflection, reflectModule } from '../../wgsl/language/reflect.js';
import { DEFAULT_LIMITS } from '../../wgsl/limits.js';
import { located, type ManifestDocument } from '../document.js';
import type { Scope } from '../expression.js';
import type { DirectManifest } from '../schema.js';
import { chooseEntry, constantsOf } from './describe.js';
import { probeCalls, scopeOf } from './geometry.js';
import type { DirectSpec, DirectWgslKernel } from './kernel.js';
import { joinPasses, MERGED_KEYS, type WrittenPass, writtenPasses } from './passes.js';
import { fillTemplate, wholeValue } from './values.js';
import { bindResource } from './wgsl-binding.js';
import { constantOf, findOverride, locatingIn, shaderCache } from './wgsl-call.js';

/** What one pass's source declares, for the smallest case. */
function declarationsOf(template: MappedText, scope: Scope) {
  const source = fillTemplate(template, scope);
  const module = locatingIn(source, () => reflectModule(source.text));
  const variables = [...parse(source.text).declarations.values()]
    .filter((declaration) => declaration.kind === 'variable' && declaration.attributes.has('binding'))
    .map(({ name }) => name);
  const written = source.files.map(({ text }) => text).join('\n');
  const has = {
    // One that #if has taken out is no misspelling.
    bindings: (name: string) =>
      variables.includes(name) || (/^\w+$/.test(name) && new RegExp(`\\b${name}\\s*:`).test(written)),
    constants: (key: string) => findOverride(module, key) !== undefined,
  };
  return { template, module, variables, has };
}

type Declarations = ReturnType<typeof declarationsOf>;

/** A name that the entry point does not use may stay, since one manifest may serve a file's several kernels. */
function checkKeys(document: ManifestDocument, kernel: DirectWgslKernel, { variables, has }: Declarations): void {
  for (const name of Object.keys(kernel.bindings)) {
    if (has.bindings(name)) continue;
    const message = `the shader declares no such resource. ${suggest(name, variables)}`;
    throw document.error(['bindings', name], message, 'key');
  }
  for (const name of Object.keys(kernel.contract.limits)) {
    if (Object.hasOwn(DEFAULT_LIMITS, name)) continue;
    const message = `this is no WebGPU limit on a compute shader. ${suggest(name, Object.keys(DEFAULT_LIMITS))}`;
    throw document.error(['contract', 'limits', name], message, 'key');
  }
}

function checkBindings(document: ManifestDocument, kernel: DirectWgslKernel, reflection: Reflection, scope: Scope) {
  const { resources, missingOverrides, entry } = reflection;
  if (missingOverrides.length > 0) {
    throw document.error(['constants'], `the override ${quoted(missingOverrides)} has no default. Give it a value.`);
  }
  const outputs = resources.filter((resource) => {
    const { name } = resource;
    if (!Object.hasOwn(kernel.bindings, name)) {
      throw document.error(['bindings'], `${entry} uses "${name}", which is not bound. Give it an operand or a list.`);
    }
    const bind = () => bindResource(kernel, scope, resource, kernel.bindings[name]);
    const { buffer } = located(document, ['bindings', name], bind);
    return buffer === 'c' && resource.access === 'read_write';
  });
  const [first, second] = outputs.map(({ name }) => name);
  if (second) throw document.error(['bindings', second], `"${first}" is c already, and only one can be written.`);
}

function passOf({ document, manifest }: WrittenPass, spec: DirectSpec, declared: Declarations, scopes: Scope[]) {
  const { template, module } = declared;
  const kernel: DirectWgslKernel = {
    ...spec,
    abi: 'direct',
    backend: 'wgsl',
    features: module.features,
    entry: chooseEntry(document, manifest, module.entryPoints, '@compute entry point'),
    template,
    bindings: manifest.bindings ?? {},
    dispatch: manifest.dispatch ?? [],
    constants: constantsOf(manifest),
  };
  checkKeys(document, kernel, declared);
  const shaderOf = shaderCache(kernel);
  for (const scope of scopes) {
    for (const key of Object.keys(kernel.constants)) {
      const override = findOverride(module, key);
      const known = module.overrides.map(({ name }) => name);
      if (!override)
        throw document.error(['constants', key], `there is no such override. ${suggest(key, known)}`, 'key');
      located(document, ['constants', key], () => constantOf(kernel, scope, key, override.type));
    }
    for (const [index, value] of kernel.dispatch.entries()) {
      located(document, ['dispatch', index], () => wholeValue(scope, value, 0, Number.MAX_SAFE_INTEGER));
    }
    checkBindings(document, kernel, shaderOf(scope).reflection, scope);
  }
  const [x, y, z] = shaderOf(scopes[0]).reflection.workgroupSize ?? [1, 1, 1];
  return { kernel: { ...kernel, invocations: x * y * z }, resources: shaderOf(scopes[0]).reflection.resources };
}

/** What one pass writes, the next must find at the same place in the same buffer. */
function checkSharing(written: readonly WrittenPass[], passes: ReturnType<typeof passOf>[], scope: Scope): void {
  const writers = new Map<string, { pass: number; header: string }>();
  for (const [index, { kernel, resources }] of passes.entries()) {
    const bound = resources.map((resource) => bindResource(kernel, scope, resource, kernel.bindings[resource.name]));
    for (const { resource, buffer, header } of bound) {
      if (buffer === undefined || (buffer !== 'c' && !Object.hasOwn(kernel.scratch, buffer))) continue;
      const fail = (message: string) => written[index].document.error(['bindings', resource.name], message);
      const earlier = writers.get(buffer);
      if (earlier && earlier.header !== header.join())
        throw fail(`pass ${earlier.pass + 1} writes ${buffer} behind other values. List the same ones before it here.`);
      const other = bound.find((one) => one.buffer === buffer && one.resource !== resource);
      const carries = buffer !== 'c' || (earlier !== undefined && earlier.pass < index);
      if (resource.access !== 'read_write') continue;
      if (other && carries && passes.length > 1)
        throw fail(`"${other.resource.name}" is ${buffer} too, and WebGPU binds a buffer that is written only once.`);
      writers.set(buffer, earlier ?? { pass: index, header: header.join() });
    }
  }
}

/** `templates` has the source of each pass. */
export function directWgslKernel(
  document: ManifestDocument,
  manifest: DirectManifest,
  spec: DirectSpec,
  templates: readonly MappedText[],
): DirectWgslKernel {
  const scopes = probeCalls(spec).map((call) => scopeOf(spec, call));
  const declared = templates.map((template) => declarationsOf(template, scopes[0]));
  const written = writtenPasses(document, manifest);
  const passes = written.map((pass, index) => {
    // A shared name need only be some pass's.
    const narrowed = MERGED_KEYS.map((key) => {
      const isOthers = (name: string) =>
        !Object.hasOwn(manifest.passes?.[index][key] ?? {}, name) &&
        !declared[index].has[key](name) &&
        declared.some(({ has }) => has[key](name));
      return [key, Object.fromEntries(Object.entries(pass.manifest[key] ?? {}).filter(([name]) => !isOthers(name)))];
    });
    return passOf(
      { ...pass, manifest: { ...pass.manifest, ...Object.fromEntries(narrowed) } },
      spec,
      declared[index],
      scopes,
    );
  });
  if (passes.length > 1) for (const scope of scopes) checkSharing(written, passes, scope);
  return joinPasses(passes.map(({ kernel }) => kernel));
}
