// Numbers and names as people read them.

export const number = (value) => value.toLocaleString("en-GB");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

/** `2.40 s`, `3:07.5` or `9:03:07`. */
export function time(seconds) {
  if (seconds < 59.995) return `${seconds.toFixed(2)} s`;
  const padded = (value, digits) => value.toFixed(digits).padStart(digits ? 4 : 2, "0");
  const tenths = Math.round(10 * seconds);
  if (tenths < 36000) return `${Math.floor(tenths / 600)}:${padded((tenths % 600) / 10, 1)}`;
  const whole = Math.floor(tenths / 10);
  return `${Math.floor(whole / 3600)}:${padded(Math.floor(whole / 60) % 60, 0)}:${padded(whole % 60, 0)}`;
}

export const span = ({ start, end }) => `${time(start).replace(" s", "")}–${time(end)}`;

export function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log10(count || 1) / 3));
  return `${(count / 1000 ** power).toFixed(power ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

export const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
