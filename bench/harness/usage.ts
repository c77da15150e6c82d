import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

interface ProcessTimes {
  pid: number;
  parent: number;
  ticks: number;
}

function readProcessTimes(pid: string): ProcessTimes[] {
  try {
    // See proc_pid_stat(5). The four times cover the process and its terminated children.
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    return [{ pid: Number(pid), parent: Number(fields[1]), ticks }];
  } catch {
    return []; // The process exited after /proc was listed.
  }
}

/** Reads /proc once. The returned function gives the CPU seconds of a process and all its descendants. */
export function readCpuClocks(): (pid: number) => number {
  const processes = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcessTimes);
  const sumTicks = (root: number): number =>
    processes.reduce(
      (sum, { pid, parent, ticks }) => sum + (pid === root ? ticks : parent === root ? sumTicks(pid) : 0),
      0,
    );
  return (pid) => sumTicks(pid) / TICKS_PER_SECOND;
}

/** Returns the peak resident memory of a running process, in millions of bytes. */
export function readPeakMegabytes(pid: number): number {
  const kibibytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}
