import { Yallist } from "yallist";
import type { Connection } from "./connection.ts";

/** The open connections of the pools that share one limit. */
export class ConnectionUsage {
  busyCount = 0;
  /** Least recently used first. */
  readonly idle: Yallist<Connection> = new Yallist<Connection>();
}
