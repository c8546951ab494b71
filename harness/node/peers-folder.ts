// Where `tilecheck peers` installs the peers, outside any project.

import { join, resolve } from 'node:path';
import { cacheFolder } from '../../src/node/cache.js';
import { isPeerPackage } from '../peer-packages.js';

export const peersFolder = (): string => resolve(process.env.TILECHECK_PEERS || join(cacheFolder(), 'peers'));

export const INSTALL_PEERS = 'Install the peers with `tilecheck peers`, or `npm run peers` in a clone.';

export function lacksPackage(name: string): string {
  return `it needs the package ${name}, which is not installed. ${isPeerPackage(name) ? INSTALL_PEERS : `Run \`npm install ${name}\`.`}`;
}
