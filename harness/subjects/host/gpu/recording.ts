// What one call of an engine has done with WebGPU. An engine keeps its device from call to call, so every watched
// device of a process reports to the one call that is running.

import type { KernelError } from '../../../../src/errors.js';
import type { Command, CommandList, Dispatch, WatchedBuffer } from './commands.js';

/** Runs compute work in the device's place. */
export interface Interpreter {
  /** False if it cannot follow the commands and has changed nothing. The device then runs them. */
  submit(device: GPUDevice, commands: readonly Command[]): Promise<boolean>;
  /** The engine itself has put these bytes in the buffer. */
  wrote(buffer: WatchedBuffer, offset: number, size: number): void;
}

export interface UsedDevice {
  /** The setting of the adapter that it came from. */
  setting: string;
  /** The first error on it since the last time that this was called. */
  takeError(): Promise<KernelError | undefined>;
}

export interface DeviceOptions {
  setting: string;
  /** Nothing reaches the device, and every result is zeros. It only shows which shaders a call would run. */
  dry: boolean;
  /** Told of each wait for the device. */
  onWait(done: Promise<unknown>): void;
  /** Replaces the device's features, so that the questions asked of them are seen. */
  watchFeatures(features: GPUSupportedFeatures): GPUSupportedFeatures;
}

let calls = 0;

export class Recording {
  readonly number = ++calls;
  readonly submitted: CommandList[] = [];
  readonly devices = new Set<UsedDevice>();
  readonly modules: { module: GPUShaderModule; source: string; label: string }[] = [];
  /** Breaches of WebGPU's rules that the device cannot see through the watch. */
  readonly breaches: string[] = [];
  #queue: Promise<unknown> = Promise.resolve();
  #failure?: { error: unknown };

  constructor(readonly interpreter?: Interpreter) {}

  get dispatches(): Dispatch[] {
    return this.submitted.flatMap(({ commands }) => commands.filter((command) => command.kind === 'dispatch'));
  }

  /** An interpreter needs turns of the event loop, so all that must follow its work waits in one queue. */
  inOrder(work: () => unknown): void {
    if (!this.interpreter) work();
    else {
      this.#queue = this.#queue.then(work).catch((error) => {
        this.#failure ??= { error };
      });
    }
  }

  /** Once all that was queued so far has been done. */
  caughtUp(): Promise<unknown> {
    return this.#queue;
  }

  /** Rejects if the queued work did. */
  async finish(): Promise<void> {
    await this.#queue;
    if (this.#failure) throw this.#failure.error;
  }
}

/** Between calls it is one that nobody reads. */
export const current = { recording: new Recording() };

export async function recorded<T>(recording: Recording, call: () => Promise<T>): Promise<T> {
  current.recording = recording;
  try {
    return await call();
  } finally {
    await recording.caughtUp();
    current.recording = new Recording();
  }
}
