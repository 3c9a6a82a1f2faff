import { crc32 } from 'node:zlib';
import { DeltactlError } from '../../errors.js';
import type { Storage } from '../../storage/storage.js';
import { sumOf } from '../../sum.js';
import type { AddFile, StringMap } from '../../table/actions.js';
import type { FileList } from '../../table/file-list.js';
import { LeanAdds } from '../../table/lean-adds.js';
import { partitionKey } from '../../table/partitions.js';
import { partitionFilter } from '../../table/predicate/partition-filter.js';
import type { Snapshot } from '../../table/snapshot.js';
import { owns } from '../shard.js';
import type { OptimizeOptions } from './settings.js';

/** Files of one partition, as their positions in the snapshot's list. */
export type Group = Uint32Array;

/** With the row count and the partition values, which come from whole columns, this is all that a rewrite needs. */
const LEAN_MEMBERS: (keyof AddFile)[] = [
  'size',
  'modificationTime',
  'tags',
  'deletionVector',
  'baseRowId',
  'defaultRowCommitVersion',
  'clusteringProvider',
];

/** The live files that may take part in a rewrite. They become objects only when a group of them is asked for. */
export class Candidates {
  private recordCounts: Promise<Float64Array> | undefined;

  private constructor(
    private readonly storage: Storage,
    readonly files: FileList<AddFile>,
    private readonly spellings: { ids: Int32Array; values: StringMap[] },
    /** One for each partition. */
    readonly groups: Group[],
  ) {}

  /** Of the partitions that `where` and `shard` select. Files of `sizeLimit` bytes or more are left out unless they hide rows. */
  static async of(
    snapshot: Snapshot,
    { where, shard }: Pick<OptimizeOptions, 'where' | 'shard'>,
    timeZone: string,
    sizeLimit: number,
  ): Promise<Candidates> {
    const { storage, definition } = snapshot;
    const matches = where === undefined ? () => true : partitionFilter(where, definition, timeZone);
    const isOurs = (key: string): boolean => !shard || owns(shard, definition.partitionColumns.length > 0 ? key : '');
    const files = await snapshot.files();
    const [spellings, sizes, deleted] = [await files.partitions(), await files.sizes(), await files.deletedRowCounts()];
    const keys = spellings.values.map((spelling) => {
      const key = matches(spelling) ? partitionKey(definition, spelling) : null;
      return key !== null && isOurs(key) ? key : null;
    });
    const partitions = new Map<string, number[]>();
    spellings.ids.forEach((id, file) => {
      const key = keys[id];
      if (key === null || (sizes[file] >= sizeLimit && deleted[file] === 0)) return;
      if (!partitions.get(key)?.push(file)) partitions.set(key, [file]);
    });
    const groups = [...partitions.values()].map((positions) => Uint32Array.from(positions));
    return new Candidates(storage, files, spellings, groups);
  }

  get count(): number {
    return sumOf(this.groups, ({ length }) => length);
  }

  /** Each group's files, oldest first, with all their statistics. */
  whole(groups: Group[]): Promise<AddFile[][]> {
    return this.load(groups, undefined, () => {});
  }

  /** `whole`, but the statistics may hold only the row count. */
  async lean(groups: Group[]): Promise<AddFile[][]> {
    if (groups.length === 0) return [];
    const counts = await (this.recordCounts ??= this.files.recordCounts());
    const { ids, values } = this.spellings;
    const shared = new LeanAdds();
    return this.load(groups, LEAN_MEMBERS, (add, position) => {
      add.partitionValues ??= values[ids[position]];
      add.stats ??= shared.statisticsFor(counts[position]);
    });
  }

  /** Loading groups checks them against each other. This checks all, by making objects only where checksums agree. */
  async assertAllDistinct(): Promise<void> {
    const selected = this.select(this.groups);
    const checksums = new Uint32Array(this.count);
    let next = 0;
    for await (const batch of this.files.stream(selected, []))
      for (const { path } of batch) checksums[next++] = crc32(this.storage.pathOf(path));
    const repeated = new Set(checksums.toSorted().filter((checksum, at, all) => checksum === all[at - 1]));
    next = 0;
    const suspects = selected.map((isSelected) => Number(isSelected && repeated.has(checksums[next++])));
    assertDistinct(this.storage, await this.files.actions(suspects, []));
  }

  private async load(
    groups: Group[],
    members: (keyof AddFile)[] | undefined,
    complete: (add: AddFile, position: number) => void,
  ): Promise<AddFile[][]> {
    const selected = this.select(groups);
    const adds = await this.files.actions(selected, members);
    assertDistinct(this.storage, adds);
    const byPosition = new Map<number, AddFile>();
    let position = -1;
    for (const add of adds) {
      byPosition.set((position = selected.indexOf(1, position + 1)), add);
      complete(add, position);
    }
    return groups.map((group) => Array.from(group, (file) => byPosition.get(file)!).sort(byArrival));
  }

  private select(groups: Group[]): Uint8Array {
    const selected = new Uint8Array(this.files.count);
    for (const group of groups) for (const position of group) selected[position] = 1;
    return selected;
  }
}

/** Nothing has checked the times: one may be absent, or a bigint. */
function byArrival(a: AddFile, b: AddFile): number {
  return Number(a.modificationTime ?? 0) - Number(b.modificationTime ?? 0) || (a.path < b.path ? -1 : 1);
}

/** Readers disagree on whether such a file counts once or twice, and a rewrite would settle it for good. */
function assertDistinct(storage: Storage, adds: AddFile[]): void {
  const seen = new Set<string>();
  for (const add of adds) {
    const path = storage.pathOf(add.path);
    if (seen.has(path)) {
      const hint = 'Its rows may be doubled. Remove one of the entries with the engine that wrote them.';
      throw new DeltactlError('corrupt-log', `The log lists ${path} as live more than once.`, hint);
    }
    seen.add(path);
  }
}
