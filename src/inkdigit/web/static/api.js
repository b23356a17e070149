// Talking to the server. A refusal becomes an Error that carries the server's words.

const MAX_UPLOAD_BYTES = 100e6;
const GONE = "The server is not answering. Is inkdigit serve still running?";

export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(GONE);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server failed (${response.status}); its terminal says why.`);
}

export const get = async (path) => (await request(path)).json();

export const send = (path, content) =>
  request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(content),
  });

export const post = async (path, content) => (await send(path, content)).json();

export async function upload(path, file, signal) {
  if (file.size > MAX_UPLOAD_BYTES) {
    throw new Error(`${file.name}: is over the limit of ${MAX_UPLOAD_BYTES / 1e6} MB`);
  }
  const body = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: cannot be opened; is it a folder?`);
  });
  const query = new URLSearchParams({ name: file.name });
  return request(`${path}?${query}`, { method: "POST", body: new Blob([body]), signal });
}

/** Each line of a streamed answer, parsed as it arrives. */
export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

/** Wraps a job so that one call runs at a time. Calls that come meanwhile become one more. */
export function coalesced(job) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await job();
      }
    } finally {
      isRunning = false;
    }
  };
}
