// The script of the page that the server hands out: for `serve`, or for `test --browser`.

import { runHeadless } from './headless-run.js';
import { startLivePage } from './live/controller.js';
import { fetchJob } from './live/server-link.js';

const job = document.querySelector('main[data-headless]') && (await fetchJob({}));
if (job?.run) await runHeadless(job, job.run);
else await startLivePage();
