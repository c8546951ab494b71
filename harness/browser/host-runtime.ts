// Loads a host kernel's bundle in a Web Worker.

import { originalPositionFor, sourceContentFor, TraceMap } from '@jridgewell/trace-mapping';
import { KernelError, messageOf, UnavailableError } from '../../src/errors.js';
import { placeIn } from '../../src/text/code-frame.js';
import type { HostRuntime } from '../model/subject.js';
import { entryIn, provideGpu } from '../subjects/host/module.js';

/** Taken before any engine's takes its place. */
const ownGpu: GPU | undefined = navigator.gpu;

/** By a bundle's code. A module that is loaded twice would open its device twice. */
const addresses = new Map<string, string>();
/** By a bundle's address. */
const sourceMaps = new Map<string, TraceMap>();

function addressOf({ code, map }: { code: string; map: string }): string {
  const known = addresses.get(code);
  if (known) return known;
  const address = URL.createObjectURL(new Blob([code], { type: 'text/javascript' }));
  addresses.set(code, address);
  sourceMaps.set(address, new TraceMap(map));
  return address;
}

export const hostRuntime: HostRuntime = {
  async openGpu() {
    if (!ownGpu || !(await ownGpu.requestAdapter())) throw new UnavailableError('This browser has no WebGPU adapter.');
    return { gpu: ownGpu, onWait() {} };
  },

  async load(kernel, gpu) {
    const { bundle, file } = kernel;
    if (!bundle) throw new UnavailableError('its module was not bundled for a browser');
    provideGpu(gpu);
    const module = await import(addressOf(bundle)).catch((error) => {
      throw new KernelError('compile', `${file} does not load in a Web Worker: ${messageOf(error)}`, [{ file }]);
    });
    return entryIn(module, kernel);
  },

  placeOf(address, line, column) {
    const map = sourceMaps.get(address);
    const found = map && originalPositionFor(map, { line, column: column - 1 });
    if (!map || !found || found.source === null) return undefined;
    return placeIn(found.source, sourceContentFor(map, found.source) ?? '', found.line, found.column + 1);
  },

  onStrayError(handler) {
    self.addEventListener('unhandledrejection', ({ reason }) => handler(reason));
    self.addEventListener('error', (event) => {
      // Otherwise the page would take the worker for lost.
      event.preventDefault();
      handler(event.error);
    });
  },
};
