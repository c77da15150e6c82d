import type { VNode } from "preact";

const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10.5v4M12 17.2v.1",
  back: "m14 6-6 6 6 6",
  book: "M5 18.5V6a2 2 0 0 1 2-2h12v13H6.5a1.75 1.75 0 0 0 0 3.5H19M9 8.5h6",
  busy: "M12 3a9 9 0 1 0 9 9",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M10 9h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM5 15H4V5a1 1 0 0 1 1-1h10v1",
  done: `${CIRCLE}M8.5 12.3l2.5 2.5 4.5-5`,
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  exit: "M10 4H5v16h5M15 8l4 4-4 4M19 12H10",
  eye: "M2.5 12C5 7.5 8 5.5 12 5.5s7 2 9.5 6.5c-2.5 4.5-5.5 6.5-9.5 6.5S5 16.5 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  forward: "m10 6 6 6-6 6",
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  inbox: "M3.5 13 6 5h12l2.5 8v6h-17zM3.5 13h5l1.5 2.5h4l1.5-2.5h5",
  info: `${CIRCLE}M12 11v5.5M12 7.8v.1`,
  key: "M8 11.5a4.25 4.25 0 1 0 0 8.5 4.25 4.25 0 0 0 0-8.5zM11 12.8 19.5 4.3M16.5 7.3l3 3",
  lane: "M4 7h8a5 5 0 0 1 0 10H7M10 13.5 6.5 17l3.5 3.5",
  link: "M10 14a4 4 0 0 0 5.7 0l3-3A4 4 0 0 0 13 5.3l-1 1M14 10a4 4 0 0 0-5.7 0l-3 3A4 4 0 0 0 11 18.7l1-1",
  more: "M5 11.3a.7.7 0 1 0 .01 0M12 11.3a.7.7 0 1 0 .01 0M19 11.3a.7.7 0 1 0 .01 0",
  off: `${CIRCLE}M5.7 5.7l12.6 12.6`,
  pause: "M9 5.5v13M15 5.5v13",
  play: "M7.5 5v14l11-7z",
  plus: "M12 5v14M5 12h14",
  retry: "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5",
  search: "M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM16 16l4 4",
  send: "M20.5 3.5 3.5 10l7 3.5 3.5 7zM10.5 13.5l10-10",
  server: "M4 4.5h16v6H4zM4 13.5h16v6H4zM7.5 7.5h.1M7.5 16.5h.1",
  theme: `${CIRCLE}M12 3v18M12 8.5l3.8-3.8M12 14l7-7M12 19.5l8.5-8.5`,
  trash: "M4 7h16M9.5 7V4h5v3M6 7l1 13h10l1-13",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
