// The members of actions that we rely on. One of the wrong type is damage: reading past it could lose or revive rows.
import { isObject } from './json.js';

/** Names the first member that is not valid. Each is written out, as a table of checks costs as much as the parsing. */
type FaultFinder = (body: Record<string, unknown>) => string | false;

const isText = (value: unknown): value is string => typeof value === 'string';
const isPath = (value: unknown): boolean =>
  isText(value) && value !== '' && !value.includes('\0') && !value.includes('%00');
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;
const isLong = (value: unknown): boolean => Number.isSafeInteger(value) || typeof value === 'bigint';
const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every(isText);

/** Some writers leave numbers and booleans unquoted. */
function isStringMap(value: unknown): boolean {
  if (!isObject(value)) return false;
  for (const key in value) if (typeof value[key] === 'object' && value[key] !== null) return false;
  return true;
}

const isVector = (value: unknown): boolean =>
  isObject(value) &&
  isText(value.storageType) &&
  isText(value.pathOrInlineDv) &&
  (value.offset == null || isCount(value.offset)) &&
  isCount(value.sizeInBytes) &&
  isCount(value.cardinality);

const pathFault: FaultFinder = ({ path }) => !isPath(path) && 'path';

const fileFault: FaultFinder = ({ path, partitionValues, deletionVector, baseRowId, defaultRowCommitVersion }) =>
  (!isPath(path) && 'path') ||
  (partitionValues != null && !isStringMap(partitionValues) && 'partitionValues') ||
  (deletionVector != null && !isVector(deletionVector) && 'deletionVector') ||
  (baseRowId != null && !isLong(baseRowId) && 'baseRowId') ||
  (defaultRowCommitVersion != null && !isLong(defaultRowCommitVersion) && 'defaultRowCommitVersion');

const FAULT_FINDERS = {
  add: (add) => fileFault(add) || (!isCount(add.size) && 'size'),
  remove: fileFault,
  cdc: pathFault,
  sidecar: pathFault,
  txn: ({ appId }) => !isText(appId) && 'appId',
  domainMetadata: ({ domain }) => !isText(domain) && 'domain',
  // The feature gate checks its members.
  protocol: () => false,
  metaData: ({ name, schemaString, partitionColumns, configuration }) =>
    (name != null && !isText(name) && 'name') ||
    (schemaString != null && !isText(schemaString) && 'schemaString') ||
    (partitionColumns != null && !isTextList(partitionColumns) && 'partitionColumns') ||
    (configuration != null && !isStringMap(configuration) && 'configuration'),
} satisfies Record<string, FaultFinder>;

export type CheckedKind = keyof typeof FAULT_FINDERS;

export function isCheckedKind(kind: string): kind is CheckedKind {
  return Object.hasOwn(FAULT_FINDERS, kind);
}

/** `wasRead` names the members that a partly read action can be expected to have. */
export function checkAction(kind: CheckedKind, body: unknown, wasRead?: (member: string) => boolean): void {
  if (!isObject(body)) throw new Error(`has a malformed ${kind} action`);
  const member = FAULT_FINDERS[kind](body);
  if (member && (wasRead?.(member) ?? true)) throw new Error(`has no valid ${kind}.${member}`);
}
