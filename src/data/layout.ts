import { buildSchema, type Field, type FieldSpec, findField, type Leaf, type Schema } from '../parquet/schema.js';
import type { Definition } from '../table/definition.js';
import { unsupported } from '../table/features.js';
import { isObject } from '../table/json.js';
import { materializedColumns, tracksRows } from '../table/row-tracking.js';
import {
  type Column,
  COLUMN_ID,
  type DataType,
  invalidSchema,
  NESTED_IDS,
  physicalName,
  type StructField,
} from '../table/schema.js';
import { storedType } from '../table/stored-types.js';
import { icebergCompatVersion } from './iceberg-rules.js';

/** The ids that Iceberg reserves for its row lineage columns. */
const ICEBERG_ROW_ID = 2147483540;
const ICEBERG_COMMIT_VERSION = 2147483539;

/** Names a field of a layout across threads. */
function fieldKey(path: string[]): string {
  return path.join('\0');
}

export function keyOf(field: Field): string {
  return fieldKey(field.lineage.map(({ name }) => name));
}

export const CHANGE_TYPE = '_change_type';

/** For a layout that takes rows in from files outside the table. Those go by logical names, and lack default row ids. */
export interface Intake {
  /** Whether the files bring row ids and commit versions to keep. */
  keepsRowIds?: boolean;
  /** Whether some rows come from the table unchecked, and so may hold nulls that its schema forbids. */
  hasCopies?: boolean;
  /** Whether it is for change data files. */
  isChangeData?: boolean;
}

/** The Parquet schema of a table's new data files, and what each part of it stands for. */
export class Layout {
  readonly schema: Schema;
  readonly partitionLeaves = new Map<Leaf, Column>();
  readonly rowId: Leaf | undefined;
  readonly commitVersion: Leaf | undefined;
  private readonly variants = new Set<string>();
  private readonly logicalNames = new Map<string, string>();
  readonly relaxed: Set<string>;

  /**
   * A NOT NULL field is stored as required unless its key is in `relaxed`. Spark stores all as optional, and keeping to
   * what the inputs do lets their pages be copied.
   */
  constructor(
    readonly definition: Definition,
    relaxed: Iterable<string> = [],
    readonly intake?: Intake,
  ) {
    this.relaxed = new Set(relaxed);
    const { schema, partitionColumns } = definition;
    const partitionFields = partitionColumns.map(({ field }) => field);
    const data = this.structChildren(
      schema.fields.filter((field) => !partitionFields.includes(field)),
      [],
    );
    const partitions =
      data.length === 0 || materializesPartitions(definition) ? this.structChildren(partitionFields, []) : [];
    if (data.length + partitions.length === 0) throw unsupported('rewrite', 'files without any column');
    const tracking = (!intake || intake.keepsRowIds) && tracksRows(definition) ? trackingFields(definition) : [];
    const changeType = intake?.isChangeData ? [this.spec('string', [CHANGE_TYPE], false, undefined, () => {})] : [];
    this.schema = buildSchema([...data, ...partitions, ...tracking, ...changeType]);

    const extras = this.schema.children.slice(data.length).map((field) => field.leaves[0]);
    for (const leaf of extras.slice(0, partitions.length)) {
      this.partitionLeaves.set(
        leaf,
        partitionColumns.find(({ physicalPath }) => physicalPath[0] === leaf.name)!,
      );
    }
    [this.rowId, this.commitVersion] = extras.slice(partitions.length, partitions.length + tracking.length);
  }

  isVariant(field: Field): boolean {
    return this.variants.size > 0 && this.variants.has(keyOf(field));
  }

  /** What the files that are read call a field. */
  inputName(field: Field): string {
    return (this.intake && this.logicalNames.get(keyOf(field))) ?? field.name;
  }

  /** The field that stores a column; none for a void or, usually, a partition column. */
  fieldOf({ physicalPath }: Column): Field | undefined {
    return findField(this.schema, ...physicalPath);
  }

  private structChildren(fields: StructField[], parentPath: string[]): FieldSpec[] {
    const { mapping } = this.definition;
    assertDistinct(fields.map((field) => physicalName(field, mapping)));
    return fields
      .filter((field) => field.type !== 'void')
      .map((field) => {
        const id = field.metadata[COLUMN_ID];
        if (mapping !== 'none' && typeof id !== 'number')
          throw unsupported('rewrite', `an id for the mapped column ${field.name}`);
        const path = [...parentPath, physicalName(field, mapping)];
        this.logicalNames.set(fieldKey(path), field.name);
        const nestedIds = field.metadata[NESTED_IDS];
        const nestedId = (inner: string[]): unknown =>
          isObject(nestedIds) ? nestedIds[inner.slice(parentPath.length).join('.')] : undefined;
        return this.spec(field.type, path, !field.nullable, mapping === 'none' ? undefined : id, nestedId);
      });
  }

  private spec(
    type: DataType,
    path: string[],
    notNull: boolean,
    id: unknown,
    nestedId: (path: string[]) => unknown,
  ): FieldSpec {
    const common = {
      name: path.at(-1)!,
      required: notNull && !this.relaxed.has(fieldKey(path)),
      fieldId: typeof id === 'number' ? id : undefined,
    };
    const inner = (name: string, innerType: DataType, innerNotNull: boolean): FieldSpec =>
      this.spec(innerType, [...path, name], innerNotNull, nestedId([...path, name]), nestedId);
    if (type === 'variant') {
      this.variants.add(fieldKey(path));
      const parts = ['value', 'metadata'].map((name) => inner(name, 'binary', true));
      // SQL marks both as optional, and delta-rs refuses a variant that is stored so.
      return {
        ...common,
        kind: 'struct',
        children: this.intake ? parts.map((part) => ({ ...part, required: true })) : parts,
      };
    }
    if (typeof type === 'string') return { ...common, kind: 'leaf', type: storedType(type), children: [] };
    if (type.type === 'array')
      return { ...common, kind: 'list', children: [inner('element', type.elementType, !type.containsNull)] };
    if (type.type === 'map') {
      const key = { ...inner('key', type.keyType, true), required: true };
      return { ...common, kind: 'map', children: [key, inner('value', type.valueType, !type.valueContainsNull)] };
    }
    const children = this.structChildren(type.fields, path);
    if (children.length === 0) throw unsupported('rewrite', `the struct ${common.name} to be stored without any field`);
    return { ...common, kind: 'struct', children };
  }
}

/** Readers disagree on which stored column such a name means, and a rewrite would settle it for good. */
function assertDistinct(names: string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name.toLowerCase())) throw invalidSchema(`it has two columns named ${name}, if case is ignored`);
    seen.add(name.toLowerCase());
  }
}

function materializesPartitions(definition: Definition): boolean {
  return (
    icebergCompatVersion(definition) !== null ||
    definition.supports('materializePartitionColumns') ||
    definition.flag('delta.writePartitionColumnsToParquet')
  );
}

function trackingFields(definition: Definition): FieldSpec[] {
  const { rowId, commitVersion } = materializedColumns(definition);
  const hasIds = icebergCompatVersion(definition) === 3;
  const spec = (name: string, id: number): FieldSpec => ({
    name,
    kind: 'leaf',
    required: false,
    fieldId: hasIds ? id : undefined,
    type: storedType('long'),
    children: [],
  });
  return [spec(rowId, ICEBERG_ROW_ID), spec(commitVersion, ICEBERG_COMMIT_VERSION)];
}
