import type { Actor } from "../domain/actor.ts";
import type { Context } from "../runtime/context.ts";
import { IdLocator } from "./id-locator.ts";
import { ShardedPublisher } from "./publisher.ts";
import { TenantPlacement } from "./tenant-placement.ts";

/** The state of a sharded instance. */
export class ShardSet {
  /** The instance's context, whose queries run on the first shard. */
  readonly root: Context;
  /** The engine's context for each shard, in shard order. */
  readonly contexts: readonly Context[];
  readonly placement: TenantPlacement;
  readonly locator: IdLocator;
  readonly publisher: ShardedPublisher;

  constructor(root: Context, contexts: readonly Context[]) {
    this.root = root;
    this.contexts = contexts;
    this.placement = new TenantPlacement(root.db, contexts.length);
    this.locator = new IdLocator(contexts);
    this.publisher = new ShardedPublisher(root, contexts, this.placement);
  }

  getContext(shardIndex: number, actor: Actor): Context {
    return { ...(this.contexts[shardIndex] as Context), actor };
  }

  /** For an operation on every shard, of which only the first writes the audit entry. */
  listContexts(actor: Actor): Context[] {
    return this.contexts.map((_, index) => this.getContext(index, { ...actor, isAuditedElsewhere: index > 0 }));
  }
}
