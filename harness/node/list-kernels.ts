// The work of `tilecheck list`.

import type { BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import { familyOf } from '../../src/fused/shipped.js';
import type { KernelEntry } from '../check/check-kernel.js';
import { uniqueNames } from '../model/labels.js';
import { alignColumns } from '../report/columns.js';
import { printable } from '../report/printable.js';
import { listFormats } from './list-formats.js';
import type { Listener } from './listener.js';
import { selectKernels } from './select-kernels.js';

export interface ListRequest {
  backend?: BackendKind;
  source?: boolean;
  formats?: boolean;
  json?: boolean;
}

async function sourceOf({ info, load }: KernelEntry): Promise<string> {
  if (info.abi !== 'fused')
    throw new UsageError(`${info.name} is a direct kernel, so none of its source is generated.`);
  return familyOf(info.backend).print(await load());
}

export async function listKernels(names: readonly string[], request: ListRequest, listener: Listener): Promise<string> {
  if (request.formats) {
    if (request.source || request.backend)
      throw new UsageError('--formats lists no kernels, so it takes neither --source nor --backend.');
    return listFormats(names, request.json);
  }
  const entries = await selectKernels(names, request.backend, names.length > 0 ? listener.warn : undefined);
  const sources = request.source ? await Promise.all(entries.map(sourceOf)) : [];
  const kernels = entries.map(({ info: { name, backend, abi, tile, types, formats, features, origin } }, index) => {
    return { name, backend, abi, tile, types, formats, features, manifest: origin?.manifest, source: sources[index] };
  });
  if (request.json) return JSON.stringify({ schema: 1, kernels }, null, 2);
  if (request.source) return sources.join('\n');
  const nameOf = uniqueNames(entries);
  const rows = kernels.map(({ backend, tile, types, formats, features }, index) => [
    printable(nameOf(entries[index].info)),
    backend,
    `${tile.mr}×${tile.nr}`,
    `${formats?.a ?? types.a}·${formats?.b ?? types.b} → ${types.c}`,
    features.join(', '),
  ]);
  return alignColumns([['kernel', 'backend', 'tile', 'types', 'needs'], ...rows]).join('\n');
}
