// Finds and fills the elements of the live page.

import { revealMarks } from '../../report/html/interaction.js';
import type { Markup } from '../../report/html/markup.js';

export const element = <T extends HTMLElement>(selector: string) => document.querySelector(selector) as T;

export const field = (name: string) => element<HTMLInputElement>(`input[name="${name}"]`);

const drawnFrom = new WeakMap<Element, string>();

function draw({ source }: Markup): Element {
  const template = Object.assign(document.createElement('template'), { innerHTML: source });
  const block = template.content.children[0];
  drawnFrom.set(block, source);
  return block;
}

/** Each block is one element. One that is shown already stays in place, with its focus and all that was opened in it. */
export function show(selector: string, blocks: readonly Markup[]): void {
  const container = element(selector);
  const wanted = new Set(blocks.map(({ source }) => source));
  for (const old of [...container.children]) if (!wanted.has(drawnFrom.get(old) ?? '')) old.remove();
  for (const [index, block] of blocks.entries()) {
    const rest = [...container.children].slice(index);
    const kept = rest.find((old) => drawnFrom.get(old) === block.source);
    if (kept && kept === rest[0]) continue;
    const placed = container.insertBefore(kept ?? draw(block), rest[0] ?? null);
    if (!kept) revealMarks(placed);
  }
  while (container.children.length > blocks.length) container.lastElementChild?.remove();
}
