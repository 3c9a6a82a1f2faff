import type { AddFile } from '../table/actions.js';
import type { Definition } from '../table/definition.js';
import { invalidPartitionValue, partitionText } from '../table/partitions.js';
import { compareScalars, parseScalar, type Scalar } from '../table/scalars.js';
import type { Column } from '../table/schema.js';
import { BIGINT, optional, record } from './avro.js';
import { FIRST_PARTITION_ID, identityColumns, primitiveOf } from './schema.js';
import { avroTypeOf, encodeBound, fromTuple, toTuple, type TupleValue } from './values.js';

export type Tuple = Record<string, TupleValue>;

/** What a manifest list says of one partition field in one manifest. */
export interface FieldSummary {
  contains_null: boolean;
  contains_nan: boolean;
  lower_bound: Buffer | null;
  upper_bound: Buffer | null;
}

/** The table's partition columns, as Iceberg's identity partitions. */
export class Partitioning {
  private readonly fields: { column: Column; name: string; type: string; id: number }[];

  constructor(definition: Definition) {
    const partitionColumns = identityColumns(definition);
    const names = partitionColumns.map(({ field }) => avroName(field.name));
    this.fields = partitionColumns.map((column, index) => {
      const id = FIRST_PARTITION_ID + index;
      const name = names.indexOf(names[index]) === index ? names[index] : `${names[index]}_${id}`;
      return { column, name, id, type: primitiveOf(column.field.type as string)! };
    });
  }

  /** With `isExact`, it is for `typeOf`, and has every long as a bigint. */
  avroSchema(isExact: boolean): object {
    return record(
      'r102',
      this.fields.map(({ id, name, type }) =>
        optional(id, name, isExact && /^(long|timestamp)/.test(type) ? BIGINT : avroTypeOf(type, id)),
      ),
    );
  }

  tupleOf(add: AddFile): Tuple {
    const tuple: Tuple = {};
    for (const { column, name, type } of this.fields) {
      const scalar = partitionValue(add, column);
      const value = scalar === null ? null : toTuple(scalar, type);
      tuple[name] = value === undefined ? refuseValue(add, column) : value;
    }
    return tuple;
  }

  readonly compare = (a: Tuple, b: Tuple): number => {
    for (const { name, type } of this.fields) {
      const [left, right] = [a[name], b[name]];
      const order =
        left === null || right === null
          ? Number(right === null) - Number(left === null)
          : compareScalars(fromTuple(left, type), fromTuple(right, type));
      if (order !== 0) return order;
    }
    return 0;
  };

  summarize(tuples: Tuple[]): FieldSummary[] {
    return this.fields.map(({ name, type }) => {
      const values = tuples.flatMap(({ [name]: value }): Scalar[] => (value === null ? [] : [fromTuple(value, type)]));
      const ordered = values.filter((value) => !Number.isNaN(value)).sort(compareScalars);
      const bound = (index: number, side: 'min' | 'max'): Buffer | null =>
        ordered.length > 0 ? encodeBound(wellFormed(ordered.at(index)!), type, side)! : null;
      return {
        contains_null: values.length < tuples.length,
        contains_nan: ordered.length < values.length,
        lower_bound: bound(0, 'min'),
        upper_bound: bound(-1, 'max'),
      };
    });
  }
}

/** As it is once it has been written: half a character becomes U+FFFD. */
function wellFormed(value: Scalar): Scalar {
  return typeof value === 'string' ? Buffer.from(value).toString() : value;
}

/** Avro allows only letters, digits and `_`. Readers go by the field id. */
function avroName(name: string): string {
  const escape = (character: string): string => `_x${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return name.replace(/\W/g, escape).replace(/^(?=\d|__proto__$|$)/, '_');
}

export function partitionValue(add: AddFile, column: Column): Scalar | null {
  const { type } = column.field;
  const text = partitionText(add.partitionValues, column);
  if (text === null || primitiveOf(type as string) === 'string') return text;
  return parseScalar(text, type, 'UTC') ?? refuseValue(add, column);
}

function refuseValue({ path, partitionValues }: AddFile, column: Column): never {
  throw invalidPartitionValue(path, column, partitionText(partitionValues, column));
}
