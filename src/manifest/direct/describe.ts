// Reads a direct manifest's call: which keys its backend takes, and what their values mention.

import { UsageError } from '../../errors.js';
import type { KernelInfo } from '../../kernel/info.js';
import { quoted, suggest } from '../../suggest.js';
import { blockLengthOf } from '../../tensor/element-type.js';
import type { MappedText } from '../../text/mapped-text.js';
import { fillPlaceholders, placeholdersIn } from '../../text/placeholders.js';
import { located, type ManifestDocument } from '../document.js';
import { namesIn, type Value } from '../expression.js';
import { checkStorage, locatingFields } from '../fields/check.js';
import type { DirectManifest } from '../schema.js';
import { probeCalls, scopeOf } from './geometry.js';
import type { DirectSpec } from './kernel.js';
import { checkNames, leavesOf, withMentions, withValidDefines } from './names.js';
import { type WrittenPass, writtenPasses } from './passes.js';
import { withShape } from './shape.js';
import { specOf } from './spec.js';
import { heapBytes, MAX_SCRATCH_BYTES, scratchBytes } from './values.js';

const KEYS = {
  wasm: { required: ['args'], refused: ['bindings', 'dispatch', 'constants'] },
  wgsl: { required: ['bindings', 'dispatch'], refused: ['args'] },
} as const;

const EXAMPLES = {
  args: '["m", "n", "k", "a", "b", "c"]',
  bindings: '{ "A": "a", "B": "b", "C": "c", "dims": ["m", "n", "k"] }',
  dispatch: '["ceil(n / 8)", "ceil(m / 8)"]',
};

export function constantsOf({ constants = {} }: DirectManifest): Record<string, Value> {
  return Object.fromEntries(Object.entries(constants).map(([name, v]) => [name, typeof v === 'boolean' ? +v : v]));
}

function leavesOfCall(manifest: DirectManifest) {
  const { args = [], bindings = {}, dispatch = [] } = manifest;
  const tables = { args, bindings, dispatch, constants: constantsOf(manifest) };
  return Object.entries(tables).flatMap(([key, table]) =>
    Object.entries(table).flatMap(([name, field]) => leavesOf(field, [key, Array.isArray(table) ? +name : name])),
  );
}

function checkCallKeys({ document, manifest }: WrittenPass, { backend }: KernelInfo): void {
  const { required, refused } = KEYS[backend];
  const kind = backend === 'wasm' ? 'a wasm kernel' : 'a WGSL kernel';
  for (const key of refused) {
    if (!manifest[key]) continue;
    throw document.error([key], `${kind} is called through "${required.join('" and "')}". Remove this.`, 'key');
  }
  for (const key of required) {
    if (!manifest[key]) throw document.error([], `${kind} needs "${key}". Add it, as in "${key}": ${EXAMPLES[key]}.`);
  }
}

/** Checks all that needs no source. */
export function describeDirect(document: ManifestDocument, manifest: DirectManifest, info: KernelInfo): DirectSpec {
  const passes = writtenPasses(document, manifest);
  for (const pass of passes) checkCallKeys(pass, info);
  const unshaped = withValidDefines(document, specOf(document, manifest, info), manifest.preprocess !== undefined);
  const blocks = (['a', 'b'] as const).map(
    (side) => manifest.formats?.[side]?.multipleOf ?? blockLengthOf(info.types[side]),
  );
  const spec = withShape(document, manifest.shape, unshaped, blocks);
  for (const pass of passes) {
    for (const { value, path } of leavesOfCall(pass.manifest))
      located(pass.document, path, () => checkNames(spec, value, path[0] === 'args' || path[0] === 'bindings'));
  }
  for (const [name, bytes] of Object.entries(spec.scratch))
    located(document, ['scratch', name], () => checkNames(spec, bytes, false));
  located(document, ['contract', 'heap'], () => checkNames(spec, spec.contract.heap ?? 0, false));
  return spec;
}

/** Fills each placeholder that names a define which is text and no value, as in `array<{{ TYPE }}>`. */
export function withoutTextPlaceholders(source: MappedText, manifest: DirectManifest, spec: DirectSpec): MappedText {
  const defines = Object.entries(manifest.defines ?? {});
  const texts = new Map(defines.filter(([name, text]) => name !== text && !Object.hasOwn(spec.defines, name)));
  if (!placeholdersIn(source).some((expression) => texts.has(expression))) return source;
  return fillPlaceholders(source, (expression) => texts.get(expression) ?? `{{ ${expression} }}`);
}

/** Gives the fields' expressions the operands and the numbers that they may use. */
function withStorageScope(spec: DirectSpec): DirectSpec {
  const { storage, defines, vary } = spec;
  if (!storage) return spec;
  const operands = Object.entries(spec.operands).flatMap(([name, { role, shared }]) => {
    const copies = shared || spec.shape.batch.max === 1 ? 1 : 'batch';
    const extents = {
      left: [copies, 'm', 'k'],
      right: [copies, 'k', 'n'],
      matrix: [copies, 'm', 'n'],
      row: ['m'],
      col: ['n'],
      scalar: [],
    };
    return role === 'output' ? [] : [[name, extents[role]]];
  });
  return { ...spec, storage: { ...storage, defines, vary, operands: Object.fromEntries(operands) } };
}

/** Completes the spec with what the call and the sources' placeholders mention. */
export function withCall(
  document: ManifestDocument,
  manifest: DirectManifest,
  spec: DirectSpec,
  sources: readonly MappedText[] = [],
) {
  for (const source of sources) {
    fillPlaceholders(source, (expression) => {
      try {
        checkNames(spec, expression, false);
        return 0;
      } catch (error) {
        throw error instanceof UsageError ? new UsageError(`${error.message} Add it to "defines".`) : error;
      }
    });
  }
  const leaves = writtenPasses(document, manifest).flatMap((pass) => leavesOfCall(pass.manifest));
  const values = [
    ...leaves.map(({ value }) => value),
    ...Object.values(spec.scratch),
    ...sources.flatMap((source) => placeholdersIn(source)),
  ];
  const complete = locatingFields(document, () => withMentions(document, withStorageScope(spec), values));
  const used = values.flatMap(namesIn).filter((name) => Object.hasOwn(spec.defines, name));
  for (const scope of probeCalls(complete).map((call) => scopeOf(complete, call))) {
    // Those that the call uses come first, as in a case, where no link of a chain is known beforehand.
    for (const name of [...used, ...Object.keys(spec.defines)]) {
      located(document, ['defines', name], () => scope.evaluate(name));
    }
    for (const name in spec.scratch) located(document, ['scratch', name], () => scratchBytes(spec, scope, name));
    located(document, ['contract', 'heap'], () => heapBytes(spec, scope, MAX_SCRATCH_BYTES));
  }
  const finished = withStorageScope(complete);
  if (finished.storage) checkStorage(document, finished, finished.storage);
  return finished;
}

export function chooseEntry(document: ManifestDocument, manifest: DirectManifest, offered: string[], what: string) {
  const { entry, source } = manifest;
  if (entry === undefined ? offered.length === 1 : offered.includes(entry)) return entry ?? offered[0];
  if (entry !== undefined) {
    throw document.error(['entry'], `${source} has no ${what} "${entry}". ${suggest(entry, offered)}`);
  }
  if (offered.length === 0) throw document.error(['source'], `${source} has no ${what}, so there is nothing to call.`);
  throw document.error(['source'], `${source} has more than one ${what}. Add "entry", one of ${quoted(offered)}.`);
}
