import { hasCode } from '../../../errors.js';
import { keepsColumns } from '../../../table/keeps-columns.js';
import type { Table } from '../../../table/table.js';
import { takeTurn } from '../../../turns.js';
import type { Context } from '../../context.js';
import { Sought } from './sought.js';

/**
 * The predicate under each schema that the log remembers and that has its columns, newest first. Old files keep a
 * column that has been dropped, or that had another type or physical name.
 */
export async function soughtUnderEachSchema(table: Table, predicate: string, context: Context): Promise<Sought[]> {
  const { latest, commits, checkpoints } = table.listing;
  const versions = [latest, ...checkpoints.slice(0, 1).map(({ version }) => version)];
  const distinct: Sought[] = [];
  const refusals: unknown[] = [];
  // The search of the log reports the files that are damaged.
  const unlessDamaged = (error: unknown): null => {
    if (hasCode(error, 'corrupt-log', 'version-unavailable', 'unsupported-feature')) return null;
    throw error;
  };
  for (const version of commits) {
    await takeTurn(context);
    if ((await table.outline(version).catch(unlessDamaged))?.metaData) versions.push(version);
  }
  for (const version of [...new Set(versions)].sort((a, b) => b - a)) {
    const definition = await (version === latest ? table.definition() : table.definition(version).catch(unlessDamaged));
    try {
      const sought = definition && new Sought(predicate, definition, context.timeZone);
      if (sought && !distinct.some(({ narrowed }) => keepsColumns(sought.narrowed, narrowed))) distinct.push(sought);
    } catch (error) {
      if (!hasCode(error, 'unknown-column', 'bad-predicate')) throw error;
      refusals.push(error);
    }
  }
  if (distinct.length === 0) throw refusals[0];
  return distinct;
}
