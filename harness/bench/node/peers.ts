// Installs and loads the libraries that `bench --peers` times. They live in a folder of their own, outside any project.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import type { BackendKind } from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import { acceptSharedViews } from '../../../src/node/shared-views.js';
import type { Host } from '../../model/subject.js';
import { INSTALL_PEERS, peersFolder } from '../../node/peers-folder.js';
import { orElse } from '../../or-else.js';
import { PEERS } from '../peers/list.js';
import type { PeerSettings } from '../peers/peer.js';
import { benchSession } from '../session.js';
import { notebook } from './notebook.js';

const PROJECT_NAME = 'tilecheck-peers';
const PACKAGES: Record<string, string> = Object.assign({}, ...Object.values(PEERS).map(({ packages }) => packages));

function manifestIn(...folder: string[]): { name?: string; version?: string } {
  const path = join(peersFolder(), ...folder, 'package.json');
  return orElse(() => JSON.parse(readFileSync(path, 'utf8')) ?? {}, {});
}

const missingPackages = () =>
  Object.entries(PACKAGES).flatMap(([name, version]) =>
    manifestIn('node_modules', name).version === version ? [] : [`${name}@${version}`],
  );

export function checkPeersInstalled(): void {
  const missing = missingPackages();
  if (missing.length === 0) return;
  throw new UnavailableError(`${peersFolder()} lacks ${missing.join(', ')}. ${INSTALL_PEERS}`);
}

/** Returns a line for the user. */
export function installPeers(): string {
  const folder = peersFolder();
  if (missingPackages().length === 0) return `The peers are already in ${folder}.`;
  const isInUse = ['package.json', 'node_modules'].some((name) => existsSync(join(folder, name)));
  if (isInUse && manifestIn().name !== PROJECT_NAME) {
    throw new UsageError(`${folder} holds another project. Set TILECHECK_PEERS to an empty folder.`);
  }
  mkdirSync(folder, { recursive: true });
  const project = { name: PROJECT_NAME, private: true, dependencies: PACKAGES };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(project, null, 2)}\n`);
  const install = 'npm install --prefix . --ignore-scripts --no-audit --no-fund';
  const { status } = spawnSync(install, { cwd: folder, shell: true, stdio: 'inherit' });
  if (status !== 0) throw new UnavailableError(`npm could not install the peers in ${folder}; its reason is above.`);
  return `Installed ${Object.keys(PACKAGES).join(', ')} in ${folder}.`;
}

/** Peers look for WebGPU where a browser has it, and get the Dawn instance that tilecheck's own kernels use. */
async function exposeWebGpu(): Promise<void> {
  const { gpu } = await (await import('../../../src/node/dawn.js')).findAdapter();
  Object.assign(globalThis, (await import('webgpu')).globals);
  acceptSharedViews();
  Object.defineProperty(globalThis, 'navigator', { value: { gpu, userAgent: 'Node.js' }, configurable: true });
}

/** `require` refuses a `.js` file in a package of ES modules. */
function runCommonJs(path: string) {
  const module = { exports: {} };
  const scope = { module, exports: module.exports, require: createRequire(path), __dirname: dirname(path) };
  compileFunction(readFileSync(path, 'utf8'), Object.keys(scope), { filename: path })(...Object.values(scope));
  return module.exports;
}

async function peerLoader(backend: BackendKind): Promise<PeerSettings['load']> {
  if (backend === 'wgsl') await exposeWebGpu();
  const require = createRequire(join(peersFolder(), 'package.json'));
  return async (specifier, { fresh, format } = {}) => {
    const path = join(peersFolder(), 'node_modules', specifier);
    if (format === 'commonjs') return runCommonJs(path);
    if (format === 'module' || path.endsWith('.mjs')) return import(pathToFileURL(path).href);
    for (const loaded of fresh ? Object.keys(require.cache) : []) {
      if (loaded.startsWith(realpathSync(peersFolder()))) delete require.cache[loaded];
    }
    return require(path.endsWith('.js') ? path : specifier);
  };
}

/** The benchmark's session in a child process, where the peers can be loaded too. */
export default (host: Host) => benchSession({ ...host, peerLoader, notebook });
