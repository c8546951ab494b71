// Finds the drivers that Dawn could use on this machine, best first.

import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { UsageError } from '../errors.js';
import { cacheFolder } from './cache.js';

export type SoftwareDriver = 'swiftshader' | 'lavapipe';

export interface Driver {
  name: 'system' | 'custom' | SoftwareDriver;
  /** Its Vulkan manifest. The system's drivers have none: the platform finds those. */
  manifest?: string;
  /** A Vulkan loader that came with it. */
  loader?: string;
}

const CHROME_FOLDERS = ['/opt/google/chrome', '/opt/google/chrome-beta', '/opt/google/chrome-unstable'];
const CHROMIUM_FOLDERS = ['/usr/lib/chromium', '/usr/lib/chromium-browser', '/usr/lib64/chromium-browser'];
const BROWSER_FOLDERS = [...CHROME_FOLDERS, '/opt/microsoft/msedge', ...CHROMIUM_FOLDERS];

export const SWIFTSHADER_FILES = ['vk_swiftshader_icd.json', 'libvulkan.so.1', 'libvk_swiftshader.so'];

/** Where `doctor --install-driver` puts a driver. */
export const installFolder = (name: SoftwareDriver): string => join(cacheFolder(), 'drivers', name);

/** A run with a cache of its own still finds the drivers in the usual one. */
const installFolders = (name: SoftwareDriver): string[] => [
  ...new Set([installFolder(name), join(envPaths('tilecheck', { suffix: '' }).cache, 'drivers', name)]),
];

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

const ifExists = (path: string) => (existsSync(path) ? path : undefined);

function swiftShaderIn(folder: string): Driver[] {
  const [manifest, loader, library] = SWIFTSHADER_FILES.map((name) => ifExists(join(folder, name)));
  return manifest && library ? [{ name: 'swiftshader', manifest, loader }] : [];
}

const isLavapipe = (manifest: string) => /lvp_icd[^/]*\.json$/.test(manifest);

function lavapipeIn(prefix: string): Driver[] {
  const loader = ifExists(join(prefix, 'lib', 'libvulkan.so.1'));
  const manifests = entriesOf(join(prefix, 'share', 'vulkan', 'icd.d')).filter(isLavapipe);
  return manifests.map((manifest) => ({ name: 'lavapipe', manifest, loader }));
}

/** Playwright and Puppeteer keep their browsers two and three folders down. */
function downloadedBrowserFolders(): string[] {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return [join(cache, 'ms-playwright'), join(cache, 'puppeteer', 'chrome')].flatMap(entriesOf).flatMap(entriesOf);
}

/** Asking Dawn when the loader would find nothing only prints warnings. */
function systemHasDrivers(): boolean {
  const { env } = process;
  if (process.platform !== 'linux' || env.VK_DRIVER_FILES || env.VK_ICD_FILENAMES || env.VK_ADD_DRIVER_FILES)
    return true;
  const roots = [
    '/etc',
    '/usr/local/etc',
    env.XDG_CONFIG_HOME || join(homedir(), '.config'),
    env.XDG_DATA_HOME || join(homedir(), '.local', 'share'),
    ...(env.XDG_CONFIG_DIRS || '/etc/xdg').split(delimiter),
    ...(env.XDG_DATA_DIRS || '/usr/local/share:/usr/share').split(delimiter),
  ];
  return roots.some((root) => entriesOf(join(root, 'vulkan', 'icd.d')).length > 0);
}

export function installedDrivers(): Driver[] {
  const system: Driver[] = systemHasDrivers() ? [{ name: 'system' }] : [];
  if (process.platform !== 'linux') return system;
  const folders = [...BROWSER_FOLDERS, ...downloadedBrowserFolders(), ...installFolders('swiftshader')];
  const prefixes = [process.env.CONDA_PREFIX, ...installFolders('lavapipe')].filter((prefix) => prefix !== undefined);
  return [...system, ...folders.flatMap(swiftShaderIn), ...prefixes.flatMap(lavapipeIn)];
}

/** The installed drivers that TILECHECK_DRIVER allows. */
export function allowedDrivers(): Driver[] {
  const choice = process.env.TILECHECK_DRIVER;
  if (!choice) return installedDrivers();
  if (choice === 'none') return [];
  if (choice === 'system') return [{ name: 'system' }];
  const named = () => installedDrivers().filter(({ name }) => name === choice);
  if (choice === 'swiftshader') return named();
  if (choice === 'lavapipe') return [...named(), ...lavapipeIn('/usr')];
  if (!choice.endsWith('.json') || !existsSync(choice)) {
    const allowed = "system, swiftshader, lavapipe, none, or the path of a Vulkan driver's .json manifest";
    throw new UsageError(`TILECHECK_DRIVER is "${choice}". Set it to ${allowed}.`);
  }
  const manifest = resolve(choice);
  return [{ name: 'custom', manifest, loader: ifExists(join(dirname(manifest), 'libvulkan.so.1')) }];
}
