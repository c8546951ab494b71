// The mutants of any kernel. Of a user's kernel only the user's own code is changed.

import { type SourcePlace, UsageError } from '../../src/errors.js';
import type { DirectKernel, DirectWasmKernel, DirectWgslKernel } from '../../src/manifest/direct/kernel.js';
import { mapPasses, passesOf } from '../../src/manifest/direct/passes.js';
import type { Kernel } from '../../src/manifest/kernel.js';
import { describePlace } from '../../src/text/code-frame.js';
import { placeOf, plainText } from '../../src/text/mapped-text.js';
import { fillPlaceholders, placeholdersIn } from '../../src/text/placeholders.js';
import { readWasm } from '../../src/wasm/binary/module.js';
import type { FusedWasmKernel } from '../../src/wasm/kernel.js';
import { packEntryOf } from '../../src/wasm/sides.js';
import type { FusedWgslKernel } from '../../src/wgsl/kernel.js';
import { type CodePoint, isLibrary, SourceLines } from '../sanitize/wasm/source-lines.js';
import { applyEdit, editBetween, lineKeys } from './line-edit.js';
import type { AuditedKernel, Coverage } from './session.js';
import { wasmMutants } from './wasm-mutants.js';
import { wgslMutants } from './wgsl-mutants.js';

export interface Mutant {
  kind: string;
  where: string;
  change: string;
  /** `runs` tells whether a case runs the changed code, where that is known. */
  build(): { kernel: AuditedKernel; runs?(id: string): boolean };
}

function ofWasm(
  kernel: (DirectWasmKernel | FusedWasmKernel) & AuditedKernel,
  { flags }: Coverage,
  called: string[],
): Mutant[] {
  if (kernel.abi === 'direct' && kernel.template) {
    const why = `${kernel.name} is compiled anew for each shape`;
    throw new UsageError(`${why}, so there is no one module to plant faults in.`);
  }
  const module = readWasm(kernel.module, kernel.name);
  const lines = new SourceLines(module, kernel.sourceMap);
  const entries = module.exports
    .filter(({ kind, name }) => kind === 'function' && called.includes(name))
    .map(({ index }) => module.functions[index]);
  const isUsers = ({ functionIndex }: CodePoint, place?: SourcePlace) =>
    // Where a fused kernel's map is silent, the code may as well be the driver's.
    place ? !isLibrary(place.file) : kernel.abi === 'direct' && !isLibrary(module.functions[functionIndex].name ?? '');
  return wasmMutants(module, entries).flatMap((mutant) => {
    const places = lines.placesOf(mutant);
    const place = places.find(({ file }) => !isLibrary(file)) ?? places.at(0);
    if (kernel.origin && !isUsers(mutant, place)) return [];
    // One line may be inlined in many places, which only the offset tells apart.
    const position = `${place ? `${describePlace(place)}, ` : ''}byte 0x${mutant.start.toString(16)}`;
    const stretch = kernel.traced?.starts.findLastIndex((start) => start <= mutant.start) ?? -1;
    return {
      where: `${lines.functionName(mutant.functionIndex)}, ${position}`,
      kind: mutant.kind,
      change: mutant.change,
      build: () => ({
        kernel: { ...kernel, module: mutant.build(), traced: undefined },
        runs: (id) => flags.get(id)?.[stretch] !== 0,
      }),
    };
  });
}

const STAND_IN = /tilecheck_(\d+)_/g;
export const functionOf = ({ where }: { where: string }): string => where.split(',')[0];

/** A placeholder is parsed as a name, and put back afterwards, so that the mutant too takes every shape. */
function ofDirectWgsl(kernel: DirectWgslKernel): Mutant[] {
  const expressions = placeholdersIn(kernel.template);
  const source = fillPlaceholders(kernel.template, (expression) => `tilecheck_${expressions.indexOf(expression)}_`);
  const restore = (text: string) => text.replace(STAND_IN, (_, index) => `{{ ${expressions[index]} }}`);
  return wgslMutants(source.text, kernel.entry).map((mutant) => ({
    where: `${functionOf(mutant)}, ${describePlace(placeOf(source, mutant.line, mutant.column))}`,
    kind: mutant.kind,
    change: restore(mutant.change),
    build: () => ({ kernel: { ...kernel, template: plainText(kernel.name, restore(mutant.source)) } }),
  }));
}

/** A line that several sources share has one set of mutants, each planted in all of them. */
function ofFusedWgsl(kernel: FusedWgslKernel, { launched }: Coverage): Mutant[] {
  const own = kernel.origin && kernel.written;
  const mutants = new Map<string, Mutant>();
  for (const source of launched.keys()) {
    if (own && !source.startsWith(own.text)) continue;
    const [keys, lines] = [lineKeys(source), source.split('\n')];
    const lastLine = own ? own.text.trimEnd().split('\n').length : lines.length;
    for (const mutant of wgslMutants(source)) {
      const { kind, line, column, change } = mutant;
      const key = [keys[line - 1], column, change].join('\n');
      if (line > lastLine || mutants.has(key)) continue;
      const position = own ? describePlace({ file: own.file, line, column }) : `in "${lines[line - 1].trim()}"`;
      const build = () => {
        const planted = editBetween(source, mutant.source);
        const changed = [...launched].filter(([text]) => applyEdit(planted, text) !== text);
        return { kernel: { ...kernel, planted }, runs: (id: string) => changed.some(([, ids]) => ids.has(id)) };
      };
      mutants.set(key, { kind, where: `${functionOf(mutant)}, ${position}`, change, build });
    }
  }
  return [...mutants.values()];
}

/** Passes that share a module share its mutants. A shader's are planted in one pass at a time. */
function ofDirect(kernel: DirectKernel, coverage: Coverage): Mutant[] {
  const passes = passesOf(kernel);
  return passes.flatMap((pass, index) => {
    const fileOf = (one: DirectKernel, at: number) => (one.backend === 'wasm' ? one.file : at);
    const shares = (other: DirectKernel, at: number) => fileOf(other, at) === fileOf(pass, index);
    if (passes.findIndex(shares) < index) return [];
    const entries = passes.filter(shares).map(({ entry }) => entry);
    const mutants = pass.backend === 'wasm' ? ofWasm(pass, coverage, entries) : ofDirectWgsl(pass);
    return mutants.map((mutant) => ({
      ...mutant,
      where: pass.passName && pass.backend === 'wgsl' ? `${mutant.where}, ${pass.passName}` : mutant.where,
      build() {
        const changed = mutant.build().kernel as DirectKernel;
        const code = changed.backend === 'wasm' ? { module: changed.module } : { template: changed.template };
        return { kernel: mapPasses(kernel, (other, at) => (shares(other, at) ? { ...other, ...code } : other)) };
      },
    }));
  });
}

export function mutantsOf(kernel: Kernel & AuditedKernel, coverage: Coverage): Mutant[] {
  if (kernel.abi === 'host')
    throw new UsageError(
      `${kernel.name} is a host kernel, whose shaders are generated, so no fault can be planted in it.`,
    );
  if (kernel.abi === 'direct') return ofDirect(kernel, coverage);
  if (kernel.backend === 'wgsl') return ofFusedWgsl(kernel, coverage);
  return ofWasm(kernel, coverage, ['runAll', 'runBlock', packEntryOf(kernel)]);
}
