// Starts `tilecheck serve`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { MAIN, ROOT } from '../../support/cli.js';

export async function serve(args, { cwd = ROOT } = {}) {
  const child = spawn(process.execPath, [MAIN, 'serve', ...args], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const [line] = await once(child.stdout, 'data');
  const url = String(line).match(/http\S+/)[0];
  const stop = () => {
    child.kill();
    return exited;
  };
  return { url, port: new URL(url).port, stop };
}
