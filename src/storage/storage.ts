import type { Address } from './address.js';
import type { Prefetcher } from './object/prefetcher.js';

export interface FileInfo {
  size: number;
  /** Milliseconds since the epoch. */
  modifiedAt: number;
}

export interface FileReader {
  readonly size: number;
  /** Fills `target` from `position`, which the caller keeps within `size`. */
  read(target: Uint8Array, position: number): Promise<void>;
  close(): void;
}

export interface FileWriter {
  /** Calls must not overlap. The parts may be reused once the promise settles. */
  append(parts: Uint8Array[]): Promise<void>;
  /** Makes the file durable. */
  finish(): Promise<FileInfo>;
  /** Removes the file, finished or not, and the folders that were made for it. Never throws. */
  discard(): Promise<void>;
}

/** A file that nobody sees until it is published, whole and durable. */
export interface StagedFile extends Pick<FileWriter, 'append'> {
  /** Null if the name is taken and `replace` is not set. */
  publish(replace: boolean): Promise<FileInfo | null>;
  /** Frees what is left of the draft; a published file stays. Never throws. */
  close(): Promise<void>;
}

export interface FolderEntry {
  name: string;
  /** A link is `other`, whatever it points at. */
  kind: 'file' | 'folder' | 'other';
  /** Of a file, where the listing tells it for nothing. */
  info?: FileInfo;
}

/** What only an object store has. `bulk.ts` offers the two methods for local folders too. */
export interface Remote {
  readonly provider: Address['provider'];
  readonly prefetcher: Prefetcher;
  /** Milliseconds by which this machine's clock is ahead of the store's. It is known once a folder has been listed. */
  readonly clockLead: number;
  statAll(paths: string[]): Promise<(FileInfo | null)[]>;
  deleteAll(paths: string[], onDeleted: (path: string) => void): Promise<void>;
}

/**
 * Where a table's files live. Paths use `/`, are not URI-encoded, and are relative to the table unless `pathOf`
 * returned an absolute one. An absent file is a `missing-file` error; any other failure is an `io-error`.
 */
export interface Storage {
  /** Names the table in reports, and reopens it on another thread. */
  readonly location: string;
  /** Null for a local folder. Elsewhere `location` is a URL, and every call takes a round trip. */
  readonly remote: Remote | null;
  /** The path that a URI from the log stands for. */
  pathOf(uri: string): string;
  /** The absolute, encoded URI of a path, or of the table for `.`. */
  absoluteUri(path: string): string;
  /** In an object store, a folder exists while something is in it. */
  hasFolder(folder: string): Promise<boolean>;
  /** The names directly inside a folder, in no order; none if the folder is absent. */
  list(folder: string): Promise<string[]>;
  /** `list`, with what each name is. */
  entries(folder: string): Promise<FolderEntry[]>;
  /** A path as `entries` would spell it, judged by its text alone. Null if it may lead out of the table. */
  relativePath(path: string): string | null;
  /** Where a path leads once links are followed: relative if that is inside the table, and null if nothing is there. */
  realPath(path: string): Promise<string | null>;
  /** For files: object stores know nothing about a folder. */
  stat(path: string): Promise<FileInfo | null>;
  read(path: string): Promise<Buffer>;
  /** A text file in slices of whole lines. Returns when the file was last changed, if reading tells that for nothing. */
  readLines(path: string, onSlice: (text: string) => void): Promise<number | null>;
  open(path: string): Promise<FileReader>;
  /** Starts a file under a name that has never been used. */
  create(path: string): Promise<FileWriter>;
  /** Publishes the whole file atomically and durably. False if the name is taken. */
  createIfAbsent(path: string, content: Uint8Array): Promise<boolean>;
  stage(path: string): Promise<StagedFile>;
  /** Durably moves a file to a name that has never been used. */
  rename(path: string, newPath: string): Promise<void>;
  /** False if the file was already gone. */
  delete(path: string): Promise<boolean>;
  /** False if the folder is not empty, or already gone. */
  deleteFolder(path: string): Promise<boolean>;
}
