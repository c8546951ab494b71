// The npm packages of the libraries that `tilecheck peers` installs, with their pinned versions.

export const PEER_PACKAGES = {
  tfjs: {
    '@tensorflow/tfjs-core': '4.22.0',
    '@tensorflow/tfjs-backend-wasm': '4.22.0',
    '@tensorflow/tfjs-backend-webgpu': '4.22.0',
  },
  'onnxruntime-web': { 'onnxruntime-web': '1.31.1' },
  'jax-js': { '@jax-js/jax': '0.1.25' },
  litert: { '@litertjs/core': '2.5.3', flatbuffers: '25.9.23' },
} as const;

export const isPeerPackage = (name: string): boolean =>
  Object.values(PEER_PACKAGES).some((packages) => Object.hasOwn(packages, name));
