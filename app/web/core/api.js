// Calls to the HTTP API. Addresses are relative, so the page also works under a proxy's path.

const TOKEN = "soundalike.token";
const BUSY_TRIES = 4;

export class ApiError extends Error {
  constructor(status, message = "The server does not answer. Check that `soundalike serve` is still running.") {
    super(message);
    this.status = status;
  }
}

// Kept for this tab only: another program may be served from the same address tomorrow.
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN)),
};

/** A list becomes a repeated parameter, and an empty value is left out. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")));
  return `v1/${path}${query && "?"}${query}`;
}

function failure(status, text) {
  try {
    return new ApiError(status, JSON.parse(text).error.message);
  } catch {
    return new ApiError(status, `The server, or a proxy before it, answered with status ${status}.`);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolves to a good `Response`. `body` is a `FormData`, or a value to send as JSON. */
export async function request(
  path,
  { parameters, body, method = body ? "POST" : "GET", signal, as = token.get() } = {},
) {
  const headers = as ? { Authorization: `Bearer ${as}` } : {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  for (let tries = 1; ; tries++) {
    const response = await fetch(address(path, parameters), { method, headers, body, signal }).catch((error) => {
      throw signal?.aborted ? error : new ApiError(0);
    });
    if (response.ok) return response;
    if (response.status !== 503 || tries === BUSY_TRIES) throw failure(response.status, await response.text());
    await pause(1000);
  }
}

export const call = async (path, options) => (await request(path, options)).json();

/** `form({ file: [files] })`. A file from a folder keeps its path. */
export function form(fields) {
  const body = new FormData();
  for (const [name, files] of Object.entries(fields)) {
    for (const file of files) body.append(name, file, file.webkitRelativePath || file.name);
  }
  return body;
}

/** POST a form and report the bytes sent, which `fetch` cannot. */
export function upload(path, parameters, body, onProgress) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", address(path, parameters));
    sending.setRequestHeader("Authorization", `Bearer ${token.get()}`);
    sending.upload.onprogress = (event) => onProgress(event.loaded, event.total);
    sending.onerror = () =>
      reject(new ApiError(0, "The upload was broken off. It may be too large, or the server has stopped."));
    sending.onload = () => {
      if (sending.status === 202) resolve(JSON.parse(sending.responseText));
      else reject(failure(sending.status, sending.responseText));
    };
    sending.send(body);
  });
}
