// Resolves the KERNEL arguments of `bench`, and its baseline.

import { realpathSync } from 'node:fs';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { Defines, KernelInfo } from '../../../src/kernel/info.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { applyDefines } from '../../node/defines.js';
import { narrowed, selectKernels, type Warn } from '../../node/select-kernels.js';
import { typeLabel, typeNamesOf } from '../comparison.js';
import { AUTO_KERNELS, type AutoName, hasType, shippedTypes } from '../plan.js';
import type { Baseline } from '../run.js';
import { backendsOf, checkTypes, type ProductRequest } from './products.js';

export interface CandidateRequest extends ProductRequest {
  /** False for none. By default it is the first of several named kernels. */
  baseline?: string | false;
  hostCode?: boolean;
  define?: Defines;
}

const isAuto = (name: string): name is AutoName => Object.hasOwn(AUTO_KERNELS, name);

const identityOf = ({ name, origin }: KernelInfo) => (origin ? realpathSync(origin.manifest) : name);

async function selectBaseline(name: string, request: CandidateRequest, warn: Warn): Promise<KernelEntry> {
  const found = await selectKernels([name], undefined, warn, request.hostCode);
  if (found.length > 1) throw new UsageError(`--baseline takes one kernel, and ${name} selects ${found.length}.`);
  const { info } = found[0];
  if (request.backend && info.backend !== request.backend)
    throw new UsageError(`--backend ${request.backend} leaves out the baseline, ${name}.`);
  if (request.type && !hasType(typeNamesOf(info), request.type))
    throw new UsageError(`--type ${request.type} leaves out the baseline, ${name}.`);
  return found[0];
}

/** The baseline comes first, and once. */
async function selectEntries(names: readonly string[], request: CandidateRequest, warn: Warn) {
  const others = names.filter((name) => !isAuto(name));
  const selected =
    others.length > 0 || names.length === 0 ? await selectKernels(others, request.backend, warn, request.hostCode) : [];
  if (!request.baseline || isAuto(request.baseline)) return selected;
  const baseline = await selectBaseline(request.baseline, request, warn);
  return [baseline, ...selected.filter(({ info }) => identityOf(info) !== identityOf(baseline.info))];
}

/** Those of the kernels' types that the library has a kernel for, or else f32. */
function typesLike(entries: readonly KernelEntry[]): string[] {
  const labels = entries.flatMap(({ info }) => {
    const label = typeLabel(typeNamesOf(info));
    return shippedTypes(info.backend).some((types) => typeLabel(types) === label) ? label : 'f32';
  });
  return [...new Set(labels)];
}

export async function selectCandidates(names: readonly string[], request: CandidateRequest, warn: Warn) {
  const { type, baseline: given } = request;
  if (given === '') throw new UsageError('--baseline needs a kernel.');
  const named: AutoName[] = names.length === 0 ? ['auto'] : [...new Set(names.filter(isAuto))];
  const added = given && isAuto(given) && !named.includes(given) ? [given] : [];
  const autos = [...added, ...named];
  const selected = await selectEntries(names, request, warn);
  const offered = autos.length > 0 ? backendsOf(request).flatMap(shippedTypes) : [];
  checkTypes(type ?? [], [...offered, ...selected.map(({ info }) => typeNamesOf(info))]);
  const ofType = type
    ? narrowed(selected, `--type ${type}`, (info) => hasType(typeNamesOf(info), type), warn)
    : selected;
  const entries = await applyDefines(ofType, request.define);
  // An `auto` that is only the baseline runs where the kernels do, and on their types.
  const isUsed = (backend: BackendKind) =>
    entries.some(({ info }) => info.backend === backend) || named.some((name) => name === 'auto' || backend === 'wasm');
  const autoTypes = type ?? (named.length === 0 ? typesLike(entries) : ['f32']);

  const candidates = autos.length + entries.length;
  if (given && candidates < 2) throw new UsageError(`--baseline ${given} has no other kernel to be compared with.`);
  const first = given ?? (candidates > 1 && names[0]);
  const kernel = first && (isAuto(first) ? first : (entries[0]?.info ?? autos[0]));
  const baseline: Baseline | undefined = kernel ? { kernel, withPeers: Boolean(given) } : undefined;
  return { entries, autos, autoTypes, baseline, backends: backendsOf(request).filter(isUsed) };
}
