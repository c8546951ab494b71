// The tuning file: the kernels that `tilecheck tune` found fastest, for each machine on which it ran.

import { existsSync, renameSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { AdapterInfo, Backend } from '../backend.js';
import { messageOf, UsageError } from '../errors.js';
import { SHAPE_AXES } from '../kernel/sizes.js';
import { sameTypes, type TunedChoice, useTuning } from '../kernel/tuning.js';
import { ELEMENT_TYPES } from '../tensor/element-type.js';
import { readLimited } from './read-file.js';
import { writeFileAtomically } from './write-file.js';

const VERSION = 1;
const MAX_BYTES = 4 << 20;

export function tuningPath(): string {
  return resolve(process.env.TILECHECK_TUNING || join(envPaths('tilecheck', { suffix: '' }).config, 'tuning.json'));
}

/** The adapter, or with none the wasm engine. A driver's version is left out, so that an update keeps the tuning. */
export function machineOf(adapter?: AdapterInfo): string {
  if (adapter) return `wgsl: ${adapter.vendor} ${adapter.architecture} ${adapter.description.split(',')[0]}`;
  return `wasm: Node ${Number.parseInt(process.versions.node, 10)} on ${cpus()[0]?.model.trim() ?? process.arch}`;
}

function isChoice(choice: TunedChoice | null): boolean {
  const { kernel, shape, types } = choice ?? {};
  return (
    typeof kernel === 'string' &&
    [shape?.m, shape?.n, shape?.k].every((size) => Number.isInteger(size) && Number(size) > 0) &&
    [types?.a, types?.b, types?.acc].every((type) => Object.hasOwn(ELEMENT_TYPES, String(type)))
  );
}

function readTuning(path: string): { machines: Record<string, TunedChoice[]>; flaw?: string } {
  if (!existsSync(path)) return { machines: {} };
  try {
    const { tuning, machines } = JSON.parse(new TextDecoder().decode(readLimited(path, MAX_BYTES))) ?? {};
    if (tuning !== VERSION) throw new Error(`it is not a tuning file of version ${VERSION}`);
    const lists = machines && typeof machines === 'object' ? Object.values(machines) : [undefined];
    if (!lists.every((list) => Array.isArray(list) && list.every(isChoice))) throw new Error('an entry is malformed');
    return { machines };
  } catch (error) {
    return { machines: {}, flaw: error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error) };
  }
}

const noteOn = (path: string, flaw: string) =>
  `${path} is ignored: ${flaw}. Run \`tilecheck tune\` again, or delete it.`;

/** Why the tuning file is ignored, if it is. */
export function tuningNote(path = tuningPath()): string | undefined {
  const { flaw } = readTuning(path);
  return flaw && noteOn(path, flaw);
}

const warned = new Set<string>();

/** Makes the library's choice of kernel on this backend follow the tuning file. A bad file costs a warning. */
export function withTuning<B extends Backend>(backend: B, path = tuningPath()): B {
  const { machines, flaw } = readTuning(path);
  if (flaw && !warned.has(path)) {
    warned.add(path);
    process.emitWarning(noteOn(path, flaw), 'TilecheckWarning');
  }
  if (Object.keys(machines).length > 0)
    useTuning(backend, machines[machineOf(backend.kind === 'wgsl' ? backend.adapter : undefined)] ?? []);
  return backend;
}

/** Other machines, shapes and types keep their entries. Returns where a file that could not be read was moved. */
export function saveTuning(machine: string, choices: readonly TunedChoice[], path = tuningPath()): string | undefined {
  if (existsSync(path) && !statSync(path).isFile())
    throw new UsageError(`${path} is not a file. Set TILECHECK_TUNING to one.`);
  const { machines, flaw } = readTuning(path);
  const setAside = flaw && `${path}.${Date.now()}.bak`;
  if (setAside) renameSync(path, setAside);
  const isReplaced = (old: TunedChoice) =>
    choices.some(
      ({ types, shape }) => sameTypes(types, old.types) && SHAPE_AXES.every((axis) => shape[axis] === old.shape[axis]),
    );
  machines[machine] = [...(machines[machine] ?? []).filter((old) => !isReplaced(old)), ...choices];
  writeFileAtomically(path, `${JSON.stringify({ tuning: VERSION, machines }, null, 2)}\n`);
  return setAside;
}
