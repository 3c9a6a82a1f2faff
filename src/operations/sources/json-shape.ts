import { LosslessNumber } from 'lossless-json';
import { MAX_NESTING } from '../../parquet/format.js';
import { sqlType } from '../../sql/types.js';
import { type DataType, formatPath, formatType, isStruct, mapLeafTypes } from '../../table/schema.js';
import type { Notation } from './notation.js';
import { JSON_TEXT, nameKey, structOf } from './parts.js';
import { MAX_COLUMNS } from './text-file.js';
import { TypeGuess } from './type-guess.js';

type Kind = 'scalar' | 'object' | 'array';
const KIND_NAMES = { scalar: 'a single value', object: 'an object', array: 'an array' };

export class WrongShape extends Error {
  constructor(
    readonly column: string,
    message: string,
    readonly hint = 'Correct the row.',
  ) {
    super(message);
  }
}

/**
 * What one place in the records has held so far. It rewrites values for DuckDB with every scalar as a string, since
 * DuckDB would read a long decimal through a double.
 */
export class JsonShape {
  /** By `nameKey`. */
  readonly members = new Map<string, JsonShape>();
  private readonly bySpelling = new Map<string, JsonShape>();
  private kind: Kind | undefined;
  /** Of an array's items or a map's values. */
  private items: JsonShape | undefined;
  private readonly guess: TypeGuess;
  private readonly label: string;
  private lastVisit = 0;

  constructor(
    private readonly shared: { notation: Notation; count: number; visits: number },
    private readonly path: string[],
    private readonly declared: DataType | undefined,
  ) {
    this.guess = new TypeGuess(shared.notation);
    this.label = `${JSON.stringify(path.at(-1) ?? '')}:`;
    if (declared) this.kind = typeof declared === 'string' ? 'scalar' : declared.type === 'array' ? 'array' : 'object';
    if (path.length > MAX_NESTING) throw new WrongShape(path[0], `it is nested more than ${MAX_NESTING} levels deep`);
    if (++shared.count > MAX_COLUMNS)
      throw new WrongShape(
        path[0],
        `the rows have more than ${MAX_COLUMNS} different keys`,
        'Declare a MAP column with --schema.',
      );
  }

  rewrite(value: unknown): string {
    if (value === null) return 'null';
    const { declared } = this;
    const kind = Array.isArray(value)
      ? 'array'
      : typeof value === 'object' && !(value instanceof LosslessNumber)
        ? 'object'
        : 'scalar';
    if (declared === 'variant' || (declared === 'string' && kind !== 'scalar')) return JSON.stringify(jsonText(value));
    if (kind !== (this.kind ??= kind)) {
      const expected = declared ? `it is ${formatType(declared)}` : `earlier rows have ${KIND_NAMES[this.kind]}`;
      const hint = declared ? undefined : 'Correct the row, or declare the column as STRING or VARIANT with --schema.';
      throw new WrongShape(this.path[0], `${formatPath(this.path)} holds ${KIND_NAMES[kind]}, but ${expected}`, hint);
    }
    if (kind === 'array') return `[${(value as unknown[]).map((item) => this.inner().rewrite(item)).join()}]`;
    if (kind === 'scalar') return this.scalar(value as string | boolean | LosslessNumber);
    const object = value as Record<string, unknown>;
    if (!this.isMap) return this.struct(object);
    return `{${Object.keys(object)
      .map((key) => `${this.text(key)}:${this.inner().rewrite(object[key])}`)
      .join()}}`;
  }

  /** The type of what `rewrite` gives, or else the one that the values would have in a new table. */
  type(which: 'stored' | 'natural'): DataType {
    const leaf = (natural: string): string => (which === 'stored' ? JSON_TEXT : natural);
    if (this.kind === 'array') return { type: 'array', elementType: this.inner().type(which), containsNull: true };
    if (this.isMap)
      return { type: 'map', keyType: leaf('string'), valueType: this.inner().type(which), valueContainsNull: true };
    if (this.kind !== 'object') return leaf(this.guess.type());
    if (this.members.size === 0 && this.declared && isStruct(this.declared) && this.path.length > 0)
      this.member(this.declared.fields[0].name);
    // No file can store a struct without fields.
    if (this.members.size === 0 && this.path.length > 0) return leaf('string');
    return structOf([...this.members.values()].map((member) => [member.path.at(-1)!, member.type(which)]));
  }

  private get isMap(): boolean {
    return typeof this.declared === 'object' && this.declared.type === 'map';
  }

  private scalar(value: string | boolean | LosslessNumber): string {
    if (typeof value === 'string') {
      this.guess.add('string');
      return this.text(value);
    }
    if (typeof value === 'boolean') this.guess.add('boolean');
    else if (!this.declared && !this.guess.addNumber(value.value)) this.guess.add('string');
    return `"${String(value)}"`;
  }

  private text(value: string): string {
    if (/\p{Surrogate}/u.test(value)) throw new WrongShape(this.path[0], 'the text holds half of a surrogate pair');
    return JSON.stringify(value);
  }

  private struct(object: Record<string, unknown>): string {
    const visit = ++this.shared.visits;
    let text = '';
    for (const key in object) {
      const member = this.member(key);
      if (member.lastVisit === visit)
        throw new WrongShape(member.path[0], `the key ${key} is there twice, if case is ignored`);
      member.lastVisit = visit;
      text += (text && ',') + member.label + member.rewrite(object[key]);
    }
    return `{${text}}`;
  }

  private member(key: string): JsonShape {
    const known = this.bySpelling.get(key);
    if (known) return known;
    if (/^$|\0|\p{Surrogate}/u.test(key))
      throw new WrongShape(
        this.path[0] ?? key,
        `the key ${JSON.stringify(key)} cannot name a column`,
        'Rename it, or declare a MAP column with --schema.',
      );
    const field =
      this.declared && isStruct(this.declared)
        ? this.declared.fields.find(({ name }) => nameKey(name) === nameKey(key))
        : undefined;
    const member =
      this.members.get(nameKey(key)) ?? new JsonShape(this.shared, [...this.path, field?.name ?? key], field?.type);
    this.members.set(nameKey(key), member);
    this.bySpelling.set(key, member);
    return member;
  }

  private inner(): JsonShape {
    const { declared } = this;
    const type =
      typeof declared !== 'object' || declared.type === 'struct'
        ? undefined
        : declared.type === 'map'
          ? declared.valueType
          : declared.elementType;
    return (this.items ??= new JsonShape(this.shared, [...this.path, this.isMap ? 'value' : 'element'], type));
  }
}

/** DuckDB's type for values of a shape's `stored` type. */
export function rewrittenType(stored: DataType): string {
  return sqlType(mapLeafTypes(stored, () => 'string'));
}

function jsonText(value: unknown): string {
  if (value instanceof LosslessNumber) return value.value;
  if (Array.isArray(value)) return `[${value.map(jsonText).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, member]) => `${JSON.stringify(key)}:${jsonText(member)}`)
    .join()}}`;
}
