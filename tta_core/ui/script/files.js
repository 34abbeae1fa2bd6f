// The visitor's own files, kept in the browser so that the page can send them again.

/**
 * @import { Named } from "./types.js"
 * @typedef {"photo" | "run" | "prompt" | "extra" | "classes"} FileKind
 * @typedef {Named & {kind: FileKind, content: Blob, tab: string, time: number}} KeptFile
 */

export const KEPT_MS = 24 * 60 * 60 * 1000;

export function newSecret() {
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @type {<Value>(request: IDBRequest<Value>) => Promise<Value>} */
const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function openDatabase() {
  const request = indexedDB.open("tta-explorer", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("files", { keyPath: ["tab", "id"] });
  return settled(request);
}

export class Files {
  /** @type {Map<string, KeptFile>} */
  inMemory = new Map();
  // A browser may allow no storage. The files then last until a reload.
  database = openDatabase().catch(() => null);

  /** @param {string} tab */
  constructor(tab) {
    this.tab = tab;
    this.sweep();
    setInterval(() => this.sweep(), KEPT_MS / 24);
  }

  /**
   * @template Value
   * @param {(store: IDBObjectStore) => IDBRequest<Value>} act
   */
  async stored(act) {
    try {
      const database = await this.database;
      return database ? await settled(act(database.transaction("files", "readwrite").objectStore("files"))) : undefined;
    } catch {
      return undefined; // such as a full disk
    }
  }

  /**
   * It takes a copy, since the file on disk may change.
   * @param {File} file
   * @param {FileKind} kind
   * @returns {Promise<KeptFile>}
   */
  async keep(file, kind) {
    const content = new Blob([await file.arrayBuffer()]);
    const kept = { id: newSecret(), name: file.name, kind, content, tab: this.tab, time: Date.now() };
    this.inMemory.set(kept.id, kept);
    this.stored((store) => store.put(kept));
    return kept;
  }

  /** @type {(id: string) => Promise<KeptFile | undefined>} */
  get = async (id) => this.inMemory.get(id) ?? this.stored((store) => store.get([this.tab, id]));

  /** @param {string} id */
  remove(id, tab = this.tab) {
    this.inMemory.delete(id);
    return this.stored((store) => store.delete([tab, id]));
  }

  /**
   * Removes some files, by default every tab's old ones, and gives their ids.
   * @param {(file: KeptFile) => boolean} isUnwanted
   */
  async sweep(isUnwanted = ({ time }) => Date.now() - time > KEPT_MS) {
    /** @type {KeptFile[]} */
    const stored = (await this.stored((store) => store.getAll())) ?? [];
    const old = [...stored, ...this.inMemory.values()].filter(isUnwanted);
    await Promise.all(old.map(({ id, tab }) => this.remove(id, tab)));
    return old.map(({ id }) => id);
  }
}
