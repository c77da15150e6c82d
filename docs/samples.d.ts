// Names that the samples in the README and the docs use without declaring them.

declare const hooks: import("hooklane").Hooklane;
declare const store: import("hooklane").HooklaneOptions["store"];
declare const event: { type: string; data: { id: string } };
declare const order: { id: string; tenantId: string; total: number };
declare const pool: import("pg").Pool;

/** Stands for a generated Prisma client with an `Order` model. */
interface SamplePrismaTransaction {
  order: { create(args: { data: object }): Promise<typeof order> };
}
declare const prisma: SamplePrismaTransaction & {
  $transaction<Result>(work: (tx: SamplePrismaTransaction) => Promise<Result>): Promise<Result>;
};

/** Stands for a client of Prisma 8, whose real type comes from the app's contract. */
interface SamplePrisma8Client {
  transaction<Result>(work: (tx: object) => Promise<Result>): Promise<Result>;
}
declare const db: SamplePrisma8Client;
