// An entry that is compiled and in memory.

import type { Timer } from './measure.js';

export interface Prepared {
  time: Timer;
  /** The fault in the outputs of the calls so far, if there is one. */
  verify(): Promise<string | undefined>;
  dispose(): void | Promise<void>;
}

export type Own = <T extends { dispose(): unknown }>(resource: T) => T;

/** The resources that `open` passes to `own` are freed, last first, if it throws or when its result is disposed of. */
export async function owning<T>(open: (own: Own) => Promise<T>): Promise<T & { dispose(): void }> {
  const owned: { dispose(): unknown }[] = [];
  const dispose = () => {
    for (const resource of owned) resource.dispose();
  };
  const own: Own = (resource) => {
    owned.unshift(resource);
    return resource;
  };
  try {
    return { ...(await open(own)), dispose };
  } catch (error) {
    dispose();
    throw error;
  }
}
