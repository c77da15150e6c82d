type Members = Record<string, unknown>;

/**
 * Returns an object with the nested methods of `template`, all of which must be asynchronous. Each calls the same method
 * of the object that `load` returns, which runs at the first call.
 */
export function createLazyApi<Api extends object>(template: Api, load: () => Promise<Api>): Api {
  let loaded: Promise<Api> | undefined;
  const loadMember = async (name: string): Promise<never> => {
    loaded ??= load();
    return ((await loaded) as Members)[name] as never;
  };
  const entries = Object.entries(template).map(([name, member]) => [
    name,
    typeof member === "function"
      ? async (...args: unknown[]) => Reflect.apply(await loadMember(name), undefined, args)
      : createLazyApi(member, () => loadMember(name)),
  ]);
  return Object.fromEntries(entries);
}
