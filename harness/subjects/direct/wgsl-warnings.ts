// The warnings that a direct kernel's shader earns without running.

import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { bufferNames, leavesOf } from '../../../src/manifest/direct/names.js';
import type { Shader } from '../../../src/manifest/direct/wgsl-call.js';
import { placeOf, placeOfOffset } from '../../../src/text/mapped-text.js';
import type { Warning } from '../../model/verdict.js';
import { extensionWarnings } from '../../sanitize/wgsl/extension-warnings.js';

function writableInputs(kernel: DirectWgslKernel, { source, reflection }: Shader): Warning[] {
  const inputs = bufferNames(kernel).filter((name) => name !== 'c' && !Object.hasOwn(kernel.scratch, name));
  return reflection.resources.flatMap(({ name, access, line }) => {
    const operand = String(leavesOf(kernel.bindings[name]).at(-1)?.value);
    if (access !== 'read_write' || !inputs.includes(operand)) return [];
    const message =
      `${name} holds the input ${operand}, but is bound read_write. WebGPU then refuses a call in which it overlaps ` +
      'another input, as when A and B are one buffer. Declare it var<storage, read>.';
    return [{ name: 'writable-input', message, places: [placeOf(source, line)] }];
  });
}

export function shaderWarnings(kernel: DirectWgslKernel, shader: Shader): Warning[] {
  const { source, constants } = shader;
  return [
    ...extensionWarnings(source.text, (offset) => placeOfOffset(source, offset), constants),
    ...writableInputs(kernel, shader),
  ];
}
