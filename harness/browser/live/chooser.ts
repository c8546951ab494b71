// The list of kernels. A box stands for a kernel's id, so it keeps its meaning when the server's list changes.

import { message } from '../../report/html/code.js';
import { html } from '../../report/html/markup.js';
import { printable } from '../../report/printable.js';
import type { Listing } from '../job.js';
import { element, show } from './dom.js';
import { recall, remember } from './settings.js';

/** A longer list starts folded. */
const MOST_UNFOLDED = 12;

export class Chooser {
  #ids: string[] = [];
  /** The unticked are remembered, so that a kernel which is new to the page starts ticked. */
  readonly #unticked = new Set<string>(JSON.parse(recall('unticked') ?? '[]'));

  constructor(listing: Listing) {
    element('#kernels').addEventListener('change', ({ target }) => {
      const { value, checked } = target as HTMLInputElement;
      this.#tick([value], checked);
    });
    element('#all').addEventListener('click', () => this.#tick(this.#ids, true));
    element('#none').addEventListener('click', () => this.#tick(this.#ids, false));
    element<HTMLDetailsElement>('#chooser').open = listing.kernels.length <= MOST_UNFOLDED;
    this.#show(listing);
  }

  get ticked(): string[] {
    return this.#ids.filter((id) => !this.#unticked.has(id));
  }

  /**
   * Shows the list as it is now, and gives the ids to run. One that was ticked and has gone is among them, so that the
   * run says so. New kernels join only if every kernel was ticked.
   */
  update(listing: Listing): string[] {
    const { ticked } = this;
    const added = listing.kernels.map(({ id }) => id).filter((id) => !this.#ids.includes(id));
    const joins = ticked.length === this.#ids.length;
    this.#tick(added, joins);
    this.#show(listing);
    return joins ? [...ticked, ...added] : ticked;
  }

  #show({ kernels }: Listing): void {
    this.#ids = kernels.map(({ id }) => id);
    const boxes = kernels.map(
      ({ id, label, error }) =>
        html`<label class="tick ${error && 'unavailable'}"><input type="checkbox" value="${id}"> ${printable(label)}</label>`,
    );
    const errors = kernels.flatMap(({ error }) =>
      error ? [html`<article class="warning">${message(error)}</article>`] : [],
    );
    show('#kernels', boxes);
    show('#broken', errors);
    this.#tick([], true);
  }

  #tick(ids: readonly string[], ticked: boolean): void {
    for (const id of ids) this.#unticked[ticked ? 'delete' : 'add'](id);
    remember('unticked', JSON.stringify([...this.#unticked]));
    for (const box of element('#kernels').querySelectorAll('input')) box.checked = !this.#unticked.has(box.value);
    element('#chosen').textContent = `(${this.ticked.length} of ${this.#ids.length})`;
  }
}
