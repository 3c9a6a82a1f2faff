// What a user's SQL requires of a table's rows, as a Spark predicate by which to skip files. The dialects differ, so it
// takes only comparisons of a column with a literal that are sure to mean the same in both.
import type { Definition } from '../../table/definition.js';
import { declaredWidth } from '../../table/predicate/terms.js';
import { isIntegerType } from '../../table/scalars.js';
import { type Column, decimalOf, type StructField } from '../../table/schema.js';
import { sparkPath, sparkText } from '../spark/spelling.js';
import type { SyntaxNode } from './syntax-tree.js';

const COMPARATORS: Record<string, string> = {
  COMPARE_EQUAL: '=',
  COMPARE_NOTEQUAL: '!=',
  COMPARE_LESSTHAN: '<',
  COMPARE_GREATERTHAN: '>',
  COMPARE_LESSTHANOREQUALTO: '<=',
  COMPARE_GREATERTHANOREQUALTO: '>=',
};
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIME = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:[0-5]\d(\.\d{1,6})?)?$/;
/** Short enough to stay a decimal in DuckDB, and to round to the same double. */
const NUMBER = /^-?(?=.{1,15}$)\d+(\.\d+)?$/;

export function referencesTo(nodes: SyntaxNode[], name: string): SyntaxNode[] {
  return nodes.filter((node) => isSame(node.table_name, name));
}

/** True of every row of the table that can affect the result. Null if we know of no such predicate. */
export function impliedPredicate(
  nodes: SyntaxNode[],
  name: string,
  definition: Definition,
  timeZone: string,
): string | null {
  if (nodes.some((node) => isSame(node.key, name))) return null;
  const isAlone = nodes.filter((node) => node.from_table).length === 1;
  const predicates = referencesTo(nodes, name).map((reference) => {
    const select = nodes.find((node) => node.from_table && passesRowsOn(node.from_table, reference));
    if (!select?.where_clause || select.sample || reference.column_name_alias) return null;
    const scope = { alias: reference.alias ?? name, isAlone: isAlone && select.from_table === reference };
    return new WhereClause(definition, timeZone, scope).condition(select.where_clause, true);
  });
  return predicates.length === 0 || predicates.includes(null) ? null : predicates.join(' OR ');
}

/** Whether the table's rows reach the `WHERE` of this `FROM` as they are, and a missing one changes no other. */
function passesRowsOn(from: SyntaxNode, reference: SyntaxNode): boolean {
  if (from.sample) return false;
  if (from === reference) return from.type === 'BASE_TABLE';
  const isPlainJoin = from.type === 'JOIN' && (from.ref_type === 'REGULAR' || from.ref_type === 'CROSS');
  if (!isPlainJoin || from.alias || from.using_columns) return false;
  const sides = { INNER: [from.left!, from.right!], LEFT: [from.left!] }[from.join_type!] ?? [];
  return sides.some((side) => passesRowsOn(side, reference));
}

function isSame(a: string | undefined, b: string): boolean {
  const fold = (name: string): string => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  return typeof a === 'string' && fold(a) === fold(b);
}

class WhereClause {
  constructor(
    private readonly definition: Definition,
    private readonly timeZone: string,
    /** `isAlone` if the statement has no other table that a dotted name could start with. */
    private readonly scope: { alias: string; isAlone: boolean },
  ) {}

  /** `mayWeaken` lets it leave out parts of an AND. Under a NOT, that would strengthen the whole. */
  condition(node: SyntaxNode, mayWeaken: boolean): string | null {
    const { children = [] } = node;
    switch (node.type) {
      case 'CONJUNCTION_AND':
      case 'CONJUNCTION_OR': {
        const isAnd = node.type === 'CONJUNCTION_AND';
        const known = children.flatMap((child) => this.condition(child, mayWeaken) ?? []);
        const isEnough = isAnd && mayWeaken ? known.length > 0 : known.length === children.length;
        return isEnough ? `(${known.join(isAnd ? ' AND ' : ' OR ')})` : null;
      }
      case 'OPERATOR_NOT': {
        const inner = this.condition(children[0], false);
        return inner && `(NOT ${inner})`;
      }
      case 'OPERATOR_IS_NULL':
        return this.test(children[0], [], (column) => `${column} IS NULL`);
      case 'OPERATOR_IS_NOT_NULL':
        return this.test(children[0], [], (column) => `${column} IS NOT NULL`);
      case 'COMPARE_IN':
        return this.test(children[0], children.slice(1), (column, items) => `${column} IN (${items.join(', ')})`);
      case 'COMPARE_BETWEEN':
        return this.test(
          node.input!,
          [node.lower!, node.upper!],
          (column, [a, b]) => `${column} BETWEEN ${a} AND ${b}`,
        );
      case 'FUNCTION': {
        const [tested, pattern, ...rest] = (node.arguments ?? []).map(({ expression }) => expression);
        // Only Spark takes a backslash for an escape.
        const isLike =
          node.function_name === '~~' && rest.length === 0 && pattern?.literal?.text?.includes('\\') === false;
        return isLike ? this.test(tested, [pattern], (column, [text]) => `${column} LIKE ${text}`) : null;
      }
      default: {
        const comparator = node.class === 'COMPARISON' && COMPARATORS[String(node.type)];
        if (!comparator) return null;
        return (
          this.test(node.left!, [node.right!], (column, [value]) => `${column} ${comparator} ${value}`) ??
          this.test(node.right!, [node.left!], (column, [value]) => `${value} ${comparator} ${column}`)
        );
      }
    }
  }

  private test(
    tested: SyntaxNode,
    others: SyntaxNode[],
    spell: (name: string, values: string[]) => string,
  ): string | null {
    const column = this.column(tested);
    // DuckDB sees a variant's own null as SQL's.
    if (!column || column.field.type === 'variant') return null;
    const literals = others.flatMap((other) => this.literal(other, column) ?? []);
    return literals.length === others.length ? `(${spell(sparkPath(column.path), literals)})` : null;
  }

  private column({ class: kind, column_names: names }: SyntaxNode): Column | undefined {
    if (kind !== 'COLUMN_REF' || !names) return undefined;
    const isQualified = names.length > 1 && isSame(names[0], this.scope.alias);
    if (!isQualified && names.length > 1 && !this.scope.isAlone) return undefined;
    const path = isQualified ? names.slice(1) : names;
    return this.definition.columns.find(
      (column) => column.path.length === path.length && column.path.every((part, at) => isSame(part, path[at])),
    );
  }

  private literal(node: SyntaxNode, { field }: Column): string | null {
    const { type } = field;
    const cast = node.class === 'CAST' ? (node.type_expr?.children ? '?' : node.type_expr?.type_name) : 'none';
    const { kind, text = '' } = (cast === 'none' ? node : node.child!).literal ?? {};
    if (kind === 'STRING') return this.isSameText(text, cast?.toLowerCase(), field) ? sparkText(text) : null;
    if (cast !== 'none') return null;
    if (kind === 'BOOLEAN') return type === 'boolean' ? text : null;
    if (kind === 'INTEGER' && isIntegerType(type) && /^-?\d{1,19}$/.test(text)) return text;
    const isNumeric = isIntegerType(type) || decimalOf(type) || type === 'double';
    return (kind === 'INTEGER' || kind === 'NUMERIC') && isNumeric && NUMBER.test(text) ? text : null;
  }

  private isSameText(text: string, cast: string | undefined, field: StructField): boolean {
    const { type } = field;
    // Spark pads a CHAR(n) before it compares.
    if (type === 'string') return cast === 'none' && declaredWidth(field) === 0;
    if (type === 'date') return (cast === 'none' || cast === 'date') && DATE.test(text);
    if ((type !== 'timestamp' && type !== 'timestamp_ntz') || this.timeZone !== 'UTC') return false;
    return cast === 'date' ? DATE.test(text) : /^(none|timestamp|timestamptz)$/.test(cast ?? '') && TIME.test(text);
  }
}
