// The status bar and the results of the live page.

import { html, type Markup } from '../../report/html/markup.js';
import { printable } from '../../report/printable.js';
import { element, show } from './dom.js';

const MARKS = { pass: '✓', fail: '✗', unavailable: '–' };

/** How a run ended. */
export interface Ending {
  /** `unavailable` is for a run that has no verdict. */
  status: keyof typeof MARKS;
  says: string;
  blocks: Markup[];
  download?: { name: string; report: unknown };
}

export const STOPPED: Ending = { status: 'unavailable', says: 'Stopped, so there is no verdict.', blocks: [] };

/** What a run shows while it goes on. */
export interface Progress {
  /** With no `share`, how much is left is unknown. */
  doing(what: string, share?: number): void;
  results(blocks: Markup[]): void;
}

export function showStatus(text: string, kind = ''): void {
  Object.assign(element('#status'), { textContent: text, className: kind });
  element('#doing').textContent = '';
}

function offerDownload(download: Ending['download']): void {
  const earlier = element<HTMLAnchorElement>('#download a');
  if (earlier) URL.revokeObjectURL(earlier.href);
  const url =
    download && URL.createObjectURL(new Blob([JSON.stringify(download.report, null, 2)], { type: 'application/json' }));
  show('#download', download ? [html`<a href="${url}" download="${download.name}">Download JSON</a>`] : []);
}

function setRunning(isRunning: boolean): void {
  element<HTMLFieldSetElement>('#settings').disabled = isRunning;
  for (const selector of ['#stop', 'progress']) element(selector).hidden = !isRunning;
}

/** Clears the last run. The new one can show nothing once `signal` has ended it. */
export function showStart(signal: AbortSignal): Progress {
  setRunning(true);
  offerDownload(undefined);
  show('#results', []);
  showStatus('Running…');
  document.title = 'Running · tilecheck';
  return {
    doing(what, share) {
      if (signal.aborted) return;
      element('#doing').textContent = printable(what);
      if (share === undefined) element('progress').removeAttribute('value');
      else element<HTMLProgressElement>('progress').value = share;
    },
    results(blocks) {
      if (!signal.aborted) show('#results', blocks);
    },
  };
}

export function showEnding({ status, says, blocks, download }: Ending): void {
  setRunning(false);
  showStatus(`${MARKS[status]} ${says}`, status);
  document.title = `${MARKS[status]} ${says} · tilecheck`;
  offerDownload(download);
  show('#results', blocks);
}
