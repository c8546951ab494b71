// Joins a manifest to its wasm module, and refuses a pair that cannot be called.

import { UsageError } from '../../errors.js';
import { exportedFunction, readWasm, relaxedInstructionsOf, type WasmModule } from '../../wasm/binary/module.js';
import { located, type ManifestDocument } from '../document.js';
import type { Scope } from '../expression.js';
import type { DirectManifest } from '../schema.js';
import { chooseEntry } from './describe.js';
import { probeCalls, scopeOf } from './geometry.js';
import type { DirectSpec, DirectWasmKernel, WasmBuild } from './kernel.js';
import { bufferNames, scalarType } from './names.js';
import { argumentOf, structBytes, structLayout } from './wasm-call.js';

/** What toolchains export beside the author's functions. */
export const RUNTIME_EXPORT = /^(?:__|_start$|_initialize$)/;

const NUMBER_TYPES = ['i32', 'i64', 'f32', 'f64'];

function checkModule({ memories, imports, exports, file }: WasmModule): void {
  if (memories.length > 1) throw new UsageError(`${file} has ${memories.length} memories. Build it with one.`);
  if (![...imports, ...exports].some(({ kind }) => kind === 'memory')) {
    const message = `${file} neither exports nor imports a memory, so no operand can reach it. Export its memory.`;
    throw new UsageError(message);
  }
  if (memories[0].maximum === memories[0].initial) {
    const fix = 'Raise or remove its maximum (--max-memory, or ALLOW_MEMORY_GROWTH in Emscripten)';
    throw new UsageError(`the memory of ${file} cannot grow, and operands lie above what it starts with. ${fix}.`);
  }
  const value = imports.find(({ kind }) => kind === 'global' || kind === 'tag');
  if (value) {
    const fix = 'Link it as a whole program, without -shared or -fPIC';
    const name = `${value.module}.${value.name}`;
    throw new UsageError(`${file} imports the ${value.kind} ${name}, which nothing can supply. ${fix}.`);
  }
  if (memories[0].wide) throw new UsageError(`${file} has a 64-bit memory. Build it for wasm32.`);
}

function checkArguments(document: ManifestDocument, kernel: DirectWasmKernel, module: WasmModule): void {
  const { params, localNames } = exportedFunction(module, kernel.entry) ?? { params: [], localNames: [] };
  const listed = params.map((type, index) => (localNames[index] ? `${localNames[index]}: ${type}` : type));
  const signature = `${kernel.entry}(${listed.join(', ')})`;
  if (params.length !== kernel.args.length) {
    const counts = `takes ${params.length} arguments, and this lists ${kernel.args.length}`;
    throw document.error(['args'], `${signature} ${counts}. Give one value for each parameter.`);
  }
  const addresses = Object.fromEntries(bufferNames(kernel).map((name) => [name, 1 << 16]));
  const scopes = probeCalls(kernel).map((call) => scopeOf(kernel, call, addresses));
  for (const [index, field] of kernel.args.entries()) {
    const type = params[index];
    const fail = (message: string) =>
      document.error(['args', index], `parameter ${index + 1} of ${signature} is ${type}, ${message}`);
    if (!NUMBER_TYPES.includes(type)) throw fail('which no host can pass. Export a wrapper that takes numbers.');
    if (type[0] === 'f' && (typeof field === 'object' || Object.hasOwn(addresses, field))) {
      const single = kernel.storage?.fields[String(field)]?.over.length === 0;
      const fix = single ? 'Give the field "byValue": true' : 'Put the values in the order of the parameters';
      throw fail(`and this is an address. ${fix}.`);
    }
    const scalar = typeof field === 'string' && scalarType(kernel, field);
    if (type[0] === 'i' && scalar && !/^[iu]/.test(scalar)) {
      throw fail(`and "${field}" is ${scalar}. Check the order, or write ["${field}"] to pass it by address.`);
    }
    const pass = (scope: Scope) =>
      typeof field === 'object' ? structBytes(structLayout(kernel, field), scope) : argumentOf(scope, field, type);
    located(document, ['args', index], () => scopes.forEach(pass));
  }
}

export function directWasmKernel(
  document: ManifestDocument,
  manifest: DirectManifest,
  spec: DirectSpec,
  build: WasmBuild,
): DirectWasmKernel {
  const module = readWasm(build.module, build.file);
  const functions = module.exports.filter(({ kind }) => kind === 'function').map(({ name }) => name);
  const offered = functions.filter((name) => name === manifest.entry || !RUNTIME_EXPORT.test(name));
  const kernel: DirectWasmKernel = {
    ...spec,
    ...build,
    abi: 'direct',
    backend: 'wasm',
    features: relaxedInstructionsOf(module).size > 0 ? ['relaxed-simd'] : [],
    entry: chooseEntry(document, manifest, offered, 'exported function'),
    args: manifest.args ?? [],
  };
  located(document, ['source'], () => checkModule(module));
  checkArguments(document, kernel, module);
  return kernel;
}
