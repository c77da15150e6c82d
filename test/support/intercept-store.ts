import { wrapEachShard } from "./shards.ts";

/** Returns a store whose queries pass through `intercept(routineName, run)`, which can delay, fail or observe them. */
export function interceptStore(store, intercept) {
  return wrapEachShard(store, (shard) => interceptShard(shard, intercept));
}

function interceptShard(store, intercept) {
  let routineName: string | undefined;
  return {
    ...store,
    compile(query) {
      const compiled = store.compile(query);
      return (bindings) => {
        routineName = query.routine?.name;
        return compiled(bindings);
      };
    },
    execute(start, ...rest) {
      start().next();
      return intercept(routineName, () => store.execute(start, ...rest));
    },
  };
}
