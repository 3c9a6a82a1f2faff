// What a table asks of every new row.
import type { Clock, Translator } from '../../sql/expressions.js';
import { member } from '../../sql/nested-values.js';
import { quoteName, quoteText } from '../../sql/quoting.js';
import type { Definition } from '../../table/definition.js';
import { isObject } from '../../table/json.js';
import { CONSTRAINT_PREFIX } from '../../table/properties.js';
import { type DataType, DECLARED_TYPE, formatPath, invalidSchema, type StructField } from '../../table/schema.js';
import { parseType } from '../../table/type-text.js';
import { unspellable } from './partition-values.js';
import { failure, type RowFault, shown } from './row-errors.js';
import { columnsIn, translatorFor } from './table-expressions.js';

const CORRECT_IT = 'Correct the row.';

export interface RowRule extends RowFault {
  /** SQL over the table's columns. Null counts as false. */
  isBroken: string;
}

/** A condition that is true for every row, or fails the statement at the first rule that a row breaks. */
export function enforcing(rules: RowRule[]): string {
  if (rules.length === 0) return 'true';
  return `CASE ${rules.map((rule) => `WHEN ${rule.isBroken} THEN ${failure(rule)}`).join(' ')} ELSE true END`;
}

export function generationOf(definition: Definition, { metadata }: StructField): string | undefined {
  const text = metadata['delta.generationExpression'];
  return definition.supports('generatedColumns') && typeof text === 'string' ? text : undefined;
}

export function defaultOf(definition: Definition, { metadata }: StructField): string | undefined {
  const text = metadata.CURRENT_DEFAULT;
  return definition.supports('allowColumnDefaults') && typeof text === 'string' ? text : undefined;
}

/** NOT NULL at any depth. */
export function nullRules({ schema }: Definition): RowRule[] {
  return schema.fields.flatMap((field) =>
    valueRules(field.name, field.type, field.nullable, (value, _type, nullable, path) =>
      nullable ? null : [`${value} IS NULL`, `${path} is NOT NULL, but has no value`],
    ),
  );
}

/** Every other rule. `given` are the columns that the rows bring, rather than have computed. */
export function contentRules(definition: Definition, given: StructField[], clock: Clock): RowRule[] {
  const condition = (what: string, text: string): RowRule =>
    mustHold(definition, what, text, translatorFor(definition, clock, what));
  const constraints = Object.entries(definition.supports('checkConstraints') ? definition.properties : {})
    .filter(([key]) => key.toLowerCase().startsWith(CONSTRAINT_PREFIX))
    .map(([key, text]) => condition(`the constraint ${key.slice(CONSTRAINT_PREFIX.length)}`, text));
  const invariants = (definition.supports('invariants') ? definition.columns : [])
    .filter(({ field }) => 'delta.invariants' in field.metadata)
    .map(({ field, path }) => condition(`the invariant of ${formatPath(path)}`, invariantOf(field)));
  return [
    ...definition.schema.fields.flatMap(lengthRules),
    ...invariants,
    ...constraints,
    ...given.flatMap((field) => generationRules(definition, field, clock)),
  ];
}

export function partitionRules({ partitionColumns }: Definition): RowRule[] {
  return partitionColumns.flatMap((column) => {
    const { name } = column.field;
    const isBroken = unspellable(column);
    const problem = `${shown(quoteName(name))} || ' cannot be a partition value'`;
    return isBroken ? { isBroken, column: name, problem, hint: 'Use years 1 to 9999, and text in UTF-8.' } : [];
  });
}

/** A condition in Spark SQL must be true: null is not enough. */
export function mustHold(definition: Definition, what: string, text: string, translator: Translator): RowRule {
  const sql = translator.condition(text);
  const columns = columnsIn(definition, text);
  const values = columns.map(
    ({ path }) => `${quoteText(`, ${formatPath(path)} is `)} || ${shown(path.map(quoteName).join('.'))}`,
  );
  return {
    isBroken: `(${sql}) IS NOT TRUE`,
    column: columns.length === 1 ? columns[0].path[0] : undefined,
    problem: [quoteText(`the row breaks ${what} (${text})`), ...values].join(' || '),
    hint: CORRECT_IT,
  };
}

function generationRules(definition: Definition, field: StructField, clock: Clock): RowRule[] {
  const text = generationOf(definition, field);
  if (text === undefined) return [];
  const { name, type } = field;
  const expected = `(${translatorFor(definition, clock, `the generated column ${name}`).value(text, type).sql})`;
  const problem = `${shown(quoteName(name))} || ${quoteText(` differs from ${text}, which is `)} || ${shown(expected)}`;
  const hint = 'Correct the row, or leave that column out to have it computed.';
  return [{ isBroken: `${quoteName(name)} IS DISTINCT FROM ${expected}`, column: name, problem, hint }];
}

function lengthRules({ name, type, metadata }: StructField): RowRule[] {
  const declared = metadata[DECLARED_TYPE];
  return valueRules(name, typeof declared === 'string' ? parseType(declared) : type, true, (value, inner, _, path) => {
    const limit = typeof inner === 'string' && /^(?:var)?char\((\d+)\)$/.exec(inner)?.[1];
    return limit ? [`length(${value}) > ${limit}`, `${path} is ${inner}, but the text is longer`] : null;
  });
}

type ValueTest = (
  value: string,
  type: DataType,
  nullable: boolean,
  path: string,
) => [isBroken: string, problem: string] | null;

/** Applies a test to a column and to everything inside it. */
function valueRules(column: string, columnType: DataType, isNullable: boolean, test: ValueTest): RowRule[] {
  const visit = (value: string, type: DataType, nullable: boolean, path: string[]): [string, string][] => {
    const own = test(value, type, nullable, formatPath(path));
    const item = `item${path.length}`;
    const items = (list: string, inner: DataType, innerNullable: boolean, step: string): [string, string][] =>
      visit(item, inner, innerNullable, [...path, step]).map(([isBroken, problem]) => [
        `len(list_filter(${list}, lambda ${item}: ${isBroken})) > 0`,
        problem,
      ]);
    const found = own ? [own] : [];
    if (typeof type === 'string') return found;
    if (type.type === 'array') return [...found, ...items(value, type.elementType, type.containsNull, 'element')];
    if (type.type === 'map') {
      const keys = items(`map_keys(${value})`, type.keyType, true, 'key');
      return [...found, ...keys, ...items(`map_values(${value})`, type.valueType, type.valueContainsNull, 'value')];
    }
    const members = type.fields.flatMap((field) =>
      visit(member(value, field.name), field.type, field.nullable, [...path, field.name]),
    );
    return [
      ...found,
      ...members.map(([isBroken, problem]): [string, string] => [`${value} IS NOT NULL AND ${isBroken}`, problem]),
    ];
  };
  return visit(quoteName(column), columnType, isNullable, [column]).map(([isBroken, problem]) => ({
    isBroken,
    column,
    problem: quoteText(problem),
    hint: CORRECT_IT,
  }));
}

export function invariantOf({ name, metadata }: StructField): string {
  try {
    const rule: unknown = JSON.parse(String(metadata['delta.invariants']));
    const text = isObject(rule) && isObject(rule.expression) && rule.expression.expression;
    if (typeof text === 'string') return text;
  } catch {
    // Reported below.
  }
  throw invalidSchema(`the invariant of ${name} holds no expression`);
}
