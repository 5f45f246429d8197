// What this browser keeps between visits. Each shelf has one value for a photo's key.

const SHELVES = ["files", "photos", "edits"];

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database = null;

/** Resolves once the transaction is on disk. */
async function transact(shelves, mode, work) {
  if (!database) {
    const request = indexedDB.open("dresscut", 1);
    request.onupgradeneeded = () => SHELVES.map((shelf) => request.result.createObjectStore(shelf));
    database = settled(request);
  }
  const transaction = (await database).transaction(shelves, mode);
  const requests = shelves.map((shelf) => work(transaction.objectStore(shelf)));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return requests[0].result;
}

export const read = (shelf, key) => transact([shelf], "readonly", (store) => store.get(key));
export const readAll = (shelf) => transact([shelf], "readonly", (store) => store.getAll());
export const write = (shelf, key, value) => transact([shelf], "readwrite", (store) => store.put(value, key));
export const remove = (key) => transact(SHELVES, "readwrite", (store) => store.delete(key));
