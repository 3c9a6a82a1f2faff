// Takes nested values apart in SQL, and puts them together again.
import { quoteName, quoteText } from './quoting.js';

type Change = (value: string) => string;
type Members = [name: string, value: string][];

let variableCount = 0;

/** A name for a lambda's parameter that no enclosing lambda has. */
export function newVariable(): string {
  return `"#${variableCount++}"`;
}

/** `list` itself if no item changes. */
export function mapList(list: string, change: Change): string {
  const item = newVariable();
  const changed = change(item);
  return changed === item ? list : `list_transform(${list}, lambda ${item}: ${changed})`;
}

/** `map` itself if no key or value changes. */
export function mapEntries(map: string, changeKey: Change, changeValue: Change): string {
  const entries = `map_entries(${map})`;
  const changed = mapList(entries, (entry) => {
    const [key, value] = [member(entry, 'key'), member(entry, 'value')];
    const [newKey, newValue] = [changeKey(key), changeValue(value)];
    return newKey === key && newValue === value ? entry : `{key: ${newKey}, value: ${newValue}}`;
  });
  return changed === entries ? map : `map_from_entries(${changed})`;
}

export function packStruct(members: Members): string {
  return `struct_pack(${members.map(([name, value]) => `${quoteName(name)} := ${value}`).join(', ')})`;
}

export function member(struct: string, name: string): string {
  return `struct_extract(${struct}, ${quoteText(name)})`;
}

/** `value`, or null where `original` is. */
export function unlessNull(original: string, value: string): string {
  return `CASE WHEN ${original} IS NOT NULL THEN ${value} END`;
}
