// Line icons on a grid of 24.

const PATHS = {
  play: "M8 5.5v13l10.5-6.5z",
  stop: "M7 7h10v10H7z",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  review: "M4 7l2 2 3-4M4 16l2 2 3-4M13 7h7M13 16h7",
  map: "M5 7h1M9 4h1M9 10h1M17 6h1M19 12h1M14 15h1M18 19h1M6 18h1",
  label: "M4 4h7l9 9-7 7-9-9zM8.5 8.5h.01",
  copies: "M9 9h11v11H9zM5 15H4V4h11v1",
  folder: "M3 6h6l2 2h10v11H3z",
  upload: "M12 15V4M7 9l5-5 5 5M4 20h16",
  download: "M12 4v11M7 10l5 5 5-5M4 20h16",
  cut: "M6 4a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM6 15a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 8l12 10M8 16L20 6",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0M12 18v3",
  more: "M7 11v9H4v-9zM7 11l4-7c2 0 3 1 2.5 3L13 10h6c1 0 1.5 1 1.3 2l-1.5 6.5c-.3 1-1 1.5-2 1.5H7",
  less: "M7 13V4H4v9zM7 13l4 7c2 0 3-1 2.5-3L13 14h6c1 0 1.5-1 1.3-2l-1.5-6.5c-.3-1-1-1.5-2-1.5H7",
  yes: "M5 13l4 4L19 7",
  no: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  keys: "M3 6h18v12H3zM7 10h.01M11 10h.01M15 10h2M8 14h8",
  theme: "M12 4a8 8 0 1 0 8 9 6.5 6.5 0 0 1-8-9z",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add(`icon-${name}`);
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
