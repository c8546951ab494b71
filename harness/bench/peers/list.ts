// The libraries that `bench --peers` times.

import { jaxJs } from './jax-js.js';
import { litert } from './litert.js';
import { onnxruntime } from './onnxruntime.js';
import { tfjs } from './tfjs.js';

export const PEERS = { tfjs, 'onnxruntime-web': onnxruntime, 'jax-js': jaxJs, litert } as const;

export type PeerName = keyof typeof PEERS;

export const PEER_NAMES = Object.keys(PEERS) as PeerName[];

export const peerVersion = (name: PeerName): string => Object.values(PEERS[name].packages)[0];
