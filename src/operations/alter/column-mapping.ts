import { DeltactlError } from '../../errors.js';
import { Definition } from '../../table/definition.js';
import { MAX_COLUMN_ID } from '../../table/properties.js';
import { schemaText } from '../../table/schema-change.js';
import { allFields, COLUMN_ID, type ColumnMapping, PHYSICAL_NAME } from '../../table/schema.js';
import type { Draft } from './draft.js';
import { MAPPING_MODE } from './known-properties.js';
import { changeProperties } from './properties.js';

/** For a drop or a rename, since the files keep the names that they were written with. */
export function requireColumnMapping(draft: Draft): void {
  if (mappingOf(draft) === 'none') changeProperties(draft, [[MAPPING_MODE, 'name']], []);
}

/** Gives a table that turns to `name` mode its ids, and keeps the names in its files as the physical ones. */
export function settleColumnMapping(draft: Draft): void {
  const { original } = draft;
  const [from, to] = [original.mapping, mappingOf(draft)];
  if (from === to) return;
  if (from !== 'none' || to !== 'name') {
    throw new DeltactlError(
      'unsupported-feature',
      `${MAPPING_MODE} cannot go from ${from} to ${to}: the table's files would no longer be read correctly.`,
      'The only change that needs no rewrite is from none to name.',
    );
  }
  const schema = structuredClone(original.schema);
  const fields = allFields(schema);
  if (
    fields.some(({ metadata }) => Object.keys(metadata ?? {}).some((key) => key.startsWith('delta.columnMapping.')))
  ) {
    throw new DeltactlError(
      'unsafe',
      'Column mapping is off, but the schema already holds ids or physical names, which its files may not match.',
      'Copy the rows to a new table that has column mapping from the start.',
    );
  }
  let id = original.integer(MAX_COLUMN_ID) ?? 0;
  for (const { name, metadata } of fields) Object.assign(metadata, { [COLUMN_ID]: ++id, [PHYSICAL_NAME]: name });
  draft.schemaString = schemaText(schema, original);
  draft.set(MAX_COLUMN_ID, String(id));
}

/** Read without the columns, which have no physical names yet. */
function mappingOf(draft: Draft): ColumnMapping {
  const schemaString = JSON.stringify({ type: 'struct', fields: [] });
  return new Definition(draft.protocol(), { ...draft.metadata(), schemaString, partitionColumns: [] }).mapping;
}
