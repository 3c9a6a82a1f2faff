// The JSON files of the log: an action on each line.
import { DeltactlError, hasCode, messageOf } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import { checkAction, isCheckedKind } from './action-checks.js';
import { type Actions, type AddFile, noActions } from './actions.js';
import { isObject, NestingError, parseJson, stringifyJson } from './json.js';

/** A whole commit can exceed the longest string. */
const PART_LENGTH = 64 << 10;

/**
 * True if it has taken all that the caller needs from a raw line, which is then not parsed. One that does not check the
 * whole line must leave the last of `text`, because that is where a file is torn.
 */
export type LineShortcut = (text: string, start: number, end: number, actions: Actions) => boolean;

export interface LogFile {
  actions: Actions;
  /** Null where the storage would have to be asked. */
  modifiedAt: number | null;
}

export async function readActions(storage: Storage, path: string, shortcut?: LineShortcut): Promise<Actions> {
  return (await readLogFile(storage, path, shortcut)).actions;
}

export async function readLogFile(storage: Storage, path: string, shortcut?: LineShortcut): Promise<LogFile> {
  const actions = noActions();
  let lineNumber = 0;
  let isEmpty = true;
  const modifiedAt = await storage.readLines(path, (text) => {
    try {
      for (let start = 0, end = 0; start < text.length; start = end) {
        end = text.indexOf('\n', start) + 1 || text.length;
        lineNumber++;
        const line = shortcut?.(text, start, end, actions) ? '{}' : text.slice(start, end).trim();
        if (line === '') continue;
        isEmpty = false;
        if (line !== '{}') collect(parseJson(line), actions);
      }
    } catch (error) {
      const reason =
        error instanceof SyntaxError && !(error instanceof NestingError) ? 'is not complete JSON' : messageOf(error);
      throw corruptLogFile(`${path} is damaged: line ${lineNumber} ${reason}.`);
    }
  });
  if (isEmpty) throw corruptLogFile(`${path} is empty.`);
  return { actions, modifiedAt };
}

/** A checksum file or `_last_checkpoint`. Readers can do without them, so one that cannot be parsed counts as absent. */
export async function readOptionalObject(storage: Storage, path: string): Promise<Record<string, unknown> | null> {
  try {
    const parsed = (await storage.stat(path)) && parseJson((await storage.read(path)).toString());
    return isObject(parsed) ? parsed : null;
  } catch (error) {
    if (error instanceof SyntaxError || hasCode(error, 'missing-file')) return null;
    throw error;
  }
}

export function corruptLogFile(message: string): DeltactlError {
  return new DeltactlError(
    'corrupt-log',
    message,
    'Put the log file back from a backup. If a writer died in its last commit, "deltactl verify" says how to repair it.',
  );
}

/** Unknown actions are ignored, as the protocol asks. */
export function collect(line: unknown, actions: Actions): void {
  if (!isObject(line)) throw new Error('is not an action');
  for (const kind in line) {
    const body = line[kind];
    if (kind === 'commitInfo' && isObject(body)) actions.commitInfo = body;
    if (body === null || !isCheckedKind(kind)) continue;
    checkAction(kind, body);
    if (kind === 'add') {
      const add = body as AddFile;
      add.partitionValues ??= {};
      // Statistics are optional, so those that are not even text count as absent.
      if (add.stats != null && typeof add.stats !== 'string') add.stats = null;
    }
    if (kind === 'protocol' || kind === 'metaData') actions[kind] = body as never;
    else actions[kind].push(body as never);
  }
}

/** `commitInfo` comes first, which in-commit timestamps require. */
export function encodeActions(actions: Partial<Actions>): Buffer {
  const kinds = [
    'commitInfo',
    'protocol',
    'metaData',
    'txn',
    'domainMetadata',
    'sidecar',
    'add',
    'remove',
    'cdc',
  ] as const;
  const parts: Buffer[] = [];
  let text = '';
  for (const kind of kinds) {
    for (const body of [actions[kind] ?? []].flat()) {
      text += `${stringifyJson({ [kind]: body })}\n`;
      if (text.length < PART_LENGTH) continue;
      parts.push(Buffer.from(text));
      text = '';
    }
  }
  return Buffer.concat([...parts, Buffer.from(text)]);
}
