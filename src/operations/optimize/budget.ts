// How many files one plan may hold under the memory limit.
import { plural } from '../../figures.js';
import { LEAST_LIMIT, MAIN_THREAD_BYTES, memoryLimitOf, type ResourceOptions } from '../../rewrite/resources.js';
import { BYTES_PER_FILE } from '../../rewrite/survey.js';
import { storeMemory } from '../../storage/object/limits.js';
import type { Snapshot } from '../../table/snapshot.js';
import type { Candidates } from './candidates.js';

const MIB = 1 << 20;
/** The part of the least limit that is meant for the snapshot and the plan. */
const ALLOWANCE = 16 * MIB;
/** For a live file's place in the columns, and for an action from a commit, without and with its statistics. */
const BYTES_PER_LIVE_FILE = 64;
const BYTES_PER_LEAN_ACTION = 300;
const BYTES_PER_WHOLE_ADD = 1500;
/** The removes of earlier rounds stay in memory until a checkpoint takes them. */
const ROUNDS_PER_CHECKPOINT = 4;
const BYTES_PER_ROUND_FILE = BYTES_PER_FILE + ROUNDS_PER_CHECKPOINT * BYTES_PER_LEAN_ACTION;
/** Of the spare memory. The rest is for more threads, and for writing checkpoints. */
const SHARE_FOR_ROUNDS = 0.4;
/** Each commit passes over all live files, so more or smaller rounds would be mostly that. */
const MOST_ROUNDS = 90;
const LEAST_ROUND_FILES = 1000;
/** Writing a checkpoint beside a rewrite takes this much, however small the rounds are. */
const LEAST_LIMIT_FOR_ROUNDS = 180 * MIB;

export interface Budget {
  limit: number;
  /** The most files in one round; infinite if one is enough. */
  capacity: number;
  /** The most files that the commits since the last checkpoint may name. */
  mostRecentFiles: number;
  /** What the process holds beside its threads' work. */
  residentBytes: number;
}

/** Refuses a limit that is too low even for small rounds. */
export function budgetFor({ recent }: Snapshot, { files, count }: Candidates, options: ResourceOptions): Budget {
  const snapshotBytes = files.count * BYTES_PER_LIVE_FILE + recent.size * BYTES_PER_LEAN_ACTION;
  const onePlanBytes = count * BYTES_PER_FILE;
  // The first checkpoint between rounds reads the commits again, this time whole.
  const replayBytes = recent.add.size * BYTES_PER_WHOLE_ADD;
  const leastFiles = Math.max(LEAST_ROUND_FILES, count / MOST_ROUNDS);
  const leastRoundBytes = replayBytes + (leastFiles * BYTES_PER_ROUND_FILE) / SHARE_FOR_ROUNDS;
  const fixedBytes = LEAST_LIMIT - ALLOWANCE + snapshotBytes;
  const forRounds = Math.max(LEAST_LIMIT_FOR_ROUNDS, fixedBytes + leastRoundBytes);
  const needed = Math.max(LEAST_LIMIT, Math.min(fixedBytes + onePlanBytes, forRounds));
  const work = `optimizing a table of ${plural(files.count, 'file')}`;
  const limit = memoryLimitOf(options, Math.ceil(needed / MIB) * MIB, work);

  const spare = limit - storeMemory() - fixedBytes;
  const roundBytes = (spare - replayBytes) * SHARE_FOR_ROUNDS;
  const capacity = onePlanBytes <= spare ? Infinity : Math.floor(roundBytes / BYTES_PER_ROUND_FILE);
  return {
    limit,
    capacity,
    mostRecentFiles: (ROUNDS_PER_CHECKPOINT - 1) * capacity,
    residentBytes:
      MAIN_THREAD_BYTES - ALLOWANCE + storeMemory() + snapshotBytes + (capacity < Infinity ? roundBytes : onePlanBytes),
  };
}
