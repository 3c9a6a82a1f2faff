// From the columns of one stored schema, as DuckDB reads them, to the table's.
import type { DuckDBType } from '@duckdb/node-api';
import { calendarOf } from '../../data/calendar.js';
import { conversionFor } from '../../data/conversions.js';
import { DeltactlError } from '../../errors.js';
import { storedChildren } from '../../parquet/plain-copy.js';
import { dottedName, type Field, type LeafType } from '../../parquet/schema.js';
import {
  COLUMN_ID,
  type ColumnMapping,
  type DataType,
  formatType,
  isStruct,
  physicalName,
  type StructField,
  type StructType,
} from '../../table/schema.js';
import { storedType } from '../../table/stored-types.js';
import type { Entries } from '../engine.js';
import { mapEntries, mapList, packStruct, unlessNull } from '../nested-values.js';
import { quoteName, quoteText } from '../quoting.js';
import { sqlType, type VariantForm } from '../types.js';
import { rebasedDate, rebasedInstant } from './legacy-calendar.js';

/** DuckDB sees another shape or type than the file has. A plain copy of the file settles that. */
export class Misread extends Error {}

export interface StoredFile {
  path: string;
  metadata: Map<string, string>;
  mapping: ColumnMapping;
  variants: VariantForm;
  /** Stands in for the writer's where a legacy file does not name that, as in Spark. */
  timeZone: string;
}

/** A stored field, and how SQL refers to it. Fields are paired by position, since DuckDB alters names that clash. */
interface Source {
  field: Field;
  sql: string;
  type: DuckDBType;
}

const NUMBER = /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT)|FLOAT|DOUBLE|DECIMAL.*)$/;

export class StoredColumns {
  private readonly top: Source[];

  constructor(
    private readonly file: StoredFile,
    schema: Field,
    entries: Entries,
  ) {
    this.top = pair(schema, entries, quoteName);
  }

  /** The value of a column of the table. */
  column(field: StructField): string {
    return this.convert(this.find(this.top, field), field.type);
  }

  /** The value of a column that the table's schema does not list. */
  extra(name: string, type: DataType): string {
    return this.convert(named(this.top, name), type);
  }

  private find(sources: Source[], field: StructField): Source | undefined {
    const { mapping, path } = this.file;
    if (mapping !== 'id') return named(sources, physicalName(field, mapping));
    if (sources.some((source) => source.field.fieldId !== undefined))
      return sources.find((source) => source.field.fieldId === field.metadata[COLUMN_ID]);
    const message = `${path} has no field ids, although the table maps its columns by id.`;
    throw new DeltactlError('unsafe', message, 'Write the file again with an engine that supports column mapping.');
  }

  /** Returns `source.sql` itself where nothing changes, so that DuckDB can still skip by the column. */
  private convert(source: Source | undefined, type: DataType): string {
    const isVoid = type === 'void' || (isStruct(type) && type.fields.length === 0);
    if (!source || isVoid || source.field.type?.annotation.kind === 'null')
      return `CAST(NULL AS ${sqlType(type, this.file.variants)})`;
    const { field, sql } = source;
    if (field.kind !== kindOf(type)) throw this.mismatch(field, type);
    if (type === 'variant') return this.variant(source);
    if (typeof type === 'string') return this.primitive(source, field.type!, type);
    if (type.type === 'struct') return this.struct(source, type);

    const [first, second] = field.children;
    const seen = source.type;
    const inner =
      (child: Field, childType: DuckDBType, wanted: DataType) =>
      (item: string): string =>
        this.convert({ field: child, sql: item, type: childType }, wanted);
    if (type.type === 'array') {
      if (!('valueType' in seen) || 'keyType' in seen) throw new Misread();
      return mapList(sql, inner(first, seen.valueType, type.elementType));
    }
    if (!('keyType' in seen) || !second) throw new Misread();
    return mapEntries(sql, inner(first, seen.keyType, type.keyType), inner(second, seen.valueType, type.valueType));
  }

  private struct(source: Source, { fields }: StructType): string {
    const members = membersOf(source);
    const names = (source.type as Entries).entryNames;
    const values = fields.map((field) => this.convert(this.find(members, field), field.type));
    const isSame = (member: Source, at: number): boolean => member.sql === values[at] && names[at] === fields[at].name;
    if (members.length === fields.length && members.every(isSame)) return source.sql;
    return unlessNull(source.sql, packStruct(fields.map(({ name }, at) => [name, values[at]])));
  }

  private variant(source: Source): string {
    const { field, sql } = source;
    const isStoredForm = this.file.variants === 'stored';
    const isShredded = field.children.some(({ name }) => name === 'typed_value');
    if (String(source.type) === 'VARIANT') {
      if (!isStoredForm) return sql;
      if (!isShredded) throw new Misread();
      const encoded = `CAST(variant_to_parquet_variant(${sql}) AS STRUCT(metadata BLOB, "value" BLOB))`;
      return unlessNull(sql, `{value: ${encoded}['value'], metadata: ${encoded}['metadata']}`);
    }
    if (isShredded) {
      const message = `${this.file.path} stores the variant ${dottedName(field)} shredded in a way that deltactl cannot reassemble.`;
      throw new DeltactlError('unsupported-feature', message, 'Compact the file with Spark.');
    }
    const members = membersOf(source);
    const [value, metadata] = ['value', 'metadata'].map((name) => this.convert(named(members, name), 'binary'));
    if (isStoredForm) return unlessNull(sql, `{value: ${value}, metadata: ${metadata}}`);
    return `variant_bytes_to_variant(${metadata} || ${value})`;
  }

  private primitive({ field, sql, type: seenType }: Source, stored: LeafType, type: string): string {
    if (!conversionFor(stored, storedType(type))) throw this.mismatch(field, type);
    const [seen, wanted] = [String(seenType), sqlType(type)];
    if (/^(DATE|TIMESTAMP)/.test(wanted)) return this.time(sql, seen, stored, type);
    if (seen === wanted.replace(' ', '')) return sql;
    if (seen === 'BLOB' && wanted === 'VARCHAR') return `decode(${sql})`;
    if (seen === 'VARCHAR' && wanted === 'BLOB') return `encode(${sql})`;
    if (NUMBER.test(seen) && NUMBER.test(wanted)) return `CAST(${sql} AS ${wanted})`;
    throw new Misread();
  }

  /** No stored time is ever shifted by the session's zone, as a cast would do. */
  private time(sql: string, seen: string, stored: LeafType, type: string): string {
    const calendar = calendarOf(this.file.path, this.file.metadata, stored);
    if (seen === 'DATE' || seen === 'INTEGER') {
      const storedDate = seen === 'DATE' ? sql : `make_date(${sql})`;
      const date = calendar.isLegacy ? rebasedDate(storedDate) : storedDate;
      return type === 'date' ? date : `CAST(${date} AS TIMESTAMP)`;
    }
    if (!seen.startsWith('TIMESTAMP')) throw new Misread();
    const nanos = `epoch_ns(${sql})`;
    const micros = /_NS\b/.test(seen) ? `(${nanos} - (${nanos} % 1000 + 1000) % 1000) // 1000` : `epoch_us(${sql})`;
    if (type === 'timestamp_ntz') return seen === 'TIMESTAMP' ? sql : `make_timestamp(${micros})`;
    const instant = seen === 'TIMESTAMP WITH TIME ZONE' ? sql : `make_timestamptz(${micros})`;
    return calendar.isLegacy ? rebasedInstant(instant, calendar.timeZone ?? this.file.timeZone) : instant;
  }

  private mismatch(field: Field, type: DataType): DeltactlError {
    const stored = field.type?.physical ?? `a ${field.kind}`;
    return new DeltactlError(
      'unsafe',
      `${this.file.path} stores ${dottedName(field)} as ${stored}, which does not convert to the table's ${formatType(type)}.`,
      'Write that file again with the type that the table has.',
    );
  }
}

function kindOf(type: DataType): Field['kind'] {
  if (typeof type === 'string') return type === 'variant' ? 'struct' : 'leaf';
  return type.type === 'array' ? 'list' : type.type;
}

function named(sources: Source[], name: string): Source | undefined {
  return (
    sources.find(({ field }) => field.name === name) ??
    sources.find(({ field }) => field.name.toLowerCase() === name.toLowerCase())
  );
}

function membersOf({ field, sql, type }: Source): Source[] {
  if (!('entryNames' in type)) throw new Misread();
  return pair(field, type, (name) => `${sql}[${quoteText(name)}]`);
}

function pair(parent: Field, { entryNames, entryTypes }: Entries, refer: (name: string) => string): Source[] {
  const fields = storedChildren(parent);
  if (fields.length !== entryNames.length || entryNames.includes('')) throw new Misread();
  return fields.map((field, at) => ({ field, sql: refer(entryNames[at]), type: entryTypes[at] }));
}
