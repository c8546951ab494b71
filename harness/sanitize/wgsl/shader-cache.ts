// Keeps the shaders that were last used, since many cases run the same one.

import type { WgslLaunch } from '../../../src/backend.js';
import { Shader } from './shader.js';

const MOST_SHADERS = 8;

export function shaderCache(): (launch: Pick<WgslLaunch, 'source' | 'entry' | 'constants'>) => Shader {
  const shaders = new Map<string, Shader>();
  return ({ source, entry, constants }) => {
    const key = `${entry}\n${JSON.stringify(constants)}\n${source}`;
    const shader = shaders.get(key) ?? new Shader(source, entry, constants);
    shaders.delete(key);
    if (shaders.size >= MOST_SHADERS) shaders.delete(shaders.keys().next().value as string);
    shaders.set(key, shader);
    return shader;
  };
}
