// Parquet files that already are what the table needs go to the stitcher as they are, without SQL.
import { calendarOf } from '../../data/calendar.js';
import { Layout } from '../../data/layout.js';
import { project } from '../../data/projection.js';
import type { Clock } from '../../sql/expressions.js';
import type { Definition } from '../../table/definition.js';
import { mergeSchemas } from '../../table/schema-merge.js';
import { samePath } from '../../table/schema.js';
import { isIdentity } from '../new-rows/identity.js';
import type { ReadyFile } from '../new-rows/new-files.js';
import { contentRules, defaultOf, generationOf } from '../new-rows/row-rules.js';
import type { ParquetGroup } from '../sources/parts.js';

/** Null if any row needs to be checked, converted, completed or sent to a partition. */
export function readyFiles(groups: ParquetGroup[], definition: Definition, clock: Clock): ReadyFile[] | null {
  const { partitionColumns, schema } = definition;
  if (partitionColumns.length > 0 || contentRules(definition, schema.fields, clock).length > 0) return null;
  if (!groups.every((group) => fits(group, definition))) return null;
  const files = groups.flatMap((group) => group.files).sort((a, b) => a.index - b.index);
  return files.map(({ path }) => ({ path, partitionValues: {} }));
}

function fits({ schema, stored, files }: ParquetGroup, definition: Definition): boolean {
  let hasSameTypes = true;
  const merged = mergeSchemas(definition.schema, schema, (kept) => {
    hasSameTypes = false;
    return kept;
  });
  const isFilledIn = definition.schema.fields.some(
    (field, at) =>
      (field.type === 'void' && merged.fields[at].type !== 'void') ||
      (!schema.fields.some(({ name }) => samePath([name], [field.name])) &&
        (isIdentity(definition, field) ||
          (generationOf(definition, field) ?? defaultOf(definition, field)) !== undefined)),
  );
  // A column that matches only once its name is normalized would be missed.
  if (!hasSameTypes || isFilledIn || merged.fields.length > definition.schema.fields.length) return false;
  const isLegacy = stored.leaves.some(({ type }) => {
    const { annotation, physical } = type;
    const isTime = annotation.kind === 'timestamp' || annotation.kind === 'date' || physical === 'INT96';
    return isTime && files.some(({ path, metadata }) => calendarOf(path, metadata, type).isLegacy);
  });
  return !isLegacy && project(new Layout(definition, [], {}), stored, files[0].path).optionalFields.length === 0;
}
