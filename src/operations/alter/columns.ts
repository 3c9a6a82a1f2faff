// --drop-column, --rename-column, --widen-column and --add-column, which apply in that order.
import { DeltactlError } from '../../errors.js';
import { COMMIT_VERSION_COLUMN, ROW_ID_COLUMN } from '../../table/row-tracking.js';
import { type DataType, formatPath, formatType, isStruct, parseColumnList, samePath } from '../../table/schema.js';
import type { StructField, StructType } from '../../table/schema.js';
import { type ColumnDefinition, withDeclaredTypes, withStringTypes } from '../../table/type-text.js';
import { columnError, type Place, placeOf } from './column-places.js';
import { assertNoDependent, overlaps } from './dependents.js';
import type { Draft } from './draft.js';
import { HAS_DROPPED_OR_RENAMED, STATISTICS_COLUMNS } from './known-properties.js';
import { lengthens, widen } from './widening.js';

export interface ColumnRequests {
  dropColumn?: string[][];
  renameColumn?: [path: string[], name: string][];
  widenColumn?: ColumnDefinition[];
  addColumn?: ColumnDefinition[];
}

export interface ColumnChange {
  change: 'dropped' | 'renamed' | 'widened' | 'added';
  column: string;
  /** The new name or type. */
  to?: string;
  /** As it is now, but for a dropped one. Not for reports. */
  place: Pick<Place, 'path' | 'field'>;
}

/** Column mapping must be on already for a drop or a rename. */
export function changeColumns(draft: Draft, requests: ColumnRequests, hasFiles: boolean): ColumnChange[] {
  const editor = new ColumnEditor(draft);
  for (const path of requests.dropColumn ?? []) editor.drop(path);
  // Only now, so that a generated column can go together with the one that it comes from.
  for (const { place } of editor.changes) assertNoDependent(draft, editor.schema, 'drop', place.path);
  for (const [path, name] of requests.renameColumn ?? []) editor.rename(path, name);
  for (const { parent, field } of requests.widenColumn ?? []) editor.widen([...parent, field.name], field.type);
  for (const column of requests.addColumn ?? []) editor.add(column, hasFiles);
  return editor.finish();
}

class ColumnEditor {
  readonly schema: StructType;
  readonly changes: ColumnChange[] = [];
  private readonly partitionColumns: string[];
  /** Top-level fields whose types spell `varchar(n)` for now. */
  private readonly declared = new Set<StructField>();

  constructor(private readonly draft: Draft) {
    this.schema = structuredClone(draft.definition().schema);
    this.partitionColumns = [...draft.partitionColumns];
  }

  drop(given: string[]): void {
    const place = this.fieldAt('drop', given);
    const { path, field, struct } = place;
    const refusal = (reason: string, hint: string): DeltactlError =>
      new DeltactlError('unsafe', `Cannot drop ${formatPath(path)}: ${reason}.`, hint);
    if (this.partitionIndex(path) >= 0)
      throw refusal('the table is partitioned by it', 'Copy the rows to a new table with "deltactl write".');
    if (place.isInMapKey)
      throw refusal("it is part of a map's key, and keys could become equal", 'Drop the whole map.');
    struct.fields = struct.fields.filter((other) => other !== field);
    if (struct.fields.length <= (struct === this.schema ? this.partitionColumns.length : 0))
      throw refusal(
        'no other column would be stored beside it',
        path.length > 1 ? 'Drop its struct.' : 'Add one first.',
      );
    this.followInStatistics(path, null);
    this.changes.push({ change: 'dropped', column: formatPath(path), place });
  }

  rename(given: string[], name: string): void {
    const { path, field, struct } = this.fieldAt('rename', given);
    if (field.name === name) return;
    this.assertFree(
      'rename',
      path,
      struct.fields.filter((other) => other !== field),
      name,
    );
    assertNoDependent(this.draft, this.schema, 'rename', path);
    if (this.partitionIndex(path) >= 0) this.partitionColumns[this.partitionIndex(path)] = name;
    field.name = name;
    const renamed = [...path.slice(0, -1), name];
    this.followInStatistics(path, renamed);
    this.changes.push({
      change: 'renamed',
      column: formatPath(path),
      to: formatPath(renamed),
      place: { path: renamed, field },
    });
  }

  widen(given: string[], type: DataType): void {
    const place = this.placeOf(given);
    if (formatType(place.type) === formatType(type)) return;
    if (!lengthens(place.type, type)) assertNoDependent(this.draft, this.schema, 'widen', place.path);
    widen(this.draft, place, type, this.partitionIndex(place.path) >= 0);
    this.changes.push({ change: 'widened', column: formatPath(place.path), to: formatType(type), place });
  }

  add({ parent, field: given, position }: ColumnDefinition, hasFiles: boolean): void {
    const field = structuredClone(given);
    const holder = parent.length > 0 ? this.placeOf(parent) : null;
    const [struct, path] = [holder?.type ?? this.schema, [...(holder?.path ?? []), field.name]];
    const refusal = (reason: string, hint: string): DeltactlError => columnError('add', formatPath(path), reason, hint);
    if (!isStruct(struct))
      throw refusal(
        `${formatPath(parent)} is no struct`,
        'Reach the structs in an array or map as in items.element.size.',
      );
    const isSame = ({ name, type, nullable }: StructField): boolean =>
      name === field.name && nullable === field.nullable && formatType(type) === formatType(field.type);
    if (struct.fields.some(isSame))
      return void this.draft.warnings.add(`The column ${formatPath(path)} is there already.`);
    this.assertFree('add', path, struct.fields, field.name);
    if (holder?.isInMapKey) throw refusal("it would be part of a map's key", 'Add it to the values instead.');
    if (!field.nullable && hasFiles)
      throw refusal(
        'it is NOT NULL, but the rows that exist would have no value',
        'Add it without NOT NULL, fill it with "deltactl update", then use --add-constraint.',
      );
    const after =
      typeof position === 'object' ? this.fieldAt('add a column after', [...parent, position.after]).field : null;
    struct.fields.splice(after ? struct.fields.indexOf(after) + 1 : position ? 0 : struct.fields.length, 0, field);
    if (!holder) this.declared.add(field);
    this.changes.push({
      change: 'added',
      column: formatPath(path),
      to: formatType(field.type),
      place: { path, field },
    });
  }

  finish(): ColumnChange[] {
    const { draft, schema, changes } = this;
    if (changes.length === 0) return changes;
    const fields = schema.fields.map((field) => (this.declared.has(field) ? withStringTypes(field) : field));
    draft.setSchema({ type: 'struct', fields }, this.partitionColumns);
    const breaksNames = changes.some(({ change }) => change === 'dropped' || change === 'renamed');
    if (breaksNames && draft.original.supports('columnMappingUsageTracking')) draft.set(HAS_DROPPED_OR_RENAMED, 'true');
    return changes;
  }

  private placeOf(path: string[]): Place {
    const { field } = placeOf(this.schema, path.slice(0, 1));
    if (!this.declared.has(field)) this.declared.add(Object.assign(field, withDeclaredTypes(field)));
    return placeOf(this.schema, path);
  }

  private fieldAt(verb: string, path: string[]): Place {
    const place = this.placeOf(path);
    if (place.steps.length === 0) return place;
    throw columnError(
      verb,
      formatPath(path),
      'it is part of an array or map, and no field',
      'Name a column or a field of a struct.',
    );
  }

  private partitionIndex(path: string[]): number {
    return this.partitionColumns.findIndex((name) => samePath([name], path));
  }

  private assertFree(verb: string, path: string[], siblings: StructField[], name: string): void {
    const table = this.draft.original;
    const hidden =
      path.length > 1 ? [] : [ROW_ID_COLUMN, COMMIT_VERSION_COLUMN].flatMap((key) => table.property(key) ?? []);
    const taken = [...siblings.map((field) => field.name), ...hidden].find((other) => samePath([other], [name]));
    if (taken !== undefined)
      throw columnError(
        verb,
        formatPath(path),
        `there already is a column ${formatPath([taken])}`,
        'Choose another name. Case is ignored.',
      );
  }

  /** That property holds logical names. A list that this command sets may have the old names or the new. */
  private followInStatistics(path: string[], renamed: string[] | null): void {
    const listed = parseColumnList(this.draft.get(STATISTICS_COLUMNS) ?? '') ?? [];
    const isAffected = (entry: string[]): boolean => entry.length >= path.length && overlaps(entry, path);
    if (!listed.some(isAffected)) return;
    const next = listed.flatMap((entry) =>
      !isAffected(entry) ? [entry] : renamed ? [[...renamed, ...entry.slice(path.length)]] : [],
    );
    this.draft.set(STATISTICS_COLUMNS, next.map(formatPath).join());
  }
}
