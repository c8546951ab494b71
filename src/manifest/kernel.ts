// Any kernel that tilecheck can run. Each is plain data, told apart by `abi` and `backend`.

import type { FusedWasmKernel } from '../wasm/kernel.js';
import type { FusedWgslKernel } from '../wgsl/kernel.js';
import type { DirectKernel } from './direct/kernel.js';
import type { HostKernel } from './host.js';

export type Kernel = DirectKernel | HostKernel | FusedWasmKernel | FusedWgslKernel;
