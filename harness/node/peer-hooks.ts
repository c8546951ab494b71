// Hooks of Node's module loader. With them a host kernel finds a peer's package that its own project lacks.

import type { InitializeHook, ResolveHook } from 'node:module';

export interface PeerHookData {
  packages: readonly string[];
  /** The address of a file in the peers' folder. */
  parentURL: string;
}

let peers: PeerHookData;

export const initialize: InitializeHook<PeerHookData> = (data) => {
  peers = data;
};

export const resolve: ResolveHook = (specifier, context, next) => {
  const isPeer = peers.packages.some((name) => specifier === name || specifier.startsWith(`${name}/`));
  return next(specifier, isPeer ? { ...context, parentURL: peers.parentURL } : context);
};
