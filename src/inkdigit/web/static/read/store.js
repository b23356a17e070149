// What the browser keeps. A page as it was read never changes, and lives in IndexedDB.
// Each correction has its own key in localStorage, which is written at once: no reload can
// outrun it, and no second window can overwrite another number's.

let opening = null;
let latest = 0;

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function transact(mode, action) {
  if (!opening) {
    const request = indexedDB.open("inkdigit", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("pages", { keyPath: "id" });
    opening = outcome(request);
  }
  const transaction = (await opening).transaction("pages", mode);
  const request = action(transaction.objectStore("pages"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(new Error(`The browser cannot keep this page: ${transaction.error}`));
  });
}

export const loadPages = () => transact("readonly", (pages) => pages.getAll());

export const savePage = (page) => transact("readwrite", (pages) => pages.put(page));

/** Ids sort by age, and so keep pages in the order in which they came. */
export function newId() {
  latest = Math.max(Date.now(), latest + 1);
  return `${latest}-${crypto.randomUUID().slice(0, 8)}`;
}

export async function removePages(ids) {
  await transact("readwrite", (pages) => ids.map((id) => pages.delete(id)));
  const gone = new Set(ids);
  for (const key of Object.keys(localStorage)) {
    if (gone.has(key.split("/")[1])) localStorage.removeItem(key);
  }
}

/** For each page's id, its corrections by the id of their number. */
export function loadCorrections() {
  const found = new Map();
  for (const [key, value] of Object.entries(localStorage)) {
    const [kind, page, item] = key.split("/");
    if (kind !== "correction") continue;
    if (!found.has(page)) found.set(page, new Map());
    found.get(page).set(item, JSON.parse(value));
  }
  return found;
}

export function saveCorrection(page, item, correction) {
  const key = `correction/${page}/${item}`;
  if (correction) localStorage.setItem(key, JSON.stringify(correction));
  else localStorage.removeItem(key);
}
