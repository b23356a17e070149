// Talking to the server. A refusal becomes an Error that carries the server's words.

export const MAX_UPLOAD_BYTES = 100e6;
const GONE = "The server is not answering. Is inkdigit serve still running?";
const FORBIDDEN = 403;

/** The server is gone or does not know us, so the same request may do better later. */
export class OutOfReach extends Error {}

// Storage belongs to one port, whereas a cookie would be sent to every port of this computer.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

const outOfReach = (error) => {
  throw error.name === "AbortError" ? error : new OutOfReach(GONE);
};

export async function request(path, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(outOfReach);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error ?? `The server failed (${response.status}); its terminal says why.`;
  const Kind = response.status === FORBIDDEN ? OutOfReach : Error;
  throw Object.assign(new Kind(message), { status: response.status });
}

export const get = async (path) => (await request(path)).json().catch(outOfReach);

export const remove = (path) => request(path, { method: "DELETE" });

/** Any Blob in the content goes as base 64. */
export async function send(path, content) {
  const encoded = new Map();
  JSON.stringify(content, (_, value) => (value instanceof Blob && encoded.set(value), value));
  for (const blob of encoded.keys()) encoded.set(blob, await toBase64(blob));
  const body = JSON.stringify(content, (_, value) => encoded.get(value) ?? value);
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

export const post = async (path, content) => (await send(path, content)).json().catch(outOfReach);

/** A copy of a file's bytes, which stays good if the file is moved. */
export async function contentOf(file) {
  if (file.size > MAX_UPLOAD_BYTES) throw new Error(`${file.name}: is over the limit of ${MAX_UPLOAD_BYTES / 1e6} MB`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: cannot be opened; is it a folder?`);
  });
  return new Blob([bytes]);
}

export const upload = (path, query, body, signal) =>
  request(`${path}?${new URLSearchParams(query)}`, { method: "POST", body, signal });

/** Each line of a streamed answer, parsed as it arrives. */
export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const next = () => reader.read().catch(outOfReach);
  let pending = "";
  for (let chunk = await next(); !chunk.done; chunk = await next()) {
    const lines = chunk.value.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

export const blobOf = (base64, type = "") => new Blob([fromBase64(base64)], { type });

const toBase64 = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

/** In one tab at a time. A link that is not encrypted has no locks, and each tab does its own. */
export const inOneTab = (name, job) => (navigator.locks ? navigator.locks.request(name, job) : job());

/** Wraps a job so that one call runs at a time. Calls that come meanwhile become one more. */
export function coalesced(job) {
  let running = null;
  let isWanted = false;
  const run = async () => {
    try {
      while (isWanted) {
        isWanted = false;
        await null; // so that `running` is set before the job can ask for itself
        await job();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    isWanted = true;
    return (running ??= run());
  };
}
