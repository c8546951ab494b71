// Finds and starts an installed Chrome or Chromium, headless.

import { spawn } from 'node:child_process';
import { accessSync, constants, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { UnavailableError } from '../../../src/errors.js';
import { orElse } from '../../or-else.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];

const INSTALLED = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  ...[process.env.PROGRAMFILES, process.env.LOCALAPPDATA].flatMap((folder) =>
    folder ? [join(folder, 'Google/Chrome/Application/chrome.exe')] : [],
  ),
];

export const CHROME_FLAGS = [
  // This also allows the software adapter, where there is no GPU.
  '--enable-unsafe-webgpu',
  '--no-first-run',
  '--no-proxy-server',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-dev-shm-usage',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export function findChrome(): string {
  const { CHROME_PATH, PATH = '' } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const isExecutable = (path: string) => orElse(() => accessSync(path, constants.X_OK) === undefined, false);
  const found = (CHROME_PATH ? [CHROME_PATH] : [...onPath, ...INSTALLED]).find(isExecutable);
  if (found) return found;
  if (CHROME_PATH) throw new UnavailableError(`CHROME_PATH is ${CHROME_PATH}, which is no program.`);
  throw new UnavailableError('Found no Chrome or Chromium. Install one, or set CHROME_PATH.');
}

/** `ended` resolves to the browser's last words, once it has gone and its profile with it. */
export function startChrome(program: string, url: string): { ended: Promise<string>; stop(): void } {
  const profile = mkdtempSync(join(tmpdir(), 'tilecheck-chrome-'));
  // Chrome refuses its sandbox to root. It exits when the debugging pipe closes, so it cannot outlive this process.
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const flags = [...CHROME_FLAGS, '--headless', '--remote-debugging-pipe', `--user-data-dir=${profile}`, ...sandbox];
  const child = spawn(program, [...flags, url], { stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'] });
  let lastWords = '';
  child.stderr?.on('data', (text) => {
    lastWords = (lastWords + text).slice(-600);
  });
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', () => resolve(lastWords.trim()));
  }).finally(() => rmSync(profile, { recursive: true, force: true, maxRetries: 5 }));
  return { ended, stop: () => child.kill('SIGKILL') };
}
