// Which data files Iceberg readers cannot be given as they are.
import { calendarOf } from '../../data/calendar.js';
import { Layout } from '../../data/layout.js';
import { FileScan, ScanScratch } from '../../data/scan.js';
import { DeltactlError } from '../../errors.js';
import { bystanders } from '../../iceberg/name-mapping.js';
import { dottedName, type Field, isRepeated, type Leaf, type LeafType } from '../../parquet/schema.js';
import type { Storage } from '../../storage/storage.js';
import type { AddFile } from '../../table/actions.js';
import type { Definition } from '../../table/definition.js';

export type Fault = 'deletion-vector' | 'partition-columns' | 'field-ids' | 'column-types';

/** Judges files against a definition that has Iceberg compatibility on. */
export class FileJudge {
  private readonly layout: Layout;
  private readonly ignored: string[];
  private readonly scratch = new ScanScratch();

  constructor(
    private readonly storage: Storage,
    definition: Definition,
  ) {
    this.layout = new Layout(definition);
    this.ignored = bystanders(definition).flatMap(({ names }) => names);
  }

  /** Null if the file can stay. Refuses one that a rewrite could not mend. */
  async faultOf(add: AddFile): Promise<Fault | null> {
    const scan = await FileScan.open(this.storage, this.layout, add);
    try {
      await this.assertConvertible(scan, add);
      if (add.deletionVector) return 'deletion-vector';
      const { sources } = scan.projection;
      if ([...this.layout.partitionLeaves.keys()].some(({ index }) => !sources[index].conversion))
        return 'partition-columns';
      const present = this.layout.schema.leaves.filter(({ index }) => sources[index].conversion);
      const pairs = present.map((leaf): [Leaf, Leaf] => [sources[leaf.index].leaf!, leaf]);
      if (pairs.some(([stored, leaf]) => !isReadableAs(stored.type, leaf.type))) return 'column-types';
      return this.isIdentified(scan.file.footer.schema.leaves, new Map(pairs)) ? null : 'field-ids';
    } finally {
      scan.close();
    }
  }

  /** Readers go by field ids, or by the name mapping in a file that has none. Lists and maps must have theirs. */
  private isIdentified(leaves: Leaf[], targets: Map<Leaf, Leaf>): boolean {
    const own = leaves.filter(({ lineage }) => !this.ignored.includes(lineage[0].name));
    const agrees = (stored: Leaf, test: (field: Field, target: Field) => boolean): boolean =>
      stored.lineage.every((field, depth) => test(field, targets.get(stored)!.lineage[depth]));
    const lacksId = ({ fieldId }: Field): boolean => fieldId === undefined;
    if (leaves.every(({ lineage }) => lineage.every(lacksId)))
      return own.every((leaf) => targets.has(leaf) && agrees(leaf, (a, b) => a.name === b.name && !isRepeated(a)));
    // A dropped column is harmless under its old id, unless some reader falls back on names for the whole file.
    const hasAllIds = !leaves.some(({ lineage }) => lineage.some(lacksId));
    const idsInUse = new Set(this.layout.schema.leaves.map(({ fieldId }) => fieldId));
    return own.every((leaf) =>
      targets.has(leaf) ? agrees(leaf, (a, b) => a.fieldId === b.fieldId) : hasAllIds && !idsInUse.has(leaf.fieldId),
    );
  }

  /** Decodes the columns whose values could stop a rewrite, or could mean something else to Iceberg readers. */
  private async assertConvertible(scan: FileScan, add: AddFile): Promise<void> {
    const { path, footer } = scan.file;
    const doubtful = this.layout.schema.leaves.filter(({ index, type }) => {
      const { leaf, conversion } = scan.projection.sources[index];
      const isTime = type.annotation.kind === 'date' || type.annotation.kind === 'timestamp';
      return (
        conversion && (conversion !== 'same' || (isTime && calendarOf(path, footer.metadata, leaf!.type).isLegacy))
      );
    });
    if (doubtful.length === 0) return;
    const { definition } = this.layout;
    const layout = new Layout(definition, scan.projection.optionalFields);
    const relaxed = await FileScan.open(this.storage, layout, add, { footer });
    try {
      for (const leaf of doubtful.map(({ index }) => layout.schema.leaves[index])) {
        for (const [group, { rowCount: to }] of footer.rowGroups.entries())
          for await (const batch of relaxed.batches({ group, from: 0, to }, leaf, this.scratch)) void batch;
        if (relaxed.calendars.some(({ isLegacy }) => isLegacy)) throw legacyCalendar(path, leaf, definition);
      }
    } finally {
      relaxed.close();
    }
  }
}

/** The same type, or one that Iceberg promotes to it. */
function isReadableAs(stored: LeafType, wanted: LeafType): boolean {
  const [from, to] = [stored.annotation, wanted.annotation];
  if (from.kind === 'decimal' && to.kind === 'decimal')
    return from.scale === to.scale && from.precision <= to.precision && stored.physical !== 'BYTE_ARRAY';
  if (from.kind === 'timestamp' && to.kind === 'timestamp') return from.unit === to.unit && from.utc === to.utc;
  const kindOf = ({ annotation: it }: LeafType): string => (it.kind === 'integer' && it.signed ? 'none' : it.kind);
  const isPromoted = ['INT32 INT64', 'FLOAT DOUBLE'].includes(`${stored.physical} ${wanted.physical}`);
  return kindOf(stored) === kindOf(wanted) && (stored.physical === wanted.physical || isPromoted);
}

function legacyCalendar(path: string, leaf: Leaf, { columns }: Definition): DeltactlError {
  const stored = dottedName(leaf);
  const name = columns.find(({ physicalPath }) => physicalPath.join('.') === stored)?.path.join('.') ?? stored;
  return new DeltactlError(
    'unsupported-feature',
    `Column ${name} holds dates or times from before 1900 in Spark's legacy calendar (in ${path}), which Iceberg readers would shift.`,
    'Write those rows again with Spark, with its rebase mode for writing set to CORRECTED.',
  );
}
