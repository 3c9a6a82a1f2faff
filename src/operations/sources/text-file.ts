// What the readers of CSV and JSON share: text in, and a temporary file of normalized rows out.
import { DeltactlError } from '../../errors.js';
import { appendTemporary, readChunks } from '../../storage/input-files.js';
import type { SourceFile } from './find.js';
import type { Reading } from './parts.js';

/** In characters. Beyond it, a quote or bracket that is never closed would take all memory. */
export const MAX_RECORD_LENGTH = 16 << 20;
export const MAX_COLUMNS = 10_000;
const BUFFERED_LENGTH = 1 << 16;

export function badText(file: SourceFile, line: number, problem: string, hint: string): DeltactlError {
  return new DeltactlError('bad-row', `${file.name}, line ${line}${problem}.`, `${hint} Nothing was written.`);
}

/** The text of a file, piece by piece, without its byte-order mark. */
export async function* readText(file: SourceFile, { options, context, memoryGuard }: Reading): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let line = 1;
  const decode = (bytes?: Buffer): string => {
    decoder ??= new TextDecoder(options.encoding ?? markedEncoding(bytes), { fatal: true });
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // The first few characters can be the rest of one that began in the piece before.
      const readable = /^.{0,3}[^\ufffd]*/s.exec(new TextDecoder(decoder.encoding).decode(bytes))![0];
      throw wrongEncoding(file, line + countLineEnds(readable), decoder.encoding);
    }
    if (line === 1 && /^.?\0/s.test(text)) throw wrongEncoding(file, 1, decoder.encoding);
    line += countLineEnds(text);
    return text;
  };
  for await (const bytes of readChunks(file.path)) {
    context.signal.throwIfAborted();
    memoryGuard.check();
    yield decode(bytes);
  }
  yield decode();
}

function markedEncoding(start: Buffer | undefined): string {
  return { fffe: 'utf-16le', feff: 'utf-16be' }[start?.toString('hex', 0, 2) ?? ''] ?? 'utf-8';
}

function wrongEncoding(file: SourceFile, line: number, encoding: string): DeltactlError {
  const hint = 'Add --encoding with the one that the file has, such as windows-1252 or utf-16le.';
  return badText(file, line, `: the text is not valid ${encoding.toUpperCase()}`, hint);
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = -1; (at = text.indexOf('\n', at + 1)) >= 0;) count++;
  return count;
}

/** A temporary file with a row on each line. */
export class RowSpool {
  /** In bytes, at most. */
  longestRow = 0;
  private buffer = '';

  constructor(readonly path: string) {}

  add(row: string): void {
    this.longestRow = Math.max(this.longestRow, 3 * row.length + 2);
    this.buffer += `${row}\n`;
    if (this.buffer.length >= BUFFERED_LENGTH) this.flush();
  }

  flush(): void {
    appendTemporary(this.path, this.buffer);
    this.buffer = '';
  }
}
