import { describe, expect, it } from 'vitest';
import { alter as alterTable } from '../../src/operations/alter/alter.js';
import { parseColumnDefinitions as columns } from '../../src/table/type-text.js';
import { report } from '../support/cli.js';
import { optimizeTable } from '../support/in-process.js';
import { digestOf, liveFiles, rowsOf, snapshotOf } from '../support/reference.js';
import { isCommit, justBefore, perform } from '../support/storage-steps.js';
import { field, struct, TableBuilder } from '../support/table-builder.js';
import { arrayOf, ids, mapOf, smallFiles } from '../support/tables.js';
import { alter, propertiesOf, refusal, upgrade } from './support.js';

async function nestedTable(options = {}) {
  const table = new TableBuilder({
    columns: {
      id: 'integer',
      s: struct({ a: 'float', b: 'date' }),
      l: arrayOf(struct({ x: 'short', y: 'string' })),
      m: mapOf('string', 'integer'),
      p: 'integer',
    },
    ...options,
  });
  const rest = "{a: 0.5::FLOAT, b: DATE '2024-01-31'} AS s, [{x: 2::SMALLINT, y: 'y'}] AS l, MAP {'k': 3} AS m";
  for (const id of [1, 2])
    await table.append(`SELECT ${id} AS id, ${rest}, 7 AS p`, {
      partitionValues: options.partitionBy ? { p: '7' } : {},
    });
  return table;
}

const change = (table, options, around) =>
  perform(alterTable, table.path, { upgradeProtocol: true, ...options }, around);
const fieldsOf = async (table) => (await snapshotOf(table.path)).schema.fields;
const lastCommit = (table) => table.actions('commitInfo')[0];

/** The first row, which must be the same once the files have been rewritten. */
async function firstRow(table) {
  const rows = await rowsOf(table.path);
  expect((await optimizeTable(table.path, { purge: true })).numFilesRemoved).toBe(2);
  expect(await rowsOf(table.path)).toEqual(rows);
  return rows[0];
}

describe('columns', () => {
  it('are added at any depth, and only a type that needs it asks for an upgrade', async () => {
    const table = await nestedTable();
    const flags = ['--add-column', 's.c VARCHAR(3) FIRST, n INT AFTER id', '--add-column', 'L.element.z BOOLEAN'];
    expect(await alter(table, ...flags)).toMatchObject({ version: 3, protocolUpgraded: false });
    expect(lastCommit(table).operation).toBe('ADD COLUMNS');
    expect(await alter(table, ...flags)).toMatchObject({ changed: false });
    const fields = await fieldsOf(table);
    expect(fields.map(({ name }) => name).join()).toBe('id,n,s,l,m,p');
    expect(fields[2].metadata).toEqual({ __CHAR_VARCHAR_TYPE_STRING: 'struct<c:varchar(3),a:float,b:date>' });
    expect(await firstRow(table)).toMatchObject({ n: null, s: { c: null, a: 0.5 }, l: [{ x: 2, z: null }] });
    expect(await refusal(table, '--add-column', 't TIMESTAMP_NTZ')).toMatchObject({
      status: 4,
      message: expect.stringContaining('timestampNtz'),
    });
  });

  it('are renamed with their partitioning and statistics, once mapping is agreed to', async () => {
    const table = await nestedTable({
      partitionBy: ['p'],
      properties: { 'delta.dataSkippingStatsColumns': 'id,S.a,s.b' },
    });
    const flags = ['p=the part', 's.a=s.alpha', 's=`a=b`', 'l.element.x=ex'].flatMap((text) => [
      '--rename-column',
      text,
    ]);
    expect((await refusal(table, ...flags)).message).toContain('columnMapping');
    expect((await upgrade(table, ...flags)).protocol).toEqual({ minReaderVersion: 2, minWriterVersion: 5 });
    expect((await propertiesOf(table))['delta.dataSkippingStatsColumns']).toBe('id,`a=b`.alpha,`a=b`.b');
    expect(await firstRow(table)).toMatchObject({ 'the part': 7, 'a=b': { alpha: 0.5 }, l: [{ ex: 2 }] });
  });

  it('never get the values of a dropped one back', async () => {
    const table = await nestedTable({ properties: { 'delta.dataSkippingStatsColumns': 'id,s.a,p' } });
    await upgrade(table, '--drop-column', 'p,s.a', '--add-column', 'p INT');
    await change(table, { addColumn: columns('s.a FLOAT') });
    expect(await propertiesOf(table)).toMatchObject({
      'delta.dataSkippingStatsColumns': 'id',
      'delta.columnMapping.maxColumnId': '11',
    });
    expect(await firstRow(table)).toMatchObject({ p: null, s: { a: null, b: '2024-01-31' } });
  });

  it('are widened, with a record for the readers of older files', async () => {
    const table = await nestedTable({
      partitionBy: ['p'],
      properties: { 'delta.checkpoint.writeStatsAsStruct': 'true' },
    });
    await report('repair', table.path, '--stats');
    await report('checkpoint', table.path);
    const types = 'id DECIMAL(12,2), s.a DOUBLE, s.b TIMESTAMP_NTZ, l.element.x INT, m.value BIGINT, p BIGINT';
    expect((await upgrade(table, '--widen-column', types)).featuresAdded.sort()).toEqual([
      'timestampNtz',
      'typeWidening',
    ]);
    expect(await change(table, { widenColumn: columns(types) })).toMatchObject({ changed: false });
    expect((await fieldsOf(table))[3].metadata['delta.typeChanges']).toEqual([
      { fromType: 'integer', toType: 'long', fieldPath: 'value' },
    ]);
    await report('checkpoint', table.path);
    const where = "id = 2 AND s.b = '2024-01-31 00:00:00' AND p = 7";
    expect((await report('skip-stats', table.path, '--where', where)).queries[0].filesScanned).toBe(1);
    expect(await firstRow(table)).toMatchObject({ id: '1.00', s: { b: '2024-01-31 00:00:00' }, p: '7' });
  });

  it('lengthen text without a feature, and keep a user-defined type', async () => {
    const point = { type: 'udt', class: 'Point', sqlType: arrayOf('double') };
    const table = new TableBuilder({
      columns: [field('v', 'string', { __CHAR_VARCHAR_TYPE_STRING: 'varchar(3)' }), field('u', point)],
    });
    await expect(change(table, { widenColumn: columns('v VARCHAR(2)') })).rejects.toThrow('no widening');
    expect(await change(table, { widenColumn: columns('v VARCHAR(9)') })).toMatchObject({ protocolUpgraded: false });
    await change(table, { renameColumn: [[['u'], 'w']] });
    expect(await fieldsOf(table)).toMatchObject([
      { metadata: { __CHAR_VARCHAR_TYPE_STRING: 'varchar(9)' } },
      { name: 'w', type: point },
    ]);
  });

  it('stay clustering columns under a new name', async () => {
    const table = await nestedTable();
    await change(table, { clusterBy: [['s', 'b']] });
    expect(await change(table, { renameColumn: [[['s'], 't']] })).toMatchObject({ clusteringChanged: null });
    expect((await optimizeTable(table.path)).orderedBy).toEqual(['t.b']);
    await expect(change(table, { dropColumn: [['t']] })).rejects.toThrow('clustered by it');
    expect(await change(table, { dropColumn: [['t']], clusterBy: [] })).toMatchObject({ changed: true });
  });

  it('are not changed in ways that would break the table', async () => {
    const table = await nestedTable({ partitionBy: ['p'] });
    const cases = [
      [{ addColumn: columns('ID STRING') }, 'already is a column id'],
      [{ addColumn: columns('n INT NOT NULL') }, 'would have no value'],
      [{ addColumn: columns('l.n INT') }, 'no struct'],
      [{ addColumn: columns('n INT AFTER idd') }, 'Did you mean id?'],
      [{ addColumn: columns('_change_type STRING'), set: [['delta.enableChangeDataFeed', 'true']] }, 'reserves'],
      [{ renameColumn: [[['s', 'a'], 'B']] }, 'already is a column b'],
      [{ renameColumn: [[['m', 'key'], 'k']] }, 'no field'],
      [{ dropColumn: [['p']] }, 'partitioned by it'],
      [
        {
          dropColumn: [
            ['s', 'a'],
            ['s', 'b'],
          ],
        },
        'no other column',
      ],
      [{ dropColumn: [['id'], ['s'], ['l'], ['m']] }, 'no other column'],
      ...['id SMALLINT', 'id STRING', 'id FLOAT', 'id DECIMAL(10,1)', 's.b TIMESTAMP'].map((text) => [
        { widenColumn: columns(text) },
        'no widening',
      ]),
      [{ widenColumn: columns('p DOUBLE') }, 'partition column'],
      [{ widenColumn: columns('id BIGINT'), set: [['delta.enableTypeWidening', 'false']] }, 'is off'],
    ];
    for (const [options, message] of cases) await expect(change(table, options)).rejects.toThrow(message);
    expect(table.version).toBe(2);
  });

  it('are held in place by the expressions that use them', async () => {
    const table = new TableBuilder({
      columns: [
        field('a', 'integer'),
        field('twice', 'integer', { 'delta.generationExpression': 'A * 2' }),
        field('s', struct({ x: 'integer', y: 'integer' })),
        field('odd', 'integer'),
      ],
      features: ['generatedColumns', 'checkConstraints'],
      properties: {
        'delta.constraints.c': "`s`.x > 0 AND 'a' < 'y'",
        'delta.constraints.d': 'exists(array(odd), n -> n > 0) {',
      },
    });
    await expect(change(table, { renameColumn: [[['odd'], 'even']] })).rejects.toThrow('the constraint d');
    await change(table, { dropConstraint: ['D'] });
    await expect(change(table, { dropColumn: [['a']] })).rejects.toThrow('the generated column twice');
    await expect(change(table, { renameColumn: [[['s'], 't']] })).rejects.toThrow('the constraint c');
    await expect(change(table, { widenColumn: columns('s.x BIGINT') })).rejects.toThrow('the constraint c');
    await change(table, { dropColumn: [['a'], ['twice'], ['s', 'y']] });
    await change(table, { dropConstraint: ['c'], renameColumn: [[['s'], 't']], addConstraint: [['c', 't.x > 0']] });
    expect((await propertiesOf(table))['delta.constraints.c']).toBe('t.x > 0');
  });
});

describe('a constraint', () => {
  it('is added only if every live row keeps it', async () => {
    const table = await smallFiles({ features: ['deletionVectors'] });
    const flags = ['--add-constraint', 'Not13=id != 13'];
    expect((await refusal(table, ...flags)).status).toBe(4);
    expect(await refusal(table, ...flags, '--upgrade-protocol')).toMatchObject({
      status: 2,
      message: expect.stringContaining('id is "13"'),
    });
    table.hideRows(table.adds[1], [3]);
    expect((await upgrade(table, ...flags)).featuresAdded).toEqual(['checkConstraints']);
    expect(lastCommit(table)).toMatchObject({
      operation: 'ADD CONSTRAINT',
      operationParameters: { name: 'not13', expr: 'id != 13' },
    });
    expect(await change(table, { addConstraint: [['not13', 'id != 13']] })).toMatchObject({ changed: false });
    await alter(table, '--drop-constraint', 'NOT13');
    expect(await propertiesOf(table)).toEqual({});
    await expect(change(table, { dropConstraint: ['not13'] })).rejects.toThrow('no constraint');
  });

  it('is broken by null, and must be a condition on the columns', async () => {
    const table = await smallFiles({ files: 1 });
    const codeOf = (text, more = {}) =>
      change(table, { addConstraint: [['c', text]], ...more }).catch(({ code }) => code);
    expect(await codeOf('n > 0', { addColumn: columns('n INT') })).toBe('bad-row');
    expect(await codeOf('nope > 0')).toBe('unknown-column');
    for (const text of ['id + 1', 'id >', '', 'id > 0; DROP TABLE t']) expect(await codeOf(text)).toBe('bad-predicate');
  });

  it('is held against rows that arrive during the check', async () => {
    const table = await smallFiles();
    const adding = (name, row) =>
      change(
        table,
        { addConstraint: [[name, 'id < 50']] },
        justBefore(isCommit, () => table.append(ids(row, row + 1))),
      );
    expect(await adding('a', 40)).toMatchObject({ version: 5 });
    await expect(adding('b', 60)).rejects.toMatchObject({ code: 'bad-row' });
  });
});

it('gives row ids to existing files when row tracking is enabled', async () => {
  const table = await smallFiles({ features: ['deletionVectors'] });
  table.hideRows(table.adds[0], [2]);
  await table.append(ids(30, 35), { stats: undefined });
  const rows = await rowsOf(table.path);
  expect(await upgrade(table, '--set', 'delta.enableRowTracking=true')).toMatchObject({ numFilesBackfilled: 4 });
  expect(table.actions('add').map(({ dataChange }) => dataChange)).toEqual([false, false, false, false]);
  expect((await liveFiles(table.path)).map(({ baseRowId }) => baseRowId).sort((a, b) => a - b)).toEqual([
    0, 10, 20, 30,
  ]);
  expect((await snapshotOf(table.path)).domains['delta.rowTracking']).toBe('{"rowIdHighWaterMark":34}');
  const tracked = await digestOf(table.path);
  await optimizeTable(table.path);
  expect(await digestOf(table.path)).toEqual(tracked);
  expect(await rowsOf(table.path)).toEqual(rows);
});

it.each(['id=id', 'ID=id'])('upgrades no protocol to give a column the name that it has: %s', async (renaming) => {
  expect(await upgrade(await smallFiles(), '--rename-column', renaming)).toMatchObject({
    changed: false,
    version: null,
  });
});

it('maps columns to change only the case of a name, however the old one is spelled', async () => {
  const table = await smallFiles();
  expect((await refusal(table, '--rename-column', 'ID=ID')).message).toContain('columnMapping');
  await upgrade(table, '--rename-column', 'ID=ID');
  expect((await fieldsOf(table))[0]).toMatchObject({
    name: 'ID',
    metadata: { 'delta.columnMapping.physicalName': 'id' },
  });
});
