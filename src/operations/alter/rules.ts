// What a table must not become. Only what this change brings about is refused, so that a faulty table can be mended.
import { assertIcebergRules, icebergCompatVersion } from '../../data/iceberg-rules.js';
import { Layout } from '../../data/layout.js';
import { DeltactlError } from '../../errors.js';
import { CHANGE_COLUMNS } from '../../table/change-feed.js';
import type { Definition } from '../../table/definition.js';
import { CONSTRAINT_PREFIX } from '../../table/properties.js';
import { resolveColumn } from '../../table/resolve-column.js';
import {
  allFields,
  formatPath,
  formatType,
  isStruct,
  leafTypes,
  parseColumnList,
  samePath,
} from '../../table/schema.js';
import { hasMinMax } from '../../table/statistics-columns.js';
import { convertsTo, ENABLED_FORMATS } from '../../table/uniform.js';
import type { ColumnChange } from './columns.js';
import type { Constraint } from './constraints.js';
import { Draft } from './draft.js';
import { STATISTICS_COLUMNS, SYMLINK_MANIFEST } from './known-properties.js';
import { enablesIcebergCompat, enablesRowTracking, isOn, isTrue } from './switches.js';

interface Rule {
  /** The change is refused if this is false before it and true after it. */
  holds: (table: Definition) => boolean;
  message: string;
  hint: string;
}

const USE_UNIFORM = 'Run "deltactl uniform --enable", which rewrites the files where that is needed.';
const USE_SPARK = 'Use Spark, which rewrites the files where that is needed.';

const createsVectors = (table: Definition): boolean => isOn(table, 'deletionVectors', 'delta.enableDeletionVectors');
const feedsChanges = (table: Definition): boolean =>
  ['delta.enableChangeDataFeed', 'delta.enableChangeDataCapture'].some((key) => isOn(table, 'changeDataFeed', key));

/** A rule for rows that the table records, but that no writer has had to enforce without the feature. */
function dormant(feature: string, prefix: string): Rule {
  const keysOf = ({ properties, schema }: Definition): string[] =>
    [properties, ...allFields(schema).map(({ metadata }) => metadata)].flatMap((entries) => Object.keys(entries));
  return {
    holds: (table) => table.supports(feature) && keysOf(table).some((key) => key.startsWith(prefix)),
    message: `The new protocol would bring the table's ${prefix} settings into force, and its rows were never checked against them.`,
    hint: 'Remove those settings, or make this change with the engine that wrote them.',
  };
}

const RULES: Rule[] = [
  ...[1, 2, 3].map((version) => ({
    holds: (table: Definition) => enablesIcebergCompat(table, version),
    message: `icebergCompatV${version} cannot be turned on as a property: the table's files must meet Iceberg's rules first.`,
    hint: version === 3 ? USE_SPARK : USE_UNIFORM,
  })),
  ...(['iceberg', 'hudi'] as const).map((format) => ({
    holds: (table: Definition) => convertsTo(table, format),
    message: `UniForm cannot be turned on as a property: the table would claim ${format} metadata that it does not have.`,
    hint: format === 'hudi' ? USE_SPARK : USE_UNIFORM,
  })),
  {
    holds: (table) =>
      convertsTo(table, 'iceberg') && ![1, 2, 3].some((version) => enablesIcebergCompat(table, version)),
    message: 'UniForm needs Iceberg compatibility to stay on.',
    hint: `Add --unset ${ENABLED_FORMATS} to turn both off.`,
  },
  {
    holds: (table) =>
      table.supports('icebergCompatV3') && !(enablesIcebergCompat(table, 3) && enablesRowTracking(table)),
    message: 'icebergCompatV3 cannot be turned off, and needs row tracking to stay on.',
    hint: 'Leave both as they are.',
  },
  {
    holds: (table) =>
      (enablesIcebergCompat(table, 1) && table.supports('deletionVectors')) ||
      ((enablesIcebergCompat(table, 2) || convertsTo(table, 'hudi')) && createsVectors(table)),
    message: "Deletion vectors cannot be used here: the table's Iceberg or Hudi readers would see deleted rows.",
    hint: `Leave them off, or turn off ${ENABLED_FORMATS} and Iceberg compatibility first.`,
  },
  {
    holds: (table) => isTrue(table, SYMLINK_MANIFEST) && table.supports('deletionVectors'),
    message: 'Symlink manifests cannot go with deletion vectors: their readers would see deleted rows.',
    hint: `Leave out either the vectors or ${SYMLINK_MANIFEST}.`,
  },
  {
    holds: (table) => feedsChanges(table) && CHANGE_COLUMNS.some((name) => table.findColumn([name])),
    message: `The change feed reserves the column names ${CHANGE_COLUMNS.join(', ')}, and the table uses one.`,
    hint: 'Give that column another name.',
  },
  {
    holds: (table) =>
      isOn(table, 'icebergWriterCompatV1', 'delta.enableIcebergWriterCompatV1') &&
      (!enablesIcebergCompat(table, 2) || feedsChanges(table) || enablesRowTracking(table)),
    message: 'icebergWriterCompatV1 needs icebergCompatV2, and allows neither a change feed nor row tracking.',
    hint: 'Leave them as they are.',
  },
  dormant('invariants', 'delta.invariants'),
  dormant('checkConstraints', CONSTRAINT_PREFIX),
  dormant('generatedColumns', 'delta.generationExpression'),
  dormant('identityColumns', 'delta.identity.'),
];

/** `checked` are constraints that the rows will be held against, so they are not dormant. */
export function assertAllowed(before: Definition, after: Definition, checked: Constraint[] = []): void {
  const unchecked = new Draft(after, new Set());
  for (const [name] of checked) unchecked.unset(CONSTRAINT_PREFIX + name);
  const judged = unchecked.definition();
  const broken = RULES.find(({ holds }) => holds(judged) && !holds(before));
  if (broken) throw new DeltactlError('unsupported-feature', broken.message, broken.hint);
  if (after.protocol !== before.protocol && before.supports('icebergWriterCompatV1')) {
    const message = 'icebergWriterCompatV1 allows only certain features, so deltactl leaves this protocol alone.';
    throw new DeltactlError('unsupported-feature', message, 'Make this change with the engine that owns the table.');
  }
  const named = after.property(STATISTICS_COLUMNS);
  if (named && named !== before.property(STATISTICS_COLUMNS)) assertStatisticsColumns(after, parseColumnList(named)!);
}

/** For a change of columns. */
export function assertSchemaAllowed(before: Definition, after: Definition): void {
  const count = ({ schema }: Definition, types: string[]): number =>
    leafTypes(schema).filter((type) => types.includes(type)).length;
  const unwritable = ['void', ...(after.supports('icebergWriterCompatV1') ? ['byte', 'short'] : [])];
  if (count(after, unwritable) > count(before, unwritable))
    throw new DeltactlError(
      'bad-argument',
      `This table takes no new column of the type ${unwritable.join(' or ')}.`,
      'Choose another type.',
    );
  if (icebergCompatVersion(after) !== null) assertIcebergRules(after, new Layout(after).schema);
}

/** A reader of the change feed cannot tell under which names the files of such a commit are meant. */
export function assertFilesMayJoin(before: Definition, after: Definition, columns: ColumnChange[]): void {
  const changesNames =
    before.mapping !== after.mapping || columns.some(({ change }) => change === 'dropped' || change === 'renamed');
  if (!changesNames || !feedsChanges(after)) return;
  const message = 'With a change feed, one commit cannot both enable row tracking and map, rename or drop columns.';
  throw new DeltactlError('unsupported-feature', message, 'Make these changes in two commands.');
}

/** Spark checks the same on every later change to the metadata, so a bad list would block it. */
function assertStatisticsColumns(table: Definition, paths: string[][]): void {
  const columns = paths.map((path) => resolveColumn(table, path, ` (in ${STATISTICS_COLUMNS})`));
  for (const [index, column] of columns.entries()) {
    const { path, field } = column;
    const refusal = (reason: string): DeltactlError =>
      new DeltactlError(
        'bad-argument',
        `${STATISTICS_COLUMNS} names ${formatPath(path)}, ${reason}.`,
        'Take it off the list.',
      );
    if (table.partitionColumns.includes(column)) throw refusal('which is a partition column');
    if (path.length === 1 && !isStruct(field.type) && !hasMinMax(field.type) && field.type !== 'variant')
      throw refusal(`whose type ${formatType(field.type)} has no minimum and maximum`);
    if (columns.some((other, at) => at !== index && samePath(other.path, path.slice(0, other.path.length))))
      throw refusal('which the list already covers');
  }
}
