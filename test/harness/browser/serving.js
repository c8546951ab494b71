// Starts `tilecheck serve`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { MAIN, ROOT } from '../../support/cli.js';

export async function serve(kernels) {
  const child = spawn(process.execPath, [MAIN, 'serve', ...kernels], {
    cwd: ROOT,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = await once(child.stdout, 'data');
  return { url: String(line).match(/http\S+/)[0], stop: () => child.kill() };
}
