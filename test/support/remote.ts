import { type ChildProcess, type ForkOptions, fork } from "node:child_process";

// biome-ignore lint/suspicious/noExplicitAny: any function is a method
type Methods = Record<string, (...args: any[]) => unknown>;

interface RpcRequest {
  id: number;
  method: string;
  args: unknown[];
}

interface RpcResponse {
  id: number;
  value?: unknown;
  error?: unknown;
}

export interface Remote<Api extends Methods> {
  readonly process: ChildProcess;
  readonly exited: Promise<void>;
  /** Rejects if the process ends first. */
  call<Name extends keyof Api & string>(
    method: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>>;
  kill(): Promise<void>;
}

const READY = 0;

/** Serves `methods` to the parent that called `launchRemote`, and exits when the parent disconnects. */
export function exposeMethods(methods: Methods): void {
  const sendResponse = (message: RpcResponse): void => void process.send?.(message);
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ id, method, args }: RpcRequest) => {
    try {
      sendResponse({ id, value: await methods[method]?.(...args) });
    } catch (error) {
      sendResponse({ id, error });
    }
  });
  sendResponse({ id: READY });
}

/** Starts a module in a process of its own, and resolves once it has called `exposeMethods`. */
export async function launchRemote<Api extends Methods>(module: URL, options: ForkOptions = {}): Promise<Remote<Api>> {
  const child = fork(module, { serialization: "advanced", ...options });
  const pendingCalls = new Map<number, (response: RpcResponse) => void>();
  let lastId = READY;
  const exited = new Promise<void>((resolve) => {
    child.once("exit", (code, signal) => {
      const error = new Error(`${module.pathname} ended with ${signal ?? `code ${code}`}.`);
      for (const [id, settle] of pendingCalls) settle({ id, error });
      resolve();
    });
  });
  child.on("message", (response: RpcResponse) => pendingCalls.get(response.id)?.(response));

  function waitForResponse<Value>(id: number): Promise<Value> {
    return new Promise((resolve, reject) => {
      pendingCalls.set(id, ({ value, error }) => {
        pendingCalls.delete(id);
        if (error === undefined) resolve(value as Value);
        else reject(error);
      });
    });
  }

  await waitForResponse(READY);
  return {
    process: child,
    exited,
    call(method, ...args) {
      const id = ++lastId;
      child.send({ id, method, args } satisfies RpcRequest, (error) => error && pendingCalls.get(id)?.({ id, error }));
      return waitForResponse(id);
    },
    kill() {
      child.kill("SIGKILL");
      return exited;
    },
  };
}
