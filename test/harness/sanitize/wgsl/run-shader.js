// Runs a shader on any WGSL backend, binding its resources by name.

import { Sanitizer } from '#harness/sanitize/wgsl/backend.js';
import { reflect } from '#src/wgsl/language/reflect.js';

const NO_DEVICE = { adapter: {}, features: new Set(), limits: {}, async prepare() {} };

/** `data` has a typed array for each resource. The result has what each holds afterwards. */
export async function runShader(backend, source, { data, grid = [1, 1, 1], constants, regions = {} }) {
  const { entry, resources } = reflect(source, { constants });
  const bindings = resources.map(({ name, group, binding }) => {
    const buffer = backend.allocate(data[name].byteLength);
    backend.write(buffer, 0, new Uint8Array(data[name].buffer));
    if (regions[name]) backend.declare(buffer, regions[name]);
    return { name, group, binding, buffer, byteOffset: 0, byteLength: buffer.byteLength };
  });
  await backend.run([{ source, entry, constants, bindings, grid }]);
  const results = {};
  for (const { name, buffer } of bindings) {
    results[name] = new data[name].constructor((await backend.read(buffer)).slice().buffer);
    buffer.dispose();
  }
  return results;
}

export async function sanitize(source, launch, { device, ...options } = {}) {
  const sanitizer = new Sanitizer({ ...NO_DEVICE, ...device }, options);
  const results = await runShader(sanitizer, source, launch);
  return { results, ...sanitizer.takeFindings() };
}
