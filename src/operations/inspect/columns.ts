import { withParquetFile } from '../../parquet/file-reader.js';
import { chunkEncodings } from '../../parquet/footer-reader.js';
import type { Field, Leaf } from '../../parquet/schema.js';
import { overlapped } from '../../storage/bulk.js';
import type { Storage } from '../../storage/storage.js';
import { formatPath, formatType, isStruct } from '../../table/schema.js';
import type { Snapshot } from '../../table/snapshot.js';
import { storedField } from '../../table/stored-field.js';
import { FILES_PER_TURN, takeTurn } from '../../turns.js';
import type { Context } from '../context.js';

export interface ColumnSummary {
  name: string;
  type: string;
  sizeInBytes: number;
  uncompressedSizeInBytes: number;
  /** Null if no file stores the column. */
  compressionRatio: number | null;
  encodings: string[];
  codecs: string[];
}

/** What each column takes in the live files, from their footers. An array, map or variant counts as one column. */
export async function summarizeColumns(
  storage: Storage,
  snapshot: Snapshot,
  context: Context,
): Promise<ColumnSummary[]> {
  const { definition } = snapshot;
  const { progress } = context;
  const columns = definition.columns.filter(({ field }) => !isStruct(field.type));
  const tallies = columns.map(() => ({
    stored: 0,
    uncompressed: 0,
    encodings: new Set<string>(),
    codecs: new Set<string>(),
  }));
  const leavesBySchema = new WeakMap<Field, Leaf[][]>();
  const files = await (await snapshot.files()).actions(undefined, []);
  progress.start('Reading footers', files.length, 'files');
  const footers = overlapped(storage, files.entries(), async ([index, { path }]) => {
    if (index % FILES_PER_TURN === 0) await takeTurn(context);
    return withParquetFile(storage, storage.pathOf(path), (file) => file.footer);
  });
  for await (const footer of footers) {
    const { schema } = footer;
    if (!leavesBySchema.has(schema))
      leavesBySchema.set(
        schema,
        columns.map((column) => storedField(definition, schema, column)?.leaves ?? []),
      );
    leavesBySchema.get(schema)!.forEach((leaves, position) => {
      const tally = tallies[position];
      for (const chunk of leaves.flatMap((leaf) => footer.rowGroups.map(({ chunks }) => chunks[leaf.index]))) {
        tally.stored += chunk.length;
        tally.uncompressed += chunk.uncompressedLength;
        tally.codecs.add(chunk.codec);
        for (const encoding of chunkEncodings(footer, chunk)) tally.encodings.add(encoding);
      }
    });
    progress.advance(1);
  }
  return tallies.map(({ stored, uncompressed, encodings, codecs }, position) => ({
    name: formatPath(columns[position].path),
    type: formatType(columns[position].field.type),
    sizeInBytes: stored,
    uncompressedSizeInBytes: uncompressed,
    compressionRatio: stored > 0 ? uncompressed / stored : null,
    encodings: [...encodings].sort(),
    codecs: [...codecs].sort(),
  }));
}
