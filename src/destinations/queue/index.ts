export { QueuePool } from "./queue-pool.ts";
export { QueueSender } from "./queue-sender.ts";
