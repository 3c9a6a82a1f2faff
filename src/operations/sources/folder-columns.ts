import { quoteList, quoteName } from '../../sql/quoting.js';
import type { StructType } from '../../table/schema.js';
import { PLACE } from '../new-rows/row-errors.js';
import type { SourceFile } from './find.js';
import { nameKey, type Part, type Reading, structOf, TEXT } from './parts.js';
import { TypeGuess } from './type-guess.js';

/** Adds the columns that `key=value` folders name to the parts that do not store them. `files` are in the order of `places`. */
export function withFolderColumns(parts: Part[], files: SourceFile[], { notation }: Reading): Part[] {
  const columns = new Map<string, { name: string; texts: (string | null)[]; guess: TypeGuess }>();
  for (const [index, file] of files.entries()) {
    for (const [name, text] of file.folderValues) {
      if (!columns.has(nameKey(name)))
        columns.set(nameKey(name), { name, texts: files.map(() => null), guess: new TypeGuess(notation) });
      const { texts, guess } = columns.get(nameKey(name))!;
      texts[index] = text || null;
      if (text) guess.addCell(text, file, 1);
    }
  }
  return parts.map((part) => {
    const added = [...columns.values()].filter(
      ({ name }) => !part.stored.fields.some((field) => nameKey(field.name) === nameKey(name)),
    );
    if (added.length === 0) return part;
    const extended = ({ fields }: StructType, typeOf: (guess: TypeGuess) => string): StructType => ({
      type: 'struct',
      fields: [...fields, ...structOf(added.map(({ name, guess }) => [name, typeOf(guess)])).fields],
    });
    const values = added.map(
      ({ name, texts }) => `${quoteList(texts, 'VARCHAR')}[${PLACE}.file + 1] AS ${quoteName(name)}`,
    );
    return {
      stored: extended(part.stored, () => TEXT),
      natural: extended(part.natural, (guess) => guess.type()),
      sql: async (engine) => `SELECT *, ${values.join(', ')} FROM (${await part.sql(engine)})`,
    };
  });
}
