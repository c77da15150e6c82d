import { Node } from "yallist";
import type { FairnessKey } from "../../destinations/destination.ts";
import { FairQueue } from "./fair-queue.ts";

/** A level of n leaves n/256 of the capacity free for accounts with lower levels. The highest level is 64. */
const LEVEL_DENOMINATOR = 256;
/** The level is 0 with no usage, `first` with one unit, and grows logarithmically by `range` up to the capacity. */
const TENANT_LEVELS = { first: 16, range: 44 };
const ENDPOINT_LEVELS = { first: 2, range: 2 };

class TenantAccount<Owner> {
  readonly node: Node<TenantAccount<Owner>> = new Node<TenantAccount<Owner>>(this);
  readonly key: FairnessKey;
  readonly waiting: FairQueue<Account<Owner>>;
  usage = 0;
  accountCount = 0;

  constructor(key: FairnessKey, waiting: FairQueue<Account<Owner>>) {
    this.key = key;
    this.waiting = waiting;
  }
}

/** One endpoint's usage of a `FairLimiter`. Only the limiter changes it. */
export class Account<Owner> {
  readonly node: Node<Account<Owner>> = new Node<Account<Owner>>(this);
  readonly owner: Owner;
  readonly tenant: TenantAccount<Owner>;
  usage = 0;

  constructor(owner: Owner, tenant: TenantAccount<Owner>) {
    this.owner = owner;
    this.tenant = tenant;
  }
}

/**
 * Shares `capacity` units of a resource by tenant, and within a tenant by endpoint. Waiting accounts are selected
 * round-robin. A unit cannot be reclaimed from a request that hangs, so the more an account and its tenant use, the
 * more of the capacity must be free before it gets another unit. The accounts with the highest usage are throttled
 * first.
 */
export class FairLimiter<Owner> {
  readonly #capacity: number;
  readonly #tenants = new Map<FairnessKey, TenantAccount<Owner>>();
  readonly #waiting = new FairQueue<TenantAccount<Owner>>((tenant, maxLevel) => this.#getLevel(tenant, maxLevel));
  #usage = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  openAccount(tenantKey: FairnessKey, owner: Owner): Account<Owner> {
    const tenant = this.#tenants.getOrInsertComputed(
      tenantKey,
      () => new TenantAccount(tenantKey, new FairQueue(this.#getEndpointLevel)),
    );
    tenant.accountCount++;
    return new Account(owner, tenant);
  }

  /** The account's units must still be released. */
  closeAccount(account: Account<Owner>): void {
    const { tenant } = account;
    tenant.waiting.remove(account);
    if (tenant.waiting.size === 0) this.#waiting.remove(tenant);
    else this.#waiting.updateLevel(tenant);
    if (--tenant.accountCount === 0) this.#tenants.delete(tenant.key);
  }

  isWaiting(account: Account<Owner>): boolean {
    return account.node.list !== undefined;
  }

  /** True if the account waits for free capacity, and not merely for `select` to be called. */
  isThrottled(account: Account<Owner>): boolean {
    const { tenant } = account;
    return this.isWaiting(account) && (tenant.waiting.isThrottled(account) || this.#waiting.isThrottled(tenant));
  }

  enqueue(account: Account<Owner>, isPriority: boolean): void {
    if (this.isWaiting(account)) return;
    account.tenant.waiting.add(account, isPriority);
    this.#waiting.updateLevel(account.tenant);
    this.#waiting.add(account.tenant, isPriority);
  }

  /** True if `select` would return an account. */
  hasEligibleAccount(): boolean {
    return this.#waiting.peek(this.#getMaxLevel()) !== undefined;
  }

  /** Dequeues the next account that may acquire units. One acquisition can exceed the capacity by its own size. */
  select(): Account<Owner> | undefined {
    const maxLevel = this.#getMaxLevel();
    const tenant = this.#waiting.peek(maxLevel);
    if (!tenant) return undefined;
    const account = tenant.waiting.peek(maxLevel - this.#scale(tenant.usage, TENANT_LEVELS)) as Account<Owner>;
    tenant.waiting.take(account);
    this.#waiting.take(tenant);
    if (tenant.waiting.size > 0) this.#waiting.add(tenant, false);
    return account;
  }

  /** A negative `units` releases them. */
  addUsage(account: Account<Owner>, units: number): void {
    const { tenant } = account;
    this.#usage += units;
    tenant.usage += units;
    account.usage += units;
    tenant.waiting.updateLevel(account);
    this.#waiting.updateLevel(tenant);
  }

  #getMaxLevel(): number {
    return Math.ceil((LEVEL_DENOMINATOR * (this.#capacity - this.#usage)) / this.#capacity) - 1;
  }

  #scale(usage: number, { first, range }: typeof TENANT_LEVELS): number {
    if (usage === 0) return 0;
    return first + Math.round(range * Math.min(1, Math.log(usage) / Math.log(this.#capacity + 1)));
  }

  readonly #getEndpointLevel = (account: Account<Owner>): number => this.#scale(account.usage, ENDPOINT_LEVELS);

  /** The tenant's own level plus that of its next endpoint. */
  #getLevel(tenant: TenantAccount<Owner>, maxLevel: number): number {
    const tenantLevel = this.#scale(tenant.usage, TENANT_LEVELS);
    const isEligible = tenant.waiting.peek(maxLevel - tenantLevel) !== undefined;
    return isEligible ? maxLevel : tenantLevel + tenant.waiting.lowestThrottledLevel;
  }
}
