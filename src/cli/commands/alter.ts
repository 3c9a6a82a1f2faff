import { type Command, InvalidArgumentError } from 'commander';
import { DeltactlError } from '../../errors.js';
import type { AlterOptions } from '../../operations/alter/alter.js';
import { parseColumnList, samePath } from '../../table/schema.js';
import { type ColumnDefinition, parseColumnDefinitions } from '../../table/type-text.js';
import { onTable } from '../actions.js';
import { tableCommand } from '../define.js';
import { withChangeFlags, withConsentFlags, withResourceFlags } from '../shared-flags.js';
import { assignment, columnList, columnsOnce, columnsOrNone, key, repeated } from '../values.js';

const CHANGES: (keyof AlterOptions)[] = [
  'set',
  'unset',
  'clusterBy',
  'addColumn',
  'renameColumn',
  'dropColumn',
  'widenColumn',
  'addConstraint',
  'dropConstraint',
];

export function addAlter(program: Command): void {
  const command = tableCommand(program, 'alter', {
    summary: 'change columns, constraints, properties or clustering',
    description:
      'Change columns, constraints, properties and clustering in one commit. No data file is touched. ' +
      'A change that needs a newer protocol is refused, with the engines that it would shut out, until you add --upgrade-protocol.',
    examples: [
      './orders --set delta.targetFileSize=256mb --unset owner',
      './orders --add-column "address.zip STRING" --add-constraint "positive=amount > 0" --upgrade-protocol',
      './orders --rename-column qty=quantity --widen-column "id BIGINT" --upgrade-protocol',
      './orders --set delta.enableDeletionVectors=true --upgrade-protocol --reader direct-lake',
      './orders --cluster-by customer_id,ship_date --upgrade-protocol',
    ],
  })
    .option('--set <key=value>', 'set a property (repeatable)', repeated(assignment))
    .option('--unset <key>', 'remove a property (repeatable)', repeated(key))
    .option('--cluster-by <columns>', 'the columns that optimize clusters by, or none', columnsOnce(columnsOrNone))
    .option(
      '--add-column <definition>',
      '"NAME TYPE", with FIRST or AFTER NAME if wanted (repeatable)',
      appended(parseColumnDefinitions),
    )
    .option('--rename-column <old=new>', 'rename a column or a nested field (repeatable)', repeated(renaming))
    .option('--drop-column <name>', 'drop a column or a nested field (repeatable)', appended(columnList))
    .option('--widen-column <definition>', '"NAME TYPE": give a column a wider type (repeatable)', appended(newTypes))
    .option(
      '--add-constraint <name=condition>',
      'check every row, then require it of new ones (repeatable)',
      repeated(namedCondition),
    )
    .option('--drop-constraint <name>', 'remove a constraint (repeatable)', repeated(key));

  onTable<AlterOptions>(
    withResourceFlags(withChangeFlags(withConsentFlags(command))),
    async (table, flags, invocation) => {
      if (!CHANGES.some((name) => name in flags))
        throw new DeltactlError(
          'bad-argument',
          'No change was given.',
          'Add one, such as --set or --add-column. "deltactl alter --help" lists them.',
        );
      const { alter } = await import('../../operations/alter/alter.js');
      const result = await alter(table, flags, invocation.context);
      await invocation.report(result, async () => (await import('../reports/alter.js')).renderAlter(result));
    },
  );
}

/** For a flag that may be given several times, each with a list. */
function appended<T>(parse: (text: string) => T[]): (text: string, previous: T[] | undefined) => T[] {
  return (text, previous = []) => [...previous, ...parse(text)];
}

function namedCondition(text: string): [name: string, condition: string] {
  if (/^[^=<>!]+=/.test(text)) return assignment(text);
  throw new InvalidArgumentError('Expected NAME=CONDITION, such as "positive=amount > 0".');
}

/** The new name may repeat the struct that holds it. */
function renaming(text: string): [path: string[], name: string] {
  const [old, next] = (/^((?:`[^`]*`|[^`=])+)=(.+)$/s.exec(text)?.slice(1) ?? []).map(parseColumnList);
  if (old?.length === 1 && next?.length === 1) {
    const parent = next[0].slice(0, -1);
    if (parent.length === 0 || samePath(parent, old[0].slice(0, -1))) return [old[0], next[0].at(-1)!];
  }
  throw new InvalidArgumentError('Expected OLD=NEW, such as address.zip=postcode. A field stays in its struct.');
}

function newTypes(text: string): ColumnDefinition[] {
  const columns = parseColumnDefinitions(text);
  if (columns.some(({ field, position }) => position ?? (!field.nullable || 'comment' in field.metadata)))
    throw new InvalidArgumentError('Expected only a name and a type, such as "id BIGINT".');
  return columns;
}
