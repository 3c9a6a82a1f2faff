// The `delta.*` properties that a user may set, each with the form in which every engine reads its value.
import { FILE_RETENTION, LOG_RETENTION, MAX_COLUMN_ID, PROTECTION_BOUNDARY } from '../../table/properties.js';
import { COMMIT_VERSION_COLUMN, ROW_ID_COLUMN } from '../../table/row-tracking.js';
import { formatPath, parseColumnList } from '../../table/schema.js';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../../table/timeline.js';
import { DAY, HOUR, MINUTE, parseDuration, parseSize, SECOND } from '../../table/units.js';
import { ENABLED_FORMATS } from '../../table/uniform.js';

export const MAPPING_MODE = 'delta.columnMapping.mode';
export const STATISTICS_COLUMNS = 'delta.dataSkippingStatsColumns';
export const SYMLINK_MANIFEST = 'delta.compatibility.symlinkFormatManifest.enabled';
export const HAS_DROPPED_OR_RENAMED = 'delta.columnMapping.hasDroppedOrRenamed';
export const MIN_READER_VERSION = 'delta.minReaderVersion';
export const MIN_WRITER_VERSION = 'delta.minWriterVersion';
/** In a field's metadata. */
export const TYPE_CHANGES = 'delta.typeChanges';

interface PropertyKind {
  /** Null if the text is no valid value. */
  canonical: (text: string) => string | null;
  expected: string;
  /** The feature that a value needs. */
  needs?: Record<string, string>;
}

function oneOf(...values: string[]): PropertyKind {
  return {
    canonical: (text) => values.find((value) => value.toLowerCase() === text.toLowerCase()) ?? null,
    expected: `${values.slice(0, -1).join(', ')} or ${values.at(-1)}`,
  };
}

const FLAG = oneOf('true', 'false');

function enabling(feature: string): PropertyKind {
  return { ...FLAG, needs: { true: feature } };
}

/** Spark reads these as 32-bit integers. */
function integer(least: number, most = 2 ** 31 - 1): PropertyKind {
  const isValid = (text: string): boolean => /^-?\d+$/.test(text) && Number(text) >= least && Number(text) <= most;
  return {
    canonical: (text) => (isValid(text) ? String(Number(text)) : null),
    expected: `a whole number from ${least} to ${most}`,
  };
}

const INTERVAL_UNITS = { days: DAY, hours: HOUR, minutes: MINUTE, seconds: SECOND, milliseconds: 1 };

/** Always `interval N UNIT`: an engine that cannot read a retention may fall back to a shorter one. */
const DURATION: PropertyKind = {
  canonical(text) {
    const millis = parseDuration(text);
    if (millis === null) return null;
    const [name, unit] = Object.entries(INTERVAL_UNITS).find(([, length]) => millis % length === 0)!;
    if (millis / unit >= 2 ** 31) return null;
    return /^interval \d+ (week|day|hour|minute|second|millisecond)s?$/.test(text)
      ? text
      : `interval ${millis / unit} ${name}`;
  },
  expected: 'a duration such as "interval 7 days" or 168h, without months or years',
};

/** Spark knows neither fractions nor `MiB`. */
const SIZE: PropertyKind = {
  canonical: (text) =>
    parseSize(text) && /^\d+[kmgtp]?b?$/i.test(text) ? text : (parseSize(text)?.toString() ?? null),
  expected: 'a size such as 128mb',
};

const COLUMNS: PropertyKind = {
  canonical: (text) => (text === '' ? text : (parseColumnList(text)?.map(formatPath).join(',') ?? null)),
  expected: 'a list of columns',
};

const FORMATS: PropertyKind = {
  canonical: (text) => (/^(iceberg|hudi|iceberg,hudi|hudi,iceberg|)$/.test(text) ? text : null),
  expected: 'a list of iceberg and hudi',
};

const PARQUET_VERSION: PropertyKind = {
  canonical: (text) => (/^(1\.0\.0|2\.\d+\.\d+)$/.test(text) ? text : null),
  expected: '1.0.0, or a version such as 2.12.0',
};

export const KNOWN_PROPERTIES: Record<string, PropertyKind> = {
  'delta.appendOnly': enabling('appendOnly'),
  'delta.autoOptimize': FLAG,
  'delta.autoOptimize.autoCompact': FLAG,
  'delta.autoOptimize.optimizeWrite': FLAG,
  'delta.castIcebergTimeType': FLAG,
  'delta.checkpoint.writeStatsAsJson': FLAG,
  'delta.checkpoint.writeStatsAsStruct': FLAG,
  'delta.checkpointInterval': integer(1),
  'delta.checkpointPolicy': { ...oneOf('classic', 'v2'), needs: { v2: 'v2Checkpoint' } },
  'delta.checkpointRetentionDuration': DURATION,
  [MAPPING_MODE]: { ...oneOf('none', 'name', 'id'), needs: { name: 'columnMapping', id: 'columnMapping' } },
  [SYMLINK_MANIFEST]: FLAG,
  'delta.dataSkippingNumIndexedCols': integer(-1),
  [STATISTICS_COLUMNS]: COLUMNS,
  'delta.dataSkippingStringPrefixLength': integer(0),
  [FILE_RETENTION]: DURATION,
  'delta.dropFeatureTruncateHistory.retentionDuration': DURATION,
  'delta.enableChangeDataCapture': enabling('changeDataFeed'),
  'delta.enableChangeDataFeed': enabling('changeDataFeed'),
  'delta.enableDeletionVectors': enabling('deletionVectors'),
  'delta.enableExpiredLogCleanup': FLAG,
  'delta.enableFullRetentionRollback': FLAG,
  'delta.enableIcebergCompatV1': enabling('icebergCompatV1'),
  'delta.enableIcebergCompatV2': enabling('icebergCompatV2'),
  'delta.enableIcebergCompatV3': enabling('icebergCompatV3'),
  'delta.enableInCommitTimestamps': enabling('inCommitTimestamp'),
  'delta.enableMaterializePartitionColumnsFeature': enabling('materializePartitionColumns'),
  'delta.enableRowTracking': enabling('rowTracking'),
  'delta.enableTypeWidening': enabling('typeWidening'),
  'delta.enableVariantShredding': enabling('variantShredding'),
  'delta.ignoreIcebergBucketPartition': FLAG,
  'delta.isolationLevel': oneOf('Serializable', 'WriteSerializable'),
  [LOG_RETENTION]: DURATION,
  [MIN_READER_VERSION]: integer(1, 3),
  [MIN_WRITER_VERSION]: integer(1, 7),
  'delta.parquet.compression.codec': oneOf('uncompressed', 'none', 'snappy', 'gzip', 'lz4', 'lz4_raw', 'zstd'),
  'delta.parquet.format.version': PARQUET_VERSION,
  'delta.parquet.vorder.enabled': FLAG,
  'delta.randomizeFilePrefixes': FLAG,
  'delta.randomPrefixLength': integer(1),
  'delta.sampleRetentionDuration': DURATION,
  'delta.setTransactionRetentionDuration': DURATION,
  'delta.targetFileSize': SIZE,
  'delta.tuneFileSizesForRewrites': FLAG,
  [ENABLED_FORMATS]: FORMATS,
  'delta.writePartitionColumnsToParquet': FLAG,
};

/** Writers keep these, and a change by hand would break the table. One that ends in a dot or dash is a prefix. */
export const INTERNAL_PROPERTIES = [
  MAX_COLUMN_ID,
  HAS_DROPPED_OR_RENAMED,
  COMMIT_VERSION_COLUMN,
  ROW_ID_COLUMN,
  'delta.rowTrackingSuspended',
  ENABLEMENT_TIMESTAMP,
  ENABLEMENT_VERSION,
  PROTECTION_BOUNDARY,
  'delta.enableIcebergWriterCompatV1',
  'delta.coordinatedCommits.',
  'delta.liquid.',
  'delta.redirectReaderWriter-',
  'delta.redirectWriterOnly-',
  'delta.universalFormat.iceberg.',
];

/** The features that `delta.feature.NAME=supported` may add: listing them asks nothing of the files that exist. */
export const LISTABLE_FEATURES = [
  'allowColumnDefaults',
  'appendOnly',
  'changeDataFeed',
  'checkConstraints',
  'columnMapping',
  'deletionVectors',
  'domainMetadata',
  'generatedColumns',
  'identityColumns',
  'inCommitTimestamp',
  'invariants',
  'materializePartitionColumns',
  'rowTracking',
  'timestampNtz',
  'typeWidening',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantType',
];
