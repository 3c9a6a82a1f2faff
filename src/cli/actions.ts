// What runs around the handler of every command.
import type { Command } from 'commander';
import { configureStores, type StoreSettings } from '../storage/object/limits.js';
import { openStorage } from '../storage/open.js';
import { Table } from '../table/table.js';
import { type GlobalFlags, Invocation } from './invocation.js';

type TableHandler<Flags> = (table: Table, flags: Flags, invocation: Invocation) => Promise<void>;

/** Opens the table and runs `handle`, which should import its operation itself so that other commands stay light. */
export function onTable<Flags>(
  command: Command,
  handle: TableHandler<Flags>,
  open: 'open' | 'openOrEmpty' = 'open',
): void {
  onInvocation<string>(command, async (location, invocation) => {
    const table = await Table[open](openStorage(location));
    invocation.warnings = table.warnings;
    await handle(table, invocation.flags as Flags, invocation);
  });
}

/** `onTable`, for a command that can create the table. */
export function onTableOrEmpty<Flags>(command: Command, handle: TableHandler<Flags>): void {
  onTable(command, handle, 'openOrEmpty');
}

/** Finds the tables and runs `handle`, which opens each itself and sets the exit code if some fail. */
export function onFleet<Flags>(
  command: Command,
  handle: (locations: string[], flags: Flags, invocation: Invocation) => Promise<void>,
): void {
  onInvocation<string[]>(command, async (paths, invocation) => {
    const { findTables } = await import('../operations/fleet/find-tables.js');
    const { locations, warnings } = await findTables(paths, command.opts<{ exclude?: string[] }>().exclude);
    invocation.warnings = new Set(warnings);
    await handle(locations, invocation.flags as Flags, invocation);
  });
}

function onInvocation<Argument>(
  command: Command,
  run: (argument: Argument, invocation: Invocation) => Promise<void>,
): void {
  command.action(async (argument: Argument) => {
    const given = { ...command.parent!.opts<Partial<GlobalFlags>>(), ...command.opts<Partial<GlobalFlags>>() };
    const invocation = new Invocation({ timeZone: 'UTC', ...given });
    // These commands leave files behind unless they stop in order.
    const has = (flag: string): boolean => command.options.some(({ long }) => long === flag);
    if (has('--dry-run'))
      invocation.catchSignals(
        'Finished commits stand and unfinished files were removed. Run the command again to go on.',
      );
    else if (has('--temp-dir')) invocation.catchSignals('No table was changed, and unfinished files were removed.');
    const { memoryLimit, tempDir } = command.opts<StoreSettings>();
    configureStores({ memoryLimit, tempDir, signal: invocation.context.signal });
    try {
      await run(argument, invocation);
    } finally {
      await invocation.endProgress();
    }
  });
}
