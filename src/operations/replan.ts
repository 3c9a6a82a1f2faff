import { hasCode } from '../errors.js';
import type { Table } from '../table/table.js';

/** Runs `planAndCommit`, and runs it again on the table's new state each time that it loses to another writer. */
export async function replanOnConflict<T>(table: Table, maxPlans: number, planAndCommit: () => Promise<T>): Promise<T> {
  for (let plans = 1; ; plans++) {
    try {
      return await planAndCommit();
    } catch (error) {
      if (!hasCode(error, 'conflict') || plans === maxPlans) throw error;
      await table.refresh();
    }
  }
}
