import type { Definition } from './definition.js';
import { isIntegerType } from './scalars.js';
import { type Column, type DataType, decimalOf, isCharType, isStruct, parseColumnList, samePath } from './schema.js';

const DEFAULT_INDEXED_COLUMNS = 32;

/** The columns that the table wants statistics for. A clustering column always has them. */
export function statisticsColumns(definition: Definition, clustering: Column[] = []): Column[] {
  const leaves = definition.columns.filter(
    (column) => !isStruct(column.field.type) && !definition.partitionColumns.includes(column),
  );
  const named = definition.parsed(
    'delta.dataSkippingStatsColumns',
    (text) => (text ? parseColumnList(text) : []),
    'a list of columns',
  );
  const count = definition.integer('delta.dataSkippingNumIndexedCols') ?? DEFAULT_INDEXED_COLUMNS;
  const isWanted = ({ path }: Column, index: number): boolean =>
    named ? named.some((name) => samePath(name, path.slice(0, name.length))) : count < 0 || index < count;
  return leaves.filter((column, index) => isWanted(column, index) || clustering.includes(column));
}

/** Whether Spark records a minimum and a maximum for the type. */
export function hasMinMax(type: DataType): boolean {
  if (typeof type !== 'string') return false;
  return (
    isIntegerType(type) ||
    !!decimalOf(type) ||
    isCharType(type) ||
    /^(float|double|date|timestamp|timestamp_ntz|string)$/.test(type)
  );
}
