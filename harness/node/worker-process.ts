// The child process in which kernels run. Its argument names the session whose calls it answers.

import { Worker as Thread } from 'node:worker_threads';
import { answerCalls } from '../isolation/channel.js';
import { nodeHost } from './host.js';

const SESSIONS = {
  judge: async () => (await import('../isolation/session.js')).judgeSession(nodeHost),
  audit: async () => (await import('../audit/session.js')).auditSession(nodeHost),
  timing: async () => (await import('../gate/timing-session.js')).timingSession(nodeHost),
  async bench() {
    const { peerLoader } = await import('../bench/node/peers.js');
    return (await import('../bench/session.js')).benchSession({ ...nodeHost, peerLoader });
  },
};

export type Sessions = { [Name in keyof typeof SESSIONS]: Awaited<ReturnType<(typeof SESSIONS)[Name]>> };

// A thread watches the parent, because a looping kernel would never let this one notice it go.
new Thread(new URL('./watch-parent.js', import.meta.url), { workerData: process.ppid, execArgv: [] }).unref();

// Node holds the parent's messages until there is a listener.
answerCalls(
  {
    post: (message) => new Promise((sent) => process.send?.(message as object, sent)),
    listen: (handler) => process.on('message', handler),
  },
  await SESSIONS[process.argv[2] as keyof Sessions](),
);
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
