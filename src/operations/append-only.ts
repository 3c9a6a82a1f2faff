import { DeltactlError } from '../errors.js';
import type { Definition } from '../table/definition.js';

export function assertMayRemoveRows(definition: Definition): void {
  if (!definition.isActive('appendOnly', 'delta.appendOnly')) return;
  throw new DeltactlError(
    'unsafe',
    'The table is append-only, and this would remove or change rows.',
    'If that is meant, first run "deltactl alter" with --set delta.appendOnly=false.',
  );
}
