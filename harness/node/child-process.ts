// Workers as child processes: a looping shader or a crashing driver cannot be stopped any other way.

import { fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { OPTIMIZING_TIER_FLAGS, RELAXED_SIMD_FLAGS } from '../../src/node/wasm-flags.js';
import { type Methods, Remote, type Worker } from '../isolation/channel.js';
import { orElse } from '../or-else.js';

const CLOCK_TICKS_A_SECOND = 100;
const KEPT_ERROR_OUTPUT = 2000;

/** Only Linux tells it. Elsewhere this throws, and a timeout goes by the clock. */
function cpuSecondsOf(pid: number | undefined): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_A_SECOND;
}

/** Whatever the child prints is dropped, but for its last words if it dies. */
function spawnChild(session: URL, v8Flags: readonly string[]): Worker {
  const child = fork(new URL('./worker-process.js', import.meta.url), [session.href], {
    execArgv: [...v8Flags],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let lastWords = '';
  child.stderr?.on('data', (text) => {
    lastWords = (lastWords + text).slice(-KEPT_ERROR_OUTPUT);
  });
  return {
    // A failed send shows as the child's exit.
    post: (message) => child.send(message as object, () => {}),
    listen: (handler) => child.on('message', handler),
    onExit(handler) {
      child.on('error', (error) => handler(`the process failed: ${error.message}`));
      child.on('close', (code, signal) => {
        const said = lastWords.trim().split('\n').slice(-6).join('\n');
        handler(`the process ended with ${signal ?? `exit code ${code}`}${said && `: ${said}`}`);
      });
    },
    cpuSeconds: () => orElse(() => cpuSecondsOf(child.pid), undefined),
    kill: () => child.kill('SIGKILL'),
  };
}

/** `session` is a module whose default export makes the methods from a Host. The child starts at the first call. Close it when done. */
export function startWorker<Session extends Methods>(
  session: URL,
  v8Flags: readonly string[] = OPTIMIZING_TIER_FLAGS,
): Remote<Session> {
  return new Remote((unflagged) => spawnChild(session, unflagged ? [] : [...RELAXED_SIMD_FLAGS, ...v8Flags]));
}
