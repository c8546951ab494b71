// Fetches software drivers into the user's cache folder, through the machine's own package clients and without root.

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UnavailableError } from '../errors.js';
import { installFolder, type SoftwareDriver, SWIFTSHADER_FILES } from './drivers.js';
import { loadDawn } from './load-dawn.js';

const TIMEOUT_MS = 10 * 60_000;

async function call(program: string, args: string[], cwd: string): Promise<void> {
  try {
    await promisify(execFile)(program, args, { cwd, timeout: TIMEOUT_MS, maxBuffer: 2 ** 26 });
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    const lastLine = stderr?.trim().split('\n').at(-1) || messageOf(error);
    throw new UnavailableError(code === 'ENOENT' ? `${program} is not on PATH.` : `${program} failed: ${lastLine}`);
  }
}

/** Debian ships SwiftShader inside Chromium's package. apt keeps its lists in the work folder, so it needs no root. */
async function fetchSwiftShader(target: string, work: string): Promise<void> {
  for (const folder of ['lists/partial', 'cache/archives/partial', 'driver']) {
    mkdirSync(join(work, folder), { recursive: true });
  }
  const options = ['-qq', '-o', `Dir::State::lists=${join(work, 'lists')}`, '-o', `Dir::Cache=${join(work, 'cache')}`];
  // One broken source fails the update, though the others may well have the package.
  await call('apt-get', [...options, 'update'], work).catch(() => {});
  await call('apt-get', [...options, 'download', 'chromium-common'], work);
  const archives = readdirSync(work).filter((name) => name.endsWith('.deb'));
  await call('dpkg-deb', ['--extract', ...archives, 'package'], work);
  for (const name of SWIFTSHADER_FILES) {
    renameSync(join(work, 'package/usr/lib/chromium', name), join(work, 'driver', name));
  }
  rmSync(target, { recursive: true, force: true });
  renameSync(join(work, 'driver'), target);
}

/** A conda prefix holds its own path, so it is made in place. */
async function fetchLavapipe(target: string, work: string): Promise<void> {
  const packages = ['mesa-lavapipe', 'libvulkan-loader'];
  rmSync(target, { recursive: true, force: true });
  const args = ['create', '--yes', '--quiet', '--prefix', target, '--channel', 'conda-forge', ...packages];
  await call('micromamba', args, work).catch((error) => {
    rmSync(target, { recursive: true, force: true });
    throw error;
  });
}

const FETCHERS = { swiftshader: fetchSwiftShader, lavapipe: fetchLavapipe };

/** Throws an UnavailableError that says why, if the driver cannot be had here. */
export async function installDriver(name: SoftwareDriver): Promise<void> {
  if (process.platform !== 'linux') throw new UnavailableError('Drivers are fetched only on Linux.');
  // A driver is of no use without Dawn.
  await loadDawn();
  const target = installFolder(name);
  let work: string | undefined;
  try {
    mkdirSync(dirname(target), { recursive: true });
    work = mkdtempSync(`${target}-`);
    await FETCHERS[name](target, work);
  } catch (error) {
    throw new UnavailableError(messageOf(error));
  } finally {
    if (work) rmSync(work, { recursive: true, force: true });
  }
}
