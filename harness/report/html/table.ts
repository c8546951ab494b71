// A table that scrolls sideways on a narrow screen, while the rest of the page stays put.

import { printable } from '../printable.js';
import { html, type Markup } from './markup.js';

/** The first `labels` columns hold names, and the rest figures. */
export function table(title: string, head: readonly string[], labels: number, rows: readonly Markup[]): Markup {
  const headings = head.map(
    (name, column) => html`<th scope="col" class="${column >= labels && 'figure'}">${printable(name)}</th>`,
  );
  return html`<div class="scroll" tabindex="0" role="region" aria-label="${title}"><table>
<thead><tr>${headings}</tr></thead>
<tbody>${rows.map((cells) => html`<tr>${cells}</tr>\n`)}</tbody></table></div>`;
}

export function textTable(title: string, head: readonly string[], labels: number, rows: readonly string[][]): Markup {
  const cell = (text: string, column: number) =>
    html`<td class="${column >= labels && 'figure'}">${printable(text)}</td>`;
  return table(
    title,
    head,
    labels,
    rows.map((cells) => html`${cells.map(cell)}`),
  );
}
