// Calls into another process or worker, which may hang or die at any time.

import { KernelError, messageOf, UnavailableError, UsageError } from '../../src/errors.js';

/** The messages that a running call can send to its caller. */
export interface CallContext<Note = never> {
  note(note: Note): void;
  /**
   * From now the call may take this long. With no argument, the caller's default applies again.
   * A worker names a time before it runs a kernel's code, so until it first has, no kernel is blamed for its death.
   * Await it before long work: a worker that never yields holds back every message that did not fit its pipe.
   * With `mayIdle`, the code may wait for something that never comes, so time in which the worker is idle counts too.
   */
  allow(seconds?: number, mayIdle?: boolean): unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: each method has its own types, which `Remote.call` recovers
export type Methods = Record<string, (request: any, context: CallContext<any>) => unknown>;

type Reply =
  | { type: 'note'; note: unknown }
  | { type: 'allow'; seconds?: number; mayIdle?: boolean }
  | { type: 'result'; value: unknown }
  | { type: 'error'; error: PlainError };

export interface Port {
  /** May give a promise that settles once the message has left. */
  post(message: unknown): unknown;
  listen(handler: (message: unknown) => void): void;
}

export interface Worker extends Port {
  onExit(handler: (why: string) => void): void;
  /** Processor time used so far, where the platform tells it. */
  cpuSeconds?(): number | undefined;
  kill(): void;
}

/** The worker hung or died during a call, and is gone. A kernel may be to blame. */
export class WorkerLost extends Error {
  constructor(
    readonly kind: 'timeout' | 'trap',
    message: string,
  ) {
    super(message);
  }
}

/** Whether the error fails the kernel that was running, and is no fault of the request or of tilecheck. */
export const blamesKernel = (error: unknown): error is KernelError | WorkerLost =>
  error instanceof KernelError || error instanceof WorkerLost;

/**
 * Makes a call that may lose its worker. `onLoss` records the failure, and returns either a result to end with or
 * nothing, to have the call made again in a new worker.
 */
export async function survivingLoss<T>(
  call: () => Promise<T>,
  onLoss: (loss: WorkerLost) => T | Promise<T> | undefined,
): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof WorkerLost)) throw error;
      const result = onLoss(error);
      if (result !== undefined) return result;
    }
  }
}

/** The worker's side. */
export function answerCalls(port: Port, methods: Methods): void {
  const reply = (message: Reply) => port.post(message);
  const context: CallContext<unknown> = {
    note: (note) => reply({ type: 'note', note }),
    allow: (seconds, mayIdle) => reply({ type: 'allow', seconds, mayIdle }),
  };
  port.listen(async (message) => {
    const { method, request } = message as { method: string; request: unknown };
    try {
      reply({ type: 'result', value: await methods[method](request, context) });
    } catch (error) {
      reply({ type: 'error', error: { ...plainError(error), stack: (error as Error).stack } });
    }
  });
}

/** An error as data, which can cross to another process or a page. */
export type PlainError = Pick<KernelError, 'name' | 'message' | 'stack'> & Partial<KernelError>;

export function plainError(error: unknown): PlainError {
  const { name = 'Error', kind, places } = error as KernelError;
  return { name, message: messageOf(error), kind, places };
}

export function revive({ name, message, stack, kind, places }: PlainError): Error {
  if (kind && name === 'KernelError') return new KernelError(kind, message, places);
  if (name === 'UsageError') return new UsageError(message);
  if (name === 'UnavailableError') return new UnavailableError(message);
  return Object.assign(new Error(message), stack && { stack });
}

/** For compiling, building data and the reference: long, but nothing hangs for ever. */
export const DEFAULT_SECONDS = 600;
const TICK_SECONDS = 0.1;
/** A worker that gets no processor time is still charged this share of the clock, as when it waits on a hung GPU. */
const LEAST_CHARGE = 0.1;
/** Even on a busy machine, a worker with anything to do gets more than this share of the processor. */
const IDLE_SHARE = 0.02;

type NoteOf<Method> = Method extends (request: never, context: CallContext<infer Note>) => unknown ? Note : never;

/** The caller's side: one call at a time. After a WorkerLost the next call starts a new worker. */
export class Remote<Api extends Methods> {
  #worker?: Worker;
  #onReply?: (reply: Reply) => void;
  #onLoss?: (error: Error) => void;

  /** The next worker is to run without the engine flags that kernels in wasm need, as a user's own program would. */
  unflagged = false;

  constructor(private readonly spawn: (unflagged: boolean) => Worker) {}

  get running(): boolean {
    return this.#worker !== undefined;
  }

  /** Starts the worker ahead of the first call. */
  warmUp(): void {
    if (!this.#worker) this.#start();
  }

  call<Name extends keyof Api & string>(
    method: Name,
    request: Parameters<Api[Name]>[0],
    onNote?: (note: NoteOf<Api[Name]>) => void,
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    const worker = this.#worker ?? this.#start();
    return new Promise((resolve, reject) => {
      let allowed = DEFAULT_SECONDS;
      let charged = 0;
      /** The clock and the processor time since the worker was last seen to be busy, if idle time counts. */
      let spent: { clock: number; cpu: number } | undefined;
      let cpuBefore = worker.cpuSeconds?.();
      const finish = (settle: () => void) => {
        clearInterval(timer);
        this.#onReply = this.#onLoss = undefined;
        settle();
      };
      const lose = (error: unknown) => {
        finish(() => reject(error));
        this.close();
      };
      // Charging processor time, not the clock, keeps a busy machine from timing out a right kernel.
      const timer = setInterval(() => {
        const cpu = worker.cpuSeconds?.();
        const used = cpu === undefined || cpuBefore === undefined ? TICK_SECONDS : cpu - cpuBefore;
        cpuBefore = cpu;
        charged += Math.min(TICK_SECONDS, Math.max(used, LEAST_CHARGE * TICK_SECONDS));
        spent &&= { clock: spent.clock + TICK_SECONDS, cpu: spent.cpu + used };
        if (spent && spent.cpu > IDLE_SHARE * allowed) spent = { clock: 0, cpu: 0 };
        if (Math.max(charged, spent?.clock ?? 0) > allowed + TICK_SECONDS)
          lose(new WorkerLost('timeout', `no result after ${Number(allowed.toPrecision(2))} s`));
      }, TICK_SECONDS * 1000);
      this.#onLoss = lose;
      this.#onReply = (reply) => {
        if (reply.type === 'allow') {
          [allowed, charged] = [reply.seconds ?? DEFAULT_SECONDS, 0];
          spent = reply.mayIdle ? { clock: 0, cpu: 0 } : undefined;
        } else if (reply.type === 'note') onNote?.(reply.note as NoteOf<Api[Name]>);
        else if (reply.type === 'error') finish(() => reject(revive(reply.error)));
        else finish(() => resolve(reply.value as Awaited<ReturnType<Api[Name]>>));
      };
      worker.post({ method, request });
    });
  }

  /** Ends the worker. A call under way rejects. */
  close(): void {
    const worker = this.#worker;
    this.#worker = undefined;
    worker?.kill();
    this.#onLoss?.(new WorkerLost('trap', 'the run was stopped'));
  }

  #start(): Worker {
    const worker = this.spawn(this.unflagged);
    let reachedKernel = false;
    worker.listen((message) => {
      const reply = message as Reply;
      reachedKernel ||= reply.type === 'allow' && reply.seconds !== undefined;
      if (this.#worker === worker) this.#onReply?.(reply);
    });
    worker.onExit((why) => {
      if (this.#worker !== worker) return;
      this.#worker = undefined;
      const early = `tilecheck's worker died before it ran any kernel, so no kernel is to blame: ${why}`;
      this.#onLoss?.(reachedKernel ? new WorkerLost('trap', why) : new Error(early));
    });
    this.#worker = worker;
    return worker;
  }
}
