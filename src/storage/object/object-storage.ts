import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { DeltactlError } from '../../errors.js';
import { type Address, encodePath, isStoreUrl, parseAddress, urlOf, withoutUrlSecrets } from '../address.js';
import { sliceLines } from '../lines.js';
import type { FileInfo, FileReader, FileWriter, FolderEntry, Remote, StagedFile, Storage } from '../storage.js';
import { writeWhole } from '../whole-file.js';
import { withAccount } from './azure-target.js';
import { Batches } from './batches.js';
import { Bucket } from './bucket.js';
import { noteStoreInUse } from './limits.js';
import { Ranges } from './ranges.js';
import { Series } from './series.js';
import { Upload } from './upload.js';

const HAS_SCHEME = /^[a-z][a-z\d+.-]*:\//i;

/** A table under a prefix in S3 or Azure. A path outside it is a whole URL, not encoded. */
export class ObjectStorage implements Storage {
  readonly location: string;
  readonly remote: Remote;
  private readonly ranges = new Ranges((path) => this.locate(path));
  private readonly commits = new Series(async (path) => {
    const [bucket, key] = this.locate(path);
    return (await bucket.read(key)).bytes;
  });

  constructor(private readonly address: Address) {
    this.location = urlOf(address);
    this.remote = new Batches(
      address.provider,
      this,
      (path) => this.locate(path),
      (path) => this.forget(path),
      this.ranges.prefetcher,
    );
    noteStoreInUse();
  }

  pathOf(uri: string): string {
    const path = uri.includes('%') ? unescape(uri) : uri;
    if (!HAS_SCHEME.test(uri) && !uri.startsWith('/')) return path;
    const other = uri.startsWith('/') ? { ...this.address, key: path.slice(1) } : this.sameProvider(path);
    return this.within(other) ?? urlOf(other);
  }

  absoluteUri(path: string): string {
    const { origin, key } = withAccount(this.addressOf(path));
    return urlOf({ origin: origin.replaceAll(' ', '%20'), key: encodePath(key) });
  }

  async hasFolder(folder: string): Promise<boolean> {
    const [bucket, key] = this.locate(folder);
    for await (const { files, folders } of bucket.pages(key && `${key}/`, 1))
      if (files.length + folders.length > 0) return true;
    return false;
  }

  async list(folder: string): Promise<string[]> {
    return [...new Set((await this.entries(folder)).map(({ name }) => name))];
  }

  async entries(folder: string): Promise<FolderEntry[]> {
    const [bucket, folderKey] = this.locate(folder);
    const prefix = folderKey && `${folderKey}/`;
    const files: FolderEntry[] = [];
    const folders = new Set<string>();
    for await (const page of bucket.pages(prefix)) {
      for (const { key, ...info } of page.files) files.push({ name: key.slice(prefix.length), kind: 'file', info });
      for (const key of page.folders) folders.add(key.slice(prefix.length));
    }
    // No path can spell these names. The empty one is a folder's marker, as is the file that Hadoop puts beside one.
    const entries = files
      .filter(({ name, info }) => info!.size > 0 || !name.endsWith('_$folder$'))
      .concat([...folders].map((name) => ({ name, kind: 'folder' })))
      .filter(({ name }) => name !== '' && name !== '.' && name !== '..');
    this.commits.noteListing(folder === '.' ? '' : `${folder}/`, entries);
    return entries;
  }

  relativePath(path: string): string | null {
    return this.within(this.addressOf(path));
  }

  async realPath(path: string): Promise<string | null> {
    const exists = (await this.stat(path)) !== null || (await this.hasFolder(path));
    return exists ? (this.relativePath(path) ?? urlOf(this.addressOf(path))) : null;
  }

  async stat(path: string): Promise<FileInfo | null> {
    const [bucket, key] = this.locate(path);
    const info = path === '.' || key === '' ? null : await bucket.head(key);
    // HTTP dates have no milliseconds, but some stores' listings do, and a commit must have only one time.
    const { modifiedAt = NaN } = this.commits.listed(path) ?? {};
    return info && modifiedAt - (modifiedAt % 1000) === info.modifiedAt ? { ...info, modifiedAt } : info;
  }

  read(path: string): Promise<Buffer> {
    return this.commits.read(path);
  }

  async readLines(path: string, onSlice: (text: string) => void): Promise<null> {
    const bytes = await this.read(path);
    sliceLines(bytes.length, (target, offset, position) => bytes.copy(target, offset, position), onSlice);
    return null;
  }

  open(path: string): Promise<FileReader> {
    return this.ranges.open(path);
  }

  async create(path: string): Promise<FileWriter> {
    const [bucket, key] = await this.locateForWriting(path);
    const upload = new Upload(bucket, key);
    let mayExist = false;
    return {
      append: (parts) => upload.append(parts),
      finish: async () => {
        mayExist = true;
        return (await upload.complete(false))!;
      },
      discard: async () => {
        await upload.abort();
        this.forget(path);
        if (mayExist) await bucket.delete(key).catch(() => {});
      },
    };
  }

  async createIfAbsent(path: string, content: Uint8Array): Promise<boolean> {
    const [bucket, key] = await this.locateForWriting(path);
    return bucket.putIfAbsent(key, content);
  }

  async stage(path: string): Promise<StagedFile> {
    const upload = new Upload(...(await this.locateForWriting(path)));
    return {
      append: (parts) => upload.append(parts),
      publish: (replace) => upload.complete(!replace).finally(() => this.forget(path)),
      close: () => upload.abort(),
    };
  }

  /** A copy and a deletion, so a crash between them leaves both. */
  async rename(path: string, newPath: string): Promise<void> {
    this.forget(path);
    const content = await this.read(path);
    await writeWhole(this, newPath, (copy) => copy.append([content]));
    await this.delete(path);
  }

  async delete(path: string): Promise<boolean> {
    const [bucket, key] = this.locate(path);
    this.forget(path);
    // S3 answers a deletion the same way whether or not the object was there.
    if (!(await bucket.head(key))) return false;
    await bucket.delete(key);
    return true;
  }

  /** A folder goes with its last file, or is a marker that costs nothing. */
  async deleteFolder(): Promise<boolean> {
    return false;
  }

  private forget(path: string): void {
    this.commits.forget(path);
    this.ranges.forget(path);
  }

  private sameProvider(url: string): Address {
    try {
      const other = isStoreUrl(url) ? parseAddress(url) : null;
      if (other?.provider === this.address.provider) return other;
    } catch (error) {
      if (!(error instanceof DeltactlError)) throw error;
    }
    throw new DeltactlError(
      'unsupported-feature',
      `The table refers to ${withoutUrlSecrets(url)}, which cannot be reached from ${this.address.origin}.`,
      'Use an engine that can reach that storage.',
    );
  }

  /** The path of an address that is inside the table. `s3` and `s3a`, or `az` and `abfss`, spell the same place. */
  private within(other: Address): string | null {
    const [own, { key }] = [this.address, other];
    const prefix = own.key && `${own.key}/`;
    const isSameAccount = other.host === own.host || withAccount(other).host === withAccount(own).host;
    const isInside = isSameAccount && other.bucket === own.bucket && key.startsWith(prefix) && key !== prefix;
    return isInside ? key.slice(prefix.length) : null;
  }

  private addressOf(path: string): Address {
    if (isStoreUrl(path)) return parseAddress(path);
    return { ...this.address, key: posix.join('/', this.address.key, path).replace(/^\/|\/$/g, '') };
  }

  private locate(path: string): [Bucket, string] {
    const address = this.addressOf(path);
    return [Bucket.of(address), address.key];
  }

  /** The trial comes before the first write of any kind, so that no work is done for a commit that cannot be made. */
  private async locateForWriting(path: string): Promise<[Bucket, string]> {
    // Named like a local draft, so that log clean-up removes one that a killed process leaves.
    const [bucket, trialKey] = this.locate(`_delta_log/.trial.${crypto.randomUUID()}.tmp`);
    await bucket.assertHonoursConditions(trialKey);
    this.forget(path);
    return this.locate(path);
  }
}
