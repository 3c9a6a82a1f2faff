// Structs, arrays and maps.
import { declaredWidth } from '../../table/predicate/terms.js';
import { isIntegerType } from '../../table/scalars.js';
import { type ArrayType, formatType, isStruct, samePath } from '../../table/schema.js';
import { member, packStruct } from '../nested-values.js';
import { cast, unified } from './casts.js';
import {
  constantText,
  failure,
  type Functions,
  listOf,
  reusing,
  type Session,
  type SqlValue,
  truth,
  typed,
  Untranslatable,
  wrongType,
} from './values.js';

/** `value[key]`, and `value.key`. `first` is the index at which an array starts. */
export function element(value: SqlValue, key: SqlValue, { timeZone }: Session, first: 0 | 1 = 0): SqlValue {
  const { sql, type } = value;
  if (typeof type === 'string') throw wrongType(value, 'a struct, an array or a map');
  if (isStruct(type)) {
    const name = constantText(key, 'the name of a field');
    const field = type.fields.find((candidate) => samePath([candidate.name], [name]));
    if (!field) throw new Untranslatable(`${formatType(type)} has no field ${name}`);
    return { sql: member(sql, field.name), type: field.type, paddedWidth: declaredWidth(field) };
  }
  if (type.type === 'map')
    return typed(`map_extract_value(${sql}, ${cast(key, type.keyType, timeZone).sql})`, type.valueType);
  if (!isIntegerType(key.type)) throw wrongType(key, 'a whole number as the index');
  const found = reusing(sql, (list) =>
    reusing(key.sql, (index) => {
      const isOutside = `${first ? `abs(${index})` : `${index} + 1`} NOT BETWEEN 1 AND len(${list})`;
      const refusal = failure('An index is outside its array.');
      return `if(${list} IS NOT NULL AND ${isOutside}, ${refusal}, ${list}[${index} + ${1 - first}])`;
    }),
  );
  return typed(found, type.elementType);
}

function arrayOf(values: SqlValue[], { timeZone }: Session): SqlValue & { type: ArrayType } {
  const same = values.length > 0 ? unified(values, timeZone) : [];
  const type: ArrayType = { type: 'array', elementType: same[0]?.type ?? 'void', containsNull: true };
  return { ...typed(`[${listOf(same)}]`, type), type };
}

function alternating(values: SqlValue[]): SqlValue[][] {
  if (values.length % 2) throw new Untranslatable('the arguments must come in pairs');
  return [0, 1].map((side) => values.filter((_, index) => index % 2 === side));
}

function mapOf(pairs: SqlValue[], session: Session): SqlValue {
  const [keys, values] = alternating(pairs).map((side) => arrayOf(side, session));
  const [keyType, valueType] = [keys.type.elementType, values.type.elementType];
  return typed(`map(${keys.sql}, ${values.sql})`, { type: 'map', keyType, valueType, valueContainsNull: true });
}

function structOf(pairs: SqlValue[]): SqlValue {
  const [names, values] = alternating(pairs);
  const fields = values.map(({ type }, index) => {
    return { name: constantText(names[index], 'the name of a field'), type, nullable: true, metadata: {} };
  });
  return {
    sql: packStruct(fields.map(({ name }, index) => [name, values[index].sql])),
    type: { type: 'struct', fields },
  };
}

function size([value]: SqlValue[]): SqlValue {
  if (typeof value.type === 'string' || isStruct(value.type)) throw wrongType(value, 'an array or a map');
  return typed(`${value.type.type === 'map' ? 'cardinality' : 'len'}(${value.sql})`, 'integer');
}

/** As IN is: null, not false, if the array holds a null. */
function arrayContains([array, value]: SqlValue[], session: Session): SqlValue {
  if (typeof array.type === 'string' || array.type.type !== 'array') throw wrongType(array, 'an array');
  const [list, wanted] = unified([array, arrayOf([value], session)], session.timeZone);
  const found = (items: string): string =>
    `list_contains(${items}, ${wanted.sql}[1]) OR if(list_count(${items}) < len(${items}), NULL, false)`;
  return truth(reusing(list.sql, found));
}

export const NESTED_FUNCTIONS: Functions = {
  '[]': [2, 2, ([value, key], session) => element(value, key, session)],
  element_at: [2, 2, ([value, key], session) => element(value, key, session, 1)],
  array: [0, Infinity, arrayOf],
  map: [0, Infinity, mapOf],
  named_struct: [2, Infinity, structOf],
  size: [1, 1, size],
  cardinality: [1, 1, size],
  array_size: [1, 1, size],
  array_contains: [2, 2, arrayContains],
};
