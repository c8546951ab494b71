// Shares tasks among workers.

/** Gives each task to the next free worker, until one throws. Returns each worker's promise. */
export function share<Worker, Task>(
  workers: readonly Worker[],
  tasks: readonly Task[],
  work: (worker: Worker, task: Task, index: number) => Promise<void>,
): Promise<void>[] {
  // The workers draw from one generator, which a throw in any of their loops closes for all.
  const queue = (function* () {
    yield* tasks.entries();
  })();
  return workers.map(async (worker) => {
    for (const [index, task] of queue) await work(worker, task, index);
  });
}
