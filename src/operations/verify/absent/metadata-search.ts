import type { Storage } from '../../../storage/storage.js';
import type { StringMap } from '../../../table/actions.js';
import type { Definition } from '../../../table/definition.js';
import { isObject } from '../../../table/json.js';
import { pairsOf } from '../../convert/partitioning.js';
import { type MentionTest, mentionTest } from './mentions.js';
import type { Sought, Trace } from './sought.js';

/** Members whose text is an engine's own vocabulary, a count or an id. */
const NEVER_ROW_VALUES =
  /^(operation|operationMetrics|isolationLevel|engineInfo|clientVersion|txnId|id|mode|outputMode|protocol|format|deletionVector|sidecar|sidecarFiles|v2Checkpoint|checkpointSchema|type)$/;
const PROSE = /^(userMetadata|description|comment|doc)$/;

/** What one file of metadata gives away. */
export interface MetadataTraces {
  /** Where it spells the value out. */
  places: Set<string>;
  /** By data file: the traces that count unless that file is there, and has no matching row. */
  doubts: Map<string, Trace>;
}

/** Goes through the records of the log and of Iceberg metadata. On the way it learns which data files they name. */
export class MetadataSearch {
  /** By path in storage, each with its partition if any record gives that. */
  readonly namedFiles = new Map<string, StringMap | null>();
  private readonly mentionTests: MentionTest[];

  constructor(
    private readonly storage: Storage,
    private readonly sought: Sought[],
  ) {
    this.mentionTests = sought.flatMap(({ root }) => mentionTest(root) ?? []);
  }

  get namesValues(): boolean {
    return this.mentionTests.length > 0;
  }

  mentions(text: string, isProse: boolean): boolean {
    return this.mentionTests.some((test) => test(text, isProse));
  }

  search(node: unknown, traces: MetadataTraces, key = ''): void {
    if (NEVER_ROW_VALUES.test(key) && !(key === 'type' && isObject(node))) return;
    if (typeof node === 'string') {
      if (key === 'schemaString') this.search(JSON.parse(node), traces);
      else if (key !== 'name' && this.mentions(node, PROSE.test(key))) traces.places.add(key || 'text');
    } else if (Array.isArray(node)) for (const item of node) this.search(item, traces, key);
    else if (isObject(node) && typeof node.path === 'string' && /^(add|remove|cdc|allFiles|iceberg)$/.test(key))
      this.searchFile(node, traces, key !== 'iceberg');
    else if (isObject(node)) for (const name in node) this.search(node[name], traces, name);
  }

  private searchFile(action: Record<string, unknown>, traces: MetadataTraces, isLogged: boolean): void {
    const path = storedPath(this.storage, action.path as string);
    const given = isObject(action.partitionValues) ? (action.partitionValues as StringMap) : null;
    if (isLogged) this.namedFiles.set(path, given ?? this.namedFiles.get(path) ?? null);
    for (const sought of this.sought) {
      const partitionValues = given ?? partitionInPath(path, sought.definition);
      const trace = sought.traceIn({ partitionValues, stats: action.stats as string | undefined });
      if (trace === 'value') traces.places.add('statistics or partition values');
      else if (trace && traces.doubts.get(path) !== 'bound') traces.doubts.set(path, trace);
    }
    this.search(action.tags, traces, 'tags');
  }
}

/** As a listing would spell it, where the path is inside the table. */
export function storedPath(storage: Storage, uri: string): string {
  const path = storage.pathOf(uri);
  return storage.relativePath(path) ?? path;
}

/** For a file whose partition the log does not give. Null unless its folders name every partition column. */
export function partitionInPath(path: string, { partitionColumns }: Definition): StringMap | null {
  const pairs = pairsOf(path);
  const values: StringMap = {};
  for (const column of partitionColumns) {
    const [logical, physical] = [column.path[0], column.physicalPath[0]];
    const pair = pairs.find(([name]) => name === physical) ?? pairs.find(([name]) => name === logical);
    if (!pair) return null;
    values[physical] = pair[1];
  }
  return values;
}
