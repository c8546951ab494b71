// How a kernel is built, and which of its lines never ran. Each part is folded away until it is wanted.

import { counted } from '../../counted.js';
import type { GeneratedShader, KernelParts, SourceListing } from '../../model/parts.js';
import type { KernelReport } from '../../model/report.js';
import { printable } from '../printable.js';
import { listing } from './code.js';
import { html, type Markup } from './markup.js';
import { textTable } from './table.js';

const DECODED = { a: 'A[i, p]', b: 'B[p, j]' } as const;
const MOST_LINES_NAMED = 12;

const folded = (title: string, content: Markup, open = false) =>
  html`<details class="part"${open && html` open`}><summary>${printable(title)}</summary>${content}</details>`;

function fieldsOf({ fields, decode = {} }: KernelParts): Markup | undefined {
  if (!fields) return undefined;
  const rows = fields.map(({ name, type, over, buffer = '', is = '' }) => [name, type, over.join(', '), buffer, is]);
  const rules = (['a', 'b'] as const).map(
    (side) => decode[side] && html`<p><code>${DECODED[side]} = ${printable(decode[side])}</code></p>`,
  );
  const head = ['field', 'type', 'over', 'in the buffer', 'computed as'];
  return folded(counted(fields.length, 'field'), html`${textTable('Fields', head, head.length, rows)}${rules}`);
}

function passesOf({ passes }: KernelParts): Markup | undefined {
  const items = passes?.map(
    ({ entry, source }) => html`<li><code>${printable(entry)}</code> in ${printable(source)}</li>`,
  );
  return items && folded(`${items.length} passes`, html`<ol>${items}</ol>`);
}

const shaderOf = ({ name, case: id, source }: GeneratedShader, before: number) =>
  folded(
    `Generated shader ${before + 1}${name && `: ${name}`}`,
    html`<p class="faint">First seen at <code>${printable(id)}</code></p>${listing(source)}`,
  );

function sourceOf({ file, text, unreached }: SourceListing, isWarned: boolean): Markup {
  const named = unreached.slice(0, MOST_LINES_NAMED).join(', ') + (unreached.length > MOST_LINES_NAMED ? ', …' : '');
  const title = `${file}: code that never ran starts on ${unreached.length > 1 ? 'lines' : 'line'} ${named}`;
  return folded(title, listing(text, unreached, 'never ran'), isWarned);
}

export function partsOf({ parts = {}, sources = [], warnings }: KernelReport): Markup[] {
  const isWarned = warnings.some(({ name }) => name === 'unreached-code');
  return [
    ...sources.map((source) => sourceOf(source, isWarned)),
    fieldsOf(parts),
    passesOf(parts),
    ...(parts.shaders ?? []).map(shaderOf),
  ].filter((part) => part !== undefined);
}
