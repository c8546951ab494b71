// A plot as a ranking for each shape. Every bar has its name beside it, and the text keeps its size on any screen.

import { html, type Markup } from '../../report/html/markup.js';
import { printable } from '../../report/printable.js';
import type { Result } from '../results.js';
import type { Plot, Series } from './series.js';
import { bounds, rate, times } from './tables.js';

function versus({ kernel, versusBaseline: interval, baselineVerdict }: Result, baseline?: string): string | undefined {
  if (!interval) return kernel === baseline ? 'the baseline' : undefined;
  const doubt = baselineVerdict === 'indistinguishable' ? ', too close to tell' : '';
  return `${times(interval.ratio)} the baseline (${bounds(interval)})${doubt}`;
}

function bar(result: Result, { name, colour, outline }: Series, ranking: readonly Result[], baseline?: string): Markup {
  const ratio = versus(result, baseline);
  const [fastest] = ranking;
  const percent = ((100 * Number(result.gflops)) / Number(fastest.gflops)).toFixed(1);
  const isFastest = ranking.length > 1 && result.gflops === fastest.gflops;
  return html`<li class="${colour}">
<span class="name"><svg width="14" height="14" aria-hidden="true"><path d="M7 7${outline}"/></svg> ${printable(name)}${isFastest && html` <strong class="fastest">fastest</strong>`}</span>
<span class="rate">${rate(result.gflops)}</span>
<svg class="bar" height="8" aria-hidden="true"><rect width="${percent}%" height="8" rx="2"/></svg>${ratio && html`<span class="versus">${ratio}</span>`}</li>`;
}

export function rankings({ rows, seriesOf }: Plot, baseline?: string): Markup {
  const cards = rows.map(
    ({ label, results }) => html`<div class="ranking"><h3>${printable(label)} <span class="faint">GFLOP/s</span></h3>
<ol>${results.map((result) => bar(result, seriesOf(result), results, baseline))}</ol></div>`,
  );
  return html`<div class="rankings">${cards}</div>`;
}
