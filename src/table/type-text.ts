// Spark SQL's types and column definitions as text: `day DATE, s STRUCT<a: INT> NOT NULL`.
import { DeltactlError } from '../errors.js';
import { MAX_NESTING } from '../parquet/format.js';
import { Tokens } from './predicate/lexer.js';
import { readType } from './predicate/literals.js';
import { placeIn } from './predicate/tree.js';
import {
  type DataType,
  DECLARED_TYPE,
  formatPath,
  isCharType,
  leafTypes,
  mapLeafTypes,
  type StructField,
  type StructType,
} from './schema.js';

const HINT = 'Write Spark SQL types, as in "day DATE, price DECIMAL(10,2) NOT NULL, tags ARRAY<STRING>".';
const SQL_NAMES: Record<string, string> = { byte: 'tinyint', short: 'smallint', integer: 'int', long: 'bigint' };

/** One column as `ALTER TABLE` names it. Its type still spells `varchar(n)`: see `withStringTypes`. */
export interface ColumnDefinition {
  /** The struct that holds it; empty at the top. */
  parent: string[];
  field: StructField;
  position?: 'first' | { after: string };
}

/** Top-level columns as the log stores them. */
export function parseColumns(text: string): StructType {
  const parser = new TypeParser(text);
  return { type: 'struct', fields: parser.whole(() => parser.fields(0)).map(withStringTypes) };
}

/** One or more, each with a dotted name and perhaps `FIRST` or `AFTER name`. */
export function parseColumnDefinitions(text: string): ColumnDefinition[] {
  const parser = new TypeParser(text);
  return parser.whole(() => parser.separated(() => parser.definition()));
}

/** `char(n)` and `varchar(n)` are kept. */
export function parseType(text: string): DataType {
  const parser = new TypeParser(text);
  return parser.whole(() => parser.type(0));
}

/** A top-level field as the log stores it. */
export function withStringTypes(field: StructField): StructField {
  const type = mapLeafTypes(field.type, (leaf) => (isCharType(leaf) ? 'string' : leaf));
  const declared = sqlType(field.type);
  return declared === sqlType(type)
    ? field
    : { ...field, type, metadata: { ...field.metadata, [DECLARED_TYPE]: declared } };
}

/** The inverse of `withStringTypes`. */
export function withDeclaredTypes(field: StructField): StructField {
  const { [DECLARED_TYPE]: declared, ...metadata } = field.metadata;
  if (typeof declared !== 'string') return field;
  // Spark writes the names in there without backticks, so only the text types, in their order, can be relied on.
  const texts = declared.match(/(?<=^|[<,:] ?)(string|(var)?char\(\d+\))(?=[,>]|$)/g) ?? [];
  if (texts.length !== leafTypes(field.type).filter((leaf) => leaf === 'string').length) return field;
  let next = 0;
  return { ...field, metadata, type: mapLeafTypes(field.type, (leaf) => (leaf === 'string' ? texts[next++] : leaf)) };
}

/** As Spark's catalog spells it, and as `parseType` reads it. */
export function sqlType(type: DataType): string {
  if (typeof type === 'string') return SQL_NAMES[type] ?? type;
  if (type.type === 'array') return `array<${sqlType(type.elementType)}>`;
  if (type.type === 'map') return `map<${sqlType(type.keyType)},${sqlType(type.valueType)}>`;
  return `struct<${type.fields.map((field) => `${formatPath([field.name])}:${sqlType(field.type)}`).join()}>`;
}

class TypeParser {
  private readonly tokens: Tokens;
  /** What is left of a `>>` or `>>>`, which the lexer takes for one operator. */
  private closings = 0;

  constructor(text: string) {
    this.tokens = new Tokens(text, (_, position, reason) => {
      const message = `The columns or types are not valid at ${placeIn(text, position)}: ${reason}.`;
      return new DeltactlError('bad-argument', message, HINT);
    });
  }

  whole<T>(read: () => T): T {
    const result = read();
    if (this.closings > 0) throw this.tokens.error('there is one ">" too many', this.tokens.end - 1);
    if (this.tokens.peek().kind !== 'end') throw this.tokens.error('expected NOT NULL, COMMENT, a comma or the end');
    return result;
  }

  separated<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  definition(): ColumnDefinition {
    const path = [this.name()];
    while (this.accept('.')) path.push(this.name());
    const field = this.field(path.pop()!, path.length);
    const position = this.accept('first') ? 'first' : this.accept('after') ? { after: this.name() } : undefined;
    return { parent: path, field, position };
  }

  fields(depth: number): StructField[] {
    const seen = new Set<string>();
    return this.separated(() => {
      const { start } = this.tokens.peek();
      const name = this.name();
      if (seen.has(name.toLowerCase())) throw this.tokens.error('this name is given twice', start);
      seen.add(name.toLowerCase());
      return this.field(name, depth);
    });
  }

  type(depth: number): DataType {
    const { tokens } = this;
    if (depth >= MAX_NESTING - 1) throw tokens.error(`it is nested ${MAX_NESTING} levels deep, which is the limit`);
    const kind = tokens.accept('array', 'map', 'struct');
    if (!kind) return this.primitive();
    tokens.expect('<');
    const type = this.content(kind, depth + 1);
    this.closings ||= tokens.accept('>', '>>', '>>>')?.length ?? 0;
    if (this.closings-- === 0) throw tokens.error('expected ">"');
    return type;
  }

  private content(kind: string, depth: number): DataType {
    if (kind === 'struct') return { type: 'struct', fields: this.fields(depth) };
    const first = this.type(depth);
    if (kind === 'array') return { type: 'array', elementType: first, containsNull: true };
    if (!this.accept(',')) throw this.tokens.error("expected a comma and the type of the map's values");
    return { type: 'map', keyType: first, valueType: this.type(depth), valueContainsNull: true };
  }

  private primitive(): string {
    const { tokens } = this;
    const [keyword, hasSize, size] = [tokens.keyword(), tokens.keyword(1) === '(', tokens.peek(2).text];
    if (tokens.accept('variant', 'void')) return keyword;
    const type = readType(tokens);
    return hasSize && keyword.endsWith('char') ? `${keyword}(${Number(size)})` : type;
  }

  private field(name: string, depth: number): StructField {
    const { tokens } = this;
    this.accept(':');
    const field: StructField = { name, type: this.type(depth), nullable: true, metadata: {} };
    for (let option; (option = this.accept('not', 'comment'));) {
      if (option === 'not') {
        tokens.expect('null');
        field.nullable = false;
      } else if (tokens.peek().kind === 'string') field.metadata.comment = tokens.take().text;
      else throw tokens.error('expected a comment in quotes');
    }
    return field;
  }

  private name(): string {
    const { kind, text } = this.tokens.peek();
    if ((kind !== 'word' && kind !== 'name') || text === '')
      throw this.tokens.error('expected a name, in backticks if it is not a plain word');
    return this.tokens.take().text;
  }

  private accept(...keywords: string[]): string | null {
    return this.closings > 0 ? null : this.tokens.accept(...keywords);
  }
}
