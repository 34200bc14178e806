// Building elements. Strings become text nodes, so nothing that a user wrote is ever parsed as HTML.

import { icon } from "./icons.js";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.quiet", { href, onclick }, "text")`. Children that are false, null or empty are left out. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.includes("-") || name === "list" || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export function button(text, onclick, { glyph, key, kind = "plain", ...properties } = {}) {
  const parts = [glyph && icon(glyph), h("span", null, text), key && h("kbd", { "aria-hidden": true }, key)];
  return h(`button.${kind}`, { type: "button", onclick, "aria-keyshortcuts": key, ...properties }, parts);
}

export function iconButton(glyph, title, onclick, properties) {
  return h("button.icon", { type: "button", title, "aria-label": title, onclick, ...properties }, icon(glyph));
}

export const field = (text, control) => h("label.field", null, h("span", null, text), control);

export const option = (value, text = value) => h("option", { value }, text);

/** Ask for files. `properties` are those of a file input. */
export function chooseFiles(onFiles, properties) {
  const input = h("input", { type: "file", onchange: () => onFiles([...input.files]), ...properties });
  input.click();
}

/** Show a modal form. `submit` may throw, and its message is then shown in the form, which stays open. */
export function openDialog(title, content, { action, submit } = {}) {
  const problem = h("p.problem", { role: "alert" });
  const close = button(action ? "Cancel" : "Close", () => dialog.close());
  const confirm = action && h("button.primary", null, action);
  const form = h("form", { onsubmit }, h("h2", null, title), content, problem, h(".buttons", null, close, confirm));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit();
      dialog.close();
    } catch (error) {
      fill(problem, error.message);
    } finally {
      confirm.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A long list that is put into `container` a part at a time. Returns the button that adds the next part. */
export function inParts(container, items, render, size = 100) {
  let shown = 0;
  const more = button("Show more", extend, { kind: "more" });
  function extend() {
    container.append(...items.slice(shown, (shown += size)).map(render));
    more.hidden = shown >= items.length;
  }
  extend();
  return more;
}
