import type { DeltactlError } from '../errors.js';
import type { StringMap } from './actions.js';
import type { Definition } from './definition.js';
import { corruptLogFile } from './log-file.js';
import { parseScalar } from './scalars.js';
import type { Column } from './schema.js';
import { parseDateTime } from './times.js';

/** A file's value for a partition column, as the log spells it. The empty string means null for every type. */
export function partitionText(values: StringMap, column: Column): string | null {
  const [name] = column.physicalPath;
  const key = Object.hasOwn(values, name)
    ? name
    : Object.keys(values).find((other) => other.toLowerCase() === name.toLowerCase());
  return key === undefined || values[key] === null || values[key] === '' ? null : String(values[key]);
}

export function invalidPartitionValue(path: string, column: Column, text: string | null): DeltactlError {
  return corruptLogFile(`The log gives ${path} the invalid partition value ${column.field.name}=${text}.`);
}

/** Equal for two files exactly when they are sure to be in the same partition, however each spells its values. */
export function partitionKey({ partitionColumns }: Definition, values: StringMap): string {
  return JSON.stringify(
    partitionColumns.map((column) => {
      const text = partitionText(values, column);
      if (text === null) return null;
      const { type } = column.field;
      const value = parseScalar(text, type, 'UTC');
      if (value === undefined || Object.is(value, -0)) return ['text', text];
      // A timestamp without a zone is in its writer's, which is not recorded, so it equals none that has a zone.
      return [type === 'timestamp' && parseDateTime(text)?.offsetMinutes === null ? 'local' : 'value', String(value)];
    }),
  );
}

/** Partition values under their logical names, for reports. */
export function logicalPartition({ partitionColumns }: Definition, values: StringMap): StringMap {
  return Object.fromEntries(partitionColumns.map((column) => [column.field.name, partitionText(values, column)]));
}
