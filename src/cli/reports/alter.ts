import { plural } from '../../figures.js';
import type { AlterResult } from '../../operations/alter/alter.js';
import { describeLosses, type Upgrade } from '../../operations/alter/consent.js';
import { printable } from '../output.js';
import { labelled, screenWidth } from '../wrap.js';
import {
  bold,
  describeProtocol,
  dim,
  DRY_RUN_NOTE,
  type Fact,
  facts,
  listFacts,
  propertyFacts,
  sections,
  versionFact,
  yellow,
} from './layout.js';

export function renderAlter(result: AlterResult): string {
  const { dryRun, clusteringChanged: clustering } = result;
  if (!result.changed) return 'Nothing to do: the table is already like that.';
  const columns = (names: string[]): string => printable(names.join(', ')) || '(none)';
  const details = facts([
    ...listFacts(
      'Columns',
      result.columnsChanged.map(
        ({ change, column, to }) => `${change} ${column}${to ? `${change === 'added' ? '' : ' to'} ${to}` : ''}`,
      ),
    ),
    ...propertyFacts(result.propertiesChanged),
    ['Clustering', clustering && `${columns(clustering.from)} -> ${columns(clustering.to)}`],
    ...upgradeFacts(result),
    ['Row ids', result.numFilesBackfilled > 0 && `given to ${plural(result.numFilesBackfilled, 'file')}`],
    versionFact(result),
  ]);
  const next = !!clustering?.to.length && 'No file has changed. "deltactl optimize" clusters the rows.';
  const hasDropped = result.columnsChanged.some(({ change }) => change === 'dropped');
  const erasure = hasDropped && 'The dropped values stay in the files until "deltactl optimize --purge" and a vacuum.';
  const note = dryRun ? DRY_RUN_NOTE : [next, erasure].filter(Boolean).join('\n');
  return sections(
    `${bold(dryRun ? 'Would alter the table.' : 'Altered the table.')}\n${details}`,
    renderLosses(result),
    note && dim(note),
  );
}

export function upgradeFacts(result: Upgrade & Pick<AlterResult, 'protocol'>): Fact[] {
  return [
    ['Protocol', result.protocolUpgraded && describeProtocol(result.protocol)],
    ...listFacts('New features', result.featuresAdded),
  ];
}

export function renderLosses(upgrade: Upgrade): string {
  return describeLosses(upgrade)
    .map(([label, names]) => labelled(`${yellow(`${label}:`)} `, names, screenWidth()))
    .join('\n');
}
