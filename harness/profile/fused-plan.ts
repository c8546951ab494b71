// A fused kernel's plain product on operands of zeros. The weights are packed beforehand, as when it is timed.

import type { Backend, Plan } from '../../src/backend.js';
import { familyOf } from '../../src/fused/shipped.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import { Descriptor } from '../../src/tensor/descriptor.js';
import { Tensor } from '../../src/tensor/device-tensor.js';
import { type ElementType, isBlock } from '../../src/tensor/element-type.js';

export async function withFusedPlan<T>(
  backend: Backend,
  kernel: KernelInfo,
  { m, n, k }: Shape,
  work: (plan: Plan) => Promise<T>,
): Promise<T> {
  const owned: { dispose(): void }[] = [];
  const own = <Resource extends { dispose(): void }>(resource: Resource) => {
    owned.unshift(resource);
    return resource;
  };
  const zeros = (type: ElementType, lengths: number[]) =>
    own(Tensor.allocate(backend, Descriptor[isBlock(type) ? 'columnMajor' : 'packedRight'](type, lengths)));
  const family = familyOf(kernel.backend);
  try {
    const [a, c] = [zeros(kernel.types.a, [m, k]), zeros(kernel.types.acc, [m, n])];
    const b = own(await family.pack(backend, kernel, zeros(kernel.types.b, [k, n])));
    const ops = [
      { op: 'matmul', a, b },
      { op: 'store', c },
    ] as const;
    return await work(own(await family.lower(backend, kernel, [{ m, n, ops }])));
  } finally {
    for (const resource of owned) resource.dispose();
  }
}
