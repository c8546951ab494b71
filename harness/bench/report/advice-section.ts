// A kernel's profile on the benchmark's page: the advice, each piece at its line, and the counts behind it.

import { type Advice, countRows, type Profile } from '../../profile/profile.js';
import { framed, message } from '../../report/html/code.js';
import { html, type Markup } from '../../report/html/markup.js';
import { textTable } from '../../report/html/table.js';
import { printable } from '../../report/printable.js';
import { shapeLabel } from '../comparison.js';

const placeOf = ({ place, where }: Pick<Advice, 'place' | 'where'>) =>
  html`${framed(place)}${where && html`<p class="faint">${printable(where)}</p>`}`;

const adviceOf = (advice: Advice) => html`<article class="advice"><h3>${printable(advice.name)}</h3>
${message(advice.message)}<p><strong>${printable(advice.change)}</strong></p>${placeOf(advice)}</article>`;

export function adviceSection(profile: Profile): Markup {
  const { kernel, chosen, shape, pass, loop, advice, reason } = profile;
  const title = `Advice on ${kernel}${chosen ? ` = ${chosen}` : ''}`;
  const counted = ['Counts', shape && `at ${shapeLabel(shape)}`, pass && `in ${pass}`].filter(Boolean).join(' ');
  const body = reason
    ? message(`It was not counted: ${reason}`, 'unavailable')
    : html`${advice.length > 0 ? advice.map(adviceOf) : html`<p>The counts suggest no change.</p>`}
<details class="part counts" open><summary>${printable(counted)}</summary>
${textTable(counted, ['count', 'value'], 1, countRows(profile))}${loop && html`<p>The k loop is here.</p>${placeOf(loop)}`}</details>`;
  return html`<section><h2>${printable(title)}</h2>${body}</section>`;
}
