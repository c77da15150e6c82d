import { Mutex } from "async-mutex";

export type RunExclusive = <Result>(task: () => Promise<Result>) => Promise<Result>;

/** Returns a function that runs tasks one at a time, in call order. A task that rejects releases the lock too. */
export function createMutex(): RunExclusive {
  const mutex = new Mutex();
  return (task) => mutex.runExclusive(task);
}
