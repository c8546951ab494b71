// A thread that ends its process once the parent has gone, however it went.

import { workerData as parent } from 'node:worker_threads';
import { orElse } from '../or-else.js';

const parentLives = () => process.ppid === parent && orElse(() => process.kill(parent, 0), false);

setInterval(() => parentLives() || process.kill(process.pid, 'SIGKILL'), 200);
