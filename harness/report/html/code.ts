// Users' code and commands on a page: code frames, whole files, and commands to copy.

import type { SourcePlace } from '../../../src/errors.js';
import { describePlace } from '../../../src/text/code-frame.js';
import { printable, printableLines } from '../printable.js';
import { pasteable } from '../replay.js';
import { html, type Markup } from './markup.js';

const lines = (text: string) => printableLines(text.replaceAll('\t', '  '));

/** It may scroll sideways, so the keyboard must be able to reach it. */
const preformatted = (text: string) => html`<pre tabindex="0">${lines(text)}</pre>`;

/** The first line is a sentence, and any others are a code frame or a compiler's output, whose columns matter. */
export function message(text: string, kind = ''): Markup {
  const [first, ...rest] = text.split('\n');
  return html`<p class="${kind}">${printable(first)}</p>${rest.length > 0 && preformatted(rest.join('\n'))}`;
}

export const framed = (place: SourcePlace): Markup =>
  html`<div class="frame"><code>${printable(describePlace(place))}</code>${place.frame && preformatted(place.frame)}</div>`;

/** A whole file with its lines numbered. `marked` lines carry `label`, so that colour is not the only sign. */
export function listing(text: string, marked: readonly number[] = [], label = ''): Markup {
  const rows = text
    .trimEnd()
    .split(/\r\n|[\r\n]/)
    .map((line, before) =>
      marked.includes(before + 1)
        ? html`<mark class="line" title="${label}">${lines(line)}</mark>`
        : html`<span class="line">${lines(line)}</span>`,
    );
  return html`<pre class="listing" tabindex="0"><code>${rows}</code></pre>`;
}

export const command = (text: string): Markup =>
  html`<div class="copyable"><pre class="command">${printable(pasteable(text))}</pre><button type="button" class="copy">Copy</button></div>`;
