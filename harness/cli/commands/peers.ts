// `tilecheck peers`: installs the libraries that `bench --peers` times.

import type { Command } from 'commander';

export function define(program: Command): void {
  program
    .command('peers')
    .description('install the libraries that bench --peers times (in the cache folder, or in TILECHECK_PEERS)')
    .action(async () => console.log((await import('../../bench/node/peers.js')).installPeers()));
}
