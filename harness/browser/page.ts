// The page of `tilecheck serve`.

import { parse } from 'devalue';
import { messageOf } from '../../src/errors.js';
import { benchMarkup } from '../bench/report/html.js';
import { type BenchOptions, runBench } from '../bench/run.js';
import { freshSeed, type RunChecksOptions, runChecks } from '../check/run.js';
import { parseShape } from '../files/shapes.js';
import type { KernelReport } from '../model/report.js';
import { describeCell, inspectHeatMaps } from '../report/html/heat-map.js';
import { html, type Markup } from '../report/html/markup.js';
import { reportBody } from '../report/html/report.js';
import { printable } from '../report/printable.js';
import { runHeadless } from './headless-run.js';
import { entryOf, type Job, type ServedKernel } from './job.js';
import { browserPlatform } from './platform.js';

const BENCH_SECONDS = 0.2;

const element = <T extends HTMLElement>(selector: string) => document.querySelector(selector) as T;

function show(selector: string, markup: Markup): void {
  element(selector).innerHTML = markup.source;
}

function showProgress(text: string, share: number): void {
  element('#status').textContent = text;
  element<HTMLProgressElement>('progress').value = share;
}

function offerDownload(name: string, document: unknown): void {
  const url = URL.createObjectURL(new Blob([JSON.stringify(document, null, 2)], { type: 'application/json' }));
  show('#download', html`<a href="${url}" download="${name}">Download JSON</a>`);
}

const seedOf = (form: FormData) => (form.get('seed') ? Number(form.get('seed')) : freshSeed());

async function test({ version }: Job, kernels: ServedKernel[], form: FormData): Promise<string> {
  const seed = seedOf(form);
  const platform = browserPlatform(version);
  const finished: KernelReport[] = [];
  const options: RunChecksOptions = {
    seed,
    quick: form.has('quick'),
    inBrowser: true,
    onProgress({ name }, done, total) {
      const share = (finished.length + done / total) / kernels.length;
      showProgress(`${printable(name)}: ${done} of ${total} cases`, share);
    },
    onKernel(kernel) {
      finished.push(kernel);
      const environment = platform.environment();
      show('#results', reportBody({ schema: 1, seed, ok: false, environment, kernels: finished }));
    },
  };
  const report = await runChecks(kernels.map(entryOf), options, platform);
  show('#results', reportBody(report));
  offerDownload('tilecheck-test.json', report);
  return report.ok ? '✓ Passed.' : '✗ Did not pass.';
}

async function bench({ version }: Job, kernels: ServedKernel[], form: FormData): Promise<string> {
  const labels = String(form.get('shapes')).split(/[\s,]+/);
  const shapes = labels.filter(Boolean).map(parseShape);
  const options: BenchOptions = {
    autos: [],
    autoTypes: [],
    backends: [...new Set(kernels.map(({ info }) => info.backend))],
    shapes: shapes.length > 0 ? shapes : undefined,
    threads: [Number(form.get('threads'))],
    peers: false,
    seconds: BENCH_SECONDS,
    seed: seedOf(form),
    onProgress(doing) {
      element('#status').textContent = printable(doing);
      element('progress').removeAttribute('value');
    },
  };
  const report = await runBench(kernels.map(entryOf), options, browserPlatform(version));
  show('#results', benchMarkup(report));
  offerDownload('tilecheck-bench.json', report);
  return report.ok ? '✓ Timed.' : '✗ A kernel was wrong, and has no time.';
}

function showControls({ kernels }: Job): void {
  const boxes = kernels.map(
    ({ info }, index) =>
      html`<label><input type="checkbox" name="kernel" value="${index}" checked> ${printable(info.name)}</label><br>`,
  );
  show(
    'main',
    html`<form><fieldset>
<details><summary>Kernels (${kernels.length})</summary>${boxes}</details>
<p><label>Seed <input name="seed" type="number" min="0" step="1" placeholder="a fresh one"></label>
<label><input name="quick" type="checkbox"> quick</label>
<button value="test">Test</button></p>
<p><label>Shapes <input name="shapes" placeholder="128x384x384, or the models'"></label>
<label>Threads <input name="threads" type="number" min="1" max="64" value="1" required></label>
<button value="bench">Benchmark</button></p>
</fieldset></form>
<progress value="0"></progress><p><span id="status" role="status">Ready.</span> <span id="download"></span></p><div id="results"></div>`,
  );
}

const ACTIONS: Record<string, typeof test> = { test, bench };

async function submit(event: SubmitEvent): Promise<void> {
  event.preventDefault();
  const form = new FormData(element<HTMLFormElement>('form'));
  const controls = element<HTMLFieldSetElement>('fieldset');
  controls.disabled = true;
  for (const selector of ['#download', '#results']) show(selector, html``);
  showProgress('Compiling…', 0);
  try {
    // Fetched anew for each run, so that an edited kernel is the one that runs.
    const job = await fetchJob();
    const chosen = form.getAll('kernel').map((index) => job.kernels[Number(index)]);
    const action = ACTIONS[(event.submitter as HTMLButtonElement).value];
    showProgress(chosen.length > 0 ? await action(job, chosen, form) : 'Choose a kernel.', 1);
  } catch (error) {
    showProgress(`✗ ${messageOf(error)}`, 0);
  }
  controls.disabled = false;
}

async function fetchJob(): Promise<Job> {
  const response = await fetch('job');
  if (!response.ok) throw new Error(await response.text());
  return parse(await response.text());
}

try {
  const job = await fetchJob();
  if (job.run) await runHeadless(job, job.run);
  else {
    showControls(job);
    inspectHeatMaps(describeCell);
    element('form').addEventListener('submit', submit);
  }
} catch (error) {
  show('main', html`<p class="fail">${messageOf(error)}</p>`);
}
