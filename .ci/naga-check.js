// Run by Deno, whose WebGPU compiles WGSL with naga, as Firefox's does. Without an argument it prints the adapter's
// features. Given a JSON file of shaders, it prints the error of each, or null.

const { Deno } = globalThis;
const adapter = await navigator.gpu.requestAdapter();
if (!adapter) throw new Error('Deno found no WebGPU adapter.');
const features = ['shader-f16', 'subgroups'].filter((feature) => adapter.features.has(feature));
const device = await adapter.requestDevice({ requiredFeatures: features });

async function errorOf({ code, entry, constants, pipeline }) {
  device.pushErrorScope('validation');
  device.pushErrorScope('internal');
  const module = device.createShaderModule({ code });
  if (pipeline) device.createComputePipeline({ layout: 'auto', compute: { module, entryPoint: entry, constants } });
  const errors = [await device.popErrorScope(), await device.popErrorScope()];
  return errors.find(Boolean)?.message ?? null;
}

const [file] = Deno.args;
const errors = [];
for (const shader of file ? JSON.parse(Deno.readTextFileSync(file)) : []) errors.push(await errorOf(shader));
console.log(JSON.stringify(file ? errors : features));
