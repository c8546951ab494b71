// The live page as the server sends it. Its script fills in the kernels, the status and the results.

import { BENCH_STYLES } from '../../bench/report/html.js';
import { html, page } from '../../report/html/markup.js';
import liveStyle from './live.css.js';

const POLICY = "default-src 'self'; img-src data:";

const SCRIPT = html`<script type="module" src="page.js"></script>`;

// Each action has a form of its own, so that Enter in a field starts the action that reads it.
const BODY = html`<main>
<h1>tilecheck</h1>
<fieldset id="settings" disabled>
<details id="chooser" class="card">
<summary>Kernels <span id="chosen" class="faint"></span></summary>
<p><button type="button" id="all">All</button> <button type="button" id="none">None</button></p>
<div id="kernels"></div>
</details>
<div id="broken"></div>
<div class="actions">
<form id="test" class="card">
<label>Seed <input name="seed" inputmode="numeric" placeholder="a fresh one" autocomplete="off"></label>
<label class="tick"><input name="quick" type="checkbox"> quick</label>
<button class="primary">Test</button>
</form>
<form id="bench" class="card">
<label class="wide">Shapes <input name="shapes" placeholder="128x384x384; 1x768x768" autocomplete="off" autocapitalize="none" spellcheck="false"></label>
<label class="narrow">Threads <input name="threads" inputmode="numeric" value="1" autocomplete="off"></label>
<label class="tick"><input name="explain" type="checkbox"> explain</label>
<button class="primary">Benchmark</button>
</form>
</div>
</fieldset>
<div id="bar">
<div><p id="status" role="status">Loading…</p><p id="doing" class="faint"></p></div>
<span id="download"></span><button type="button" id="stop" hidden>Stop</button>
<progress aria-label="Progress" hidden></progress>
</div>
<div id="results"></div>
</main>`;

export const LIVE_PAGE = page('tilecheck', html`${BODY}${SCRIPT}`, {
  policy: POLICY,
  styles: [...BENCH_STYLES, liveStyle],
});

export const HEADLESS_PAGE = page('tilecheck', html`<main data-headless></main>${SCRIPT}`, { policy: POLICY });
