// The Web Worker in which kernels run, so that one that hangs cannot freeze the page.

import { UnavailableError } from '../../src/errors.js';
import { createBackend } from '../../src/index.js';
import { benchSession } from '../bench/session.js';
import { answerCalls, type Port } from '../isolation/channel.js';
import { judgeSession } from '../isolation/session.js';
import type { Host } from '../model/subject.js';
import { profileSession } from './profile-session.js';

const host: Host = {
  openBackend: createBackend,
  sharesGpu: true,
  hostRuntime: async () => (await import('./host-runtime.js')).hostRuntime,
  compileWasm: () =>
    Promise.reject(new UnavailableError('its source is compiled for each shape, and a browser has no compiler')),
};

const port: Port = {
  post: (message) => self.postMessage(message),
  listen: (handler) => self.addEventListener('message', ({ data }) => handler(data)),
};
const SESSIONS = { judge: judgeSession, bench: benchSession, profile: profileSession };

export type WorkerName = keyof typeof SESSIONS;

answerCalls(port, SESSIONS[self.name as WorkerName](host));
