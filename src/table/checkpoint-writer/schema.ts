// The columns of a checkpoint. Every field is optional, as in Spark's.
import type { FieldSpec } from '../../parquet/schema.js';
import { storedType } from '../stored-types.js';

export function leaf(name: string, type: string): FieldSpec {
  return { name, kind: 'leaf', required: false, type: storedType(type), children: [] };
}

export function struct(name: string, children: FieldSpec[]): FieldSpec {
  return { name, kind: 'struct', required: false, children };
}

const leaves = (type: string, ...names: string[]): FieldSpec[] => names.map((name) => leaf(name, type));

function textList(name: string): FieldSpec {
  return { name, kind: 'list', required: false, children: [leaf('element', 'string')] };
}

function textMap(name: string): FieldSpec {
  const children = [{ ...leaf('key', 'string'), required: true }, leaf('value', 'string')];
  return { name, kind: 'map', required: false, children };
}

const FILE_MEMBERS = [
  leaf('path', 'string'),
  textMap('partitionValues'),
  leaf('size', 'long'),
  leaf('dataChange', 'boolean'),
  struct('deletionVector', [
    ...leaves('string', 'storageType', 'pathOrInlineDv'),
    ...leaves('integer', 'offset', 'sizeInBytes'),
    leaf('cardinality', 'long'),
  ]),
  ...leaves('long', 'baseRowId', 'defaultRowCommitVersion'),
];

/** `statistics` holds the members of `add` that depend on the table's properties. */
export function fileActions(statistics: FieldSpec[]): FieldSpec[] {
  return [
    struct('add', [
      ...FILE_MEMBERS,
      leaf('modificationTime', 'long'),
      textMap('tags'),
      leaf('clusteringProvider', 'string'),
      ...statistics,
    ]),
    struct('remove', [...FILE_MEMBERS, leaf('deletionTimestamp', 'long'), leaf('extendedFileMetadata', 'boolean')]),
  ];
}

export const TABLE_ACTIONS = [
  struct('protocol', [
    ...leaves('integer', 'minReaderVersion', 'minWriterVersion'),
    textList('readerFeatures'),
    textList('writerFeatures'),
  ]),
  struct('metaData', [
    ...leaves('string', 'id', 'name', 'description'),
    struct('format', [leaf('provider', 'string'), textMap('options')]),
    leaf('schemaString', 'string'),
    textList('partitionColumns'),
    textMap('configuration'),
    leaf('createdTime', 'long'),
  ]),
  struct('txn', [leaf('appId', 'string'), ...leaves('long', 'version', 'lastUpdated')]),
  struct('domainMetadata', [...leaves('string', 'domain', 'configuration'), leaf('removed', 'boolean')]),
];

export const V2_ACTIONS = [
  struct('checkpointMetadata', [leaf('version', 'long'), textMap('tags')]),
  struct('sidecar', [leaf('path', 'string'), ...leaves('long', 'sizeInBytes', 'modificationTime'), textMap('tags')]),
];
