// The benchmark's session in a child process, where the peers can be loaded too.

import type { Host } from '../../model/subject.js';
import { benchSession } from '../session.js';
import { peerLoader } from './peers.js';

export default (host: Host) => benchSession({ ...host, peerLoader });
