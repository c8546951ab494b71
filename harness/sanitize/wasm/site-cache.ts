// Remembers the rows that each site went to last, so that nearly every check is settled without leaving wasm.

import { ceilDiv } from '../../../src/integers.js';
import { PAGE_BYTES } from '../../../src/wasm/binary/module.js';
import type { Rows } from '../../model/regions.js';

const FIELDS = ['offset', 'start', 'extent', 'stride', 'run'] as const;
const RECORD_BYTES = FIELDS.length * 4;

const field = (name: (typeof FIELDS)[number]) => `local.get 3 i64.load32_u 2 ${FIELDS.indexOf(name) * 4}`;

/** The start of a function of (address, bytes, site) that returns if the site's record allows the access. */
export const LOOKUP = {
  locals: ['i32', 'i64'],
  code: `local.get 2 i32.const ${RECORD_BYTES} i32.mul local.set 3
    local.get 0 i64.extend_i32_u ${field('offset')} i64.add ${field('start')} i64.sub local.tee 4
    ${field('extent')} i64.lt_u if
      local.get 4 ${field('stride')} i64.rem_u local.get 1 i64.extend_i32_u i64.add
      ${field('run')} i64.le_u if return end
    end`,
} as const;

/** The records lie in a memory of their own, out of any kernel's reach. An empty one allows nothing. */
class SiteCache {
  readonly memory = new WebAssembly.Memory({ initial: 0 });
  readonly #filled = new Set<number>();
  #words = new Uint32Array(0);

  reserve(sites: number): void {
    const pages = ceilDiv(sites * RECORD_BYTES - this.#words.byteLength, PAGE_BYTES);
    if (pages <= 0) return;
    this.memory.grow(pages);
    this.#words = new Uint32Array(this.memory.buffer);
  }

  remember(site: number, offset: number, { start, extent, stride, run }: Rows): void {
    if (start < 0 || start + extent >= 2 ** 32) return;
    const at = site * FIELDS.length;
    this.#words[at] = offset;
    this.#words[at + 1] = start;
    this.#words[at + 2] = extent;
    this.#words[at + 3] = stride;
    this.#words[at + 4] = run;
    this.#filled.add(at);
  }

  clear(): void {
    for (const at of this.#filled) this.#words[at + FIELDS.indexOf('extent')] = 0;
    this.#filled.clear();
  }
}

let shared: SiteCache | undefined;

/** One serves every module, since calls do not overlap and each clears it. */
export function siteCache(): SiteCache {
  shared ??= new SiteCache();
  return shared;
}
