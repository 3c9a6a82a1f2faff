import { isDeepStrictEqual } from 'node:util';
import type { Definition } from '../../table/definition.js';
import { allFields, formatPath, formatType, isStruct } from '../../table/schema.js';
import { convertsTo } from '../../table/uniform.js';
import { TYPE_CHANGES } from '../alter/known-properties.js';
import type { FileChanges } from './file-changes.js';

/** The schema without the bookkeeping that ordinary writes change, such as an identity column's mark. */
export function shapeOf({ schema, metadata }: Definition): string {
  return JSON.stringify([
    formatType(schema),
    allFields(schema).map(({ nullable }) => nullable),
    metadata.partitionColumns ?? [],
  ]);
}

/** A change to the table that the rows of older files were never held against. */
export function findMisfit(before: Definition, now: Definition, { restored }: FileChanges): string | null {
  const partitioning = ({ partitionColumns }: Definition): string[][] =>
    partitionColumns.map(({ physicalPath }) => physicalPath);
  if (!isDeepStrictEqual(partitioning(before), partitioning(now))) return 'its partitioning has changed';
  if (before.mapping !== now.mapping && !(before.mapping === 'none' && now.mapping === 'name'))
    return 'its column mapping has changed';
  if (restored.some(({ deletionVector }) => deletionVector) && !now.supports('deletionVectors'))
    return 'it has dropped deletion vectors';
  const constraint = Object.keys(now.properties).find(
    (name) => /^delta\.(constraints\.|enableIcebergCompat)/i.test(name) && now.property(name) !== before.property(name),
  );
  if (constraint) return `it has gained ${constraint}`;
  if (convertsTo(now, 'iceberg') && !convertsTo(before, 'iceberg')) return 'UniForm has been turned on';
  const old = new Map(before.columns.map(({ physicalPath, field }) => [formatPath(physicalPath), field]));
  if (!now.columns.some(({ physicalPath }) => old.has(formatPath(physicalPath)))) return 'its schema has been replaced';
  for (const { field, path, physicalPath } of now.columns) {
    const was = old.get(formatPath(physicalPath));
    const isSameType =
      !was || (isStruct(was.type) && isStruct(field.type)) || formatType(was.type) === formatType(field.type);
    const hasNewRule = ['delta.generationExpression', 'delta.invariants', 'delta.identity.step'].some(
      (rule) => field.metadata[rule] !== was?.metadata[rule],
    );
    if ((!isSameType && !field.metadata[TYPE_CHANGES]) || hasNewRule || (!field.nullable && (was?.nullable ?? true)))
      return `the column ${formatPath(path)} has changed`;
  }
  return null;
}
