// On S3, Spark checks that a commit's name is free and then writes without a condition, or lets a DynamoDB table decide.
// Our conditional write keeps neither from taking the same version, and then one of the two commits is lost.
import { DeltactlError, hasCode } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import type { CommitInfo } from './actions.js';
import { readCommitOutline } from './commit-outline.js';
import { LOG_FOLDER, logPath } from './log-listing.js';
import type { Snapshot } from './snapshot.js';
import { DAY } from './units.js';

/** The engines that commit through Delta's Java log stores, or through a lock of their own. */
const UNCONDITIONAL_ENGINE = /Apache-Spark|Databricks|Delta-Standalone|Kernel-\d|Flink|Trino/i;
/** The DynamoDB log store drafts each commit here, and never tidies up. */
const DYNAMODB_DRAFTS = `${LOG_FOLDER}/.tmp`;
const COMMITS_SEARCHED = 20;
/** A writer that has been silent for this long is taken to have left. */
const LONGEST_SILENCE = 30 * DAY;

const verdicts = new WeakMap<Snapshot, string | null>();

/** The evidence that such a writer uses the table, if there is any. */
export async function findRivalWriter(snapshot: Snapshot): Promise<string | null> {
  if (snapshot.storage.remote?.provider !== 's3' || snapshot.version < 0) return null;
  if (!verdicts.has(snapshot)) {
    const [hasDrafts, recent] = await Promise.all([
      snapshot.storage.hasFolder(DYNAMODB_DRAFTS),
      searchCommits(snapshot),
    ]);
    verdicts.set(snapshot, hasDrafts ? `${DYNAMODB_DRAFTS} shows that a DynamoDB log store is in use` : recent);
  }
  return verdicts.get(snapshot)!;
}

export function rivalIn(storage: Storage, version: number, info: CommitInfo | undefined): string | null {
  if (storage.remote?.provider !== 's3') return null;
  const engine = UNCONDITIONAL_ENGINE.exec([info?.engineInfo, info?.clusterId].map(String).join(' '))?.[0];
  return engine ? `version ${version} was written by ${engine.replace(/-\d$/, '')}` : null;
}

export function rivalRefusal(evidence: string): DeltactlError {
  return new DeltactlError(
    'unsafe',
    `This table's writers may not use S3's conditional writes (${evidence}), so a commit of theirs or of ours could be lost.`,
    'Stop them while this runs, or make sure that they all write conditionally, then add --unsafe-assume-safe-writers.',
  );
}

async function searchCommits(snapshot: Snapshot): Promise<string | null> {
  const { storage, version: latest, commits } = snapshot;
  const first = Math.max(0, latest + 1 - Math.max(COMMITS_SEARCHED, commits.length));
  try {
    for (let version = latest; version >= first; version--) {
      const commit = snapshot.commitAt(version) ?? (await readCommitOutline(storage, version));
      const evidence = rivalIn(storage, version, commit.commitInfo);
      if (!evidence) continue;
      const writtenAt = (await storage.stat(logPath(version)))?.modifiedAt ?? 0;
      return writtenAt > Date.now() - LONGEST_SILENCE ? evidence : null;
    }
  } catch (error) {
    // The log has been cleaned up, or is damaged, before its checkpoint.
    if (!hasCode(error, 'missing-file', 'corrupt-log')) throw error;
  }
  return null;
}
