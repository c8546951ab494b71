// Takes the live page from a press of Test or Benchmark to the end of that run.

import { messageOf } from '../../../src/errors.js';
import { command, message } from '../../report/html/code.js';
import { describeCell } from '../../report/html/heat-map.js';
import { bringToLife, copyCommands, inspectHeatMaps, revealMarks } from '../../report/html/interaction.js';
import { html } from '../../report/html/markup.js';
import type { Job, Listing } from '../job.js';
import { runBenchmark } from './bench-run.js';
import { Chooser } from './chooser.js';
import { element, field } from './dom.js';
import { confirmServer, fetchJob, fetchListing, ServerLost, watchServer } from './server-link.js';
import { FieldError, keepFields, readSeed, readShapes, readThreads } from './settings.js';
import { runTest } from './test-run.js';
import { type Ending, type Progress, STOPPED, showEnding, showStart, showStatus } from './view.js';

interface Action {
  timing: boolean;
  run(job: Job, progress: Progress, signal: AbortSignal): Promise<Ending>;
}

/** By the id of its form. Each reads its fields at once, and throws a FieldError if one is wrong. */
const ACTIONS: Record<string, () => Action> = {
  test() {
    const settings = { seed: readSeed(), quick: field('quick').checked };
    return { timing: false, run: (job, ...rest) => runTest(job, settings, ...rest) };
  },
  bench() {
    const settings = {
      seed: readSeed(),
      shapes: readShapes(),
      threads: readThreads(),
      explain: field('explain').checked,
    };
    return { timing: true, run: (job, ...rest) => runBenchmark(job, settings, ...rest) };
  },
};

function endingOfError(error: unknown, restart = 'tilecheck serve'): Ending {
  const status = 'unavailable';
  if (!(error instanceof ServerLost))
    return {
      status,
      says: 'No verdict: the run ended in an error.',
      blocks: [html`<div>${message(messageOf(error))}</div>`],
    };
  const advice = html`<p>Start it again in the same folder, and then try again here.</p>`;
  return { status, says: 'No verdict: the server has stopped.', blocks: [advice, command(restart)] };
}

class LivePage {
  readonly #chooser: Chooser;
  #restart: string;

  constructor(listing: Listing) {
    this.#chooser = new Chooser(listing);
    this.#restart = listing.command;
  }

  async submit(form: HTMLFormElement): Promise<void> {
    const action = this.#actionOf(form);
    if (!action) return;
    const [stop, over] = [new AbortController(), new AbortController()];
    const [button, starter] = [element('#stop'), document.activeElement as HTMLElement];
    const progress = showStart(stop.signal);
    button.addEventListener('click', () => stop.abort(), { signal: over.signal });
    button.focus();

    const running = this.#run(action, progress, stop.signal)
      .catch((error) => (stop.signal.aborted ? STOPPED : Promise.reject(error)))
      .finally(() => stop.signal.aborted || confirmServer());
    const ending = await Promise.race([running, watchServer(over.signal)]).catch((error) =>
      endingOfError(error, this.#restart),
    );
    stop.abort();
    over.abort();

    const hadFocus = document.activeElement === button;
    showEnding(ending);
    // Focus in a field would bring up a phone's keyboard, over the results.
    const next = matchMedia('(pointer: coarse)').matches ? form.querySelector('button') : starter;
    if (hadFocus) next?.focus({ preventScroll: true });
  }

  /** Nothing, and a word on why, if the settings allow no run. */
  #actionOf(form: HTMLFormElement): Action | undefined {
    const refuse = (says: string, input: HTMLElement) => {
      showStatus(`✗ ${says}`, 'fail');
      input.focus();
      return undefined;
    };
    if (this.#chooser.ticked.length === 0) return refuse('Tick at least one kernel.', element('#chooser summary'));
    try {
      return ACTIONS[form.id]();
    } catch (error) {
      if (!(error instanceof FieldError)) throw error;
      error.input.setAttribute('aria-invalid', 'true');
      return refuse(error.message, error.input);
    }
  }

  /** The kernels are listed and compiled anew for each run, so that an edited kernel is the one that runs. */
  async #run({ timing, run }: Action, progress: Progress, signal: AbortSignal): Promise<Ending> {
    progress.doing('compiling');
    const listing = await fetchListing(signal);
    this.#restart = listing.command;
    const job = await fetchJob({ ids: this.#chooser.update(listing), timing }, signal);
    progress.doing('starting');
    return run(job, progress, signal);
  }
}

export async function startLivePage(): Promise<void> {
  bringToLife(describeCell, inspectHeatMaps, copyCommands, revealMarks);
  keepFields();
  try {
    const page = new LivePage(await fetchListing());
    document.addEventListener('submit', (event) => {
      event.preventDefault();
      page.submit(event.target as HTMLFormElement);
    });
    element<HTMLFieldSetElement>('#settings').disabled = false;
    showStatus('Ready.');
  } catch (error) {
    showStatus(`The kernels cannot be listed. ${messageOf(error) || 'Start the server again.'} Then reload.`, 'fail');
  }
}
