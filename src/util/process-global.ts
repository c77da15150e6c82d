/**
 * Returns the value stored under `name` for the whole process, and creates it on first use. Unlike a module variable,
 * it is shared by the ESM and CommonJS builds and survives hot module reloading.
 */
export function getProcessGlobal<Value>(name: string, createValue: () => Value): Value {
  const registry = globalThis as Record<symbol, Value | undefined>;
  const key = Symbol.for(`hooklane.${name}`);
  registry[key] ??= createValue();
  return registry[key];
}
