import { tmpdir } from 'node:os';
import type { ResourceOptions } from '../../rewrite/resources.js';
import { copyStream, STANDARD_INPUT } from '../../storage/input-files.js';
import { ScratchFolder } from '../../storage/scratch-folder.js';
import type { StructType } from '../../table/schema.js';
import type { Context } from '../context.js';
import { findSources, type Sources } from './find.js';
import type { SourceOptions } from './options.js';
import { Source } from './source.js';

/** The SOURCE arguments of one command. They are found once, and opened again for each attempt at a commit. */
export class SourceOpener {
  private readonly scratch: ScratchFolder;
  private found: Sources | undefined;

  constructor(
    private readonly options: SourceOptions & ResourceOptions & { sources: string[] },
    private readonly context: Context,
    private readonly warnings: Set<string>,
  ) {
    this.scratch = new ScratchFolder(options.tempDir ?? tmpdir());
  }

  /** `tableSchema` is null where the source decides the types. */
  async open(tableSchema: StructType | null): Promise<Source> {
    const { options, scratch, context, warnings } = this;
    this.found ??= await findSources(options.sources, options, scratch, context.signal, warnings);
    return Source.open(this.found, tableSchema, options, { scratch, context, warnings });
  }

  /** In place of `open`. It reads standard input to its end, since the command that feeds it would fail on a closed pipe. */
  async skip(): Promise<void> {
    if (!this.found && this.options.sources.includes(STANDARD_INPUT))
      await copyStream(STANDARD_INPUT, this.scratch.newPath(), this.context.signal);
  }

  close(): void {
    this.scratch.remove();
  }
}
