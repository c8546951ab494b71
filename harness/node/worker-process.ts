// The child process in which kernels run. Its argument is a module whose default export opens the session that it serves.

import { Worker as Thread } from 'node:worker_threads';
import { answerCalls, type Port } from '../isolation/channel.js';
import { nodeHost } from './host.js';

// A thread watches the parent, because a looping kernel would never let this one notice it go.
new Thread(new URL('./watch-parent.js', import.meta.url), { workerData: process.ppid, execArgv: [] }).unref();

// Node holds the parent's messages until there is a listener.
const port: Port = {
  post: (message) => new Promise((sent) => process.send?.(message as object, sent)),
  listen: (handler) => process.on('message', handler),
};
answerCalls(port, (await import(process.argv[2])).default(nodeHost));
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
