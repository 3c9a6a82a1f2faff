// Statistics are most of an add, and many commands want only the row count from them.
import { checkAction } from './action-checks.js';
import type { Actions, AddFile, StringMap } from './actions.js';
import { parseJson } from './json.js';
import { collect, type LineShortcut } from './log-file.js';
import { recordCount } from './statistics.js';

const TEXT = String.raw`[^"\\\0-\x1f]*(?:\\["\\/bfnrt][^"\\\0-\x1f]*)*`;
const COUNT = String.raw`(0|[1-9]\d{0,14})`;
const PAIR = `"${TEXT}":(?:"${TEXT}"|null)`;
const NULL_MEMBER = ',"(?:tags|deletionVector|baseRowId|defaultRowCommitVersion|clusteringProvider)":null';

/** A whole line as Spark and delta-rs write it. Whatever it matches is valid JSON. */
const USUAL_LINE = new RegExp(
  String.raw`\{"add":\{"path":("${TEXT}"),"partitionValues":(\{(?:${PAIR}(?:,${PAIR})*)?\}),"size":${COUNT},` +
    String.raw`"modificationTime":${COUNT},"dataChange":true,"stats":"\{\\"numRecords\\":${COUNT}[,}]${TEXT}"` +
    String.raw`(?:${NULL_MEMBER})*\}\}\n`,
  'y',
);
/** The pattern takes stack for each escape. */
const LONGEST_USUAL_LINE = 1 << 16;

/** Makes adds whose statistics hold only `numRecords`. They share their statistics and partition values where they can. */
export class LeanAdds {
  private readonly partitions = new Map<string, StringMap>();
  private readonly counts = new Map<number, string>();

  readonly shortcut: LineShortcut = (text, start, end, actions) => {
    if (!text.startsWith('{"add":', start)) return false;
    USUAL_LINE.lastIndex = start;
    const match = end - start <= LONGEST_USUAL_LINE && USUAL_LINE.exec(text);
    if (match) actions.add.push(this.usual(match));
    else this.parse(text.slice(start, end), actions);
    return true;
  };

  /** Undefined for NaN. */
  statisticsFor(numRecords: number): string | undefined {
    if (Number.isNaN(numRecords)) return undefined;
    let stats = this.counts.get(numRecords);
    if (stats === undefined) this.counts.set(numRecords, (stats = JSON.stringify({ numRecords })));
    return stats;
  }

  /** A part of the text would keep all of it in memory, so what stays is parsed or printed anew. */
  private usual(match: RegExpExecArray): AddFile {
    let partitionValues = this.partitions.get(match[2]);
    if (!partitionValues) {
      partitionValues = JSON.parse(match[2]) as StringMap;
      this.partitions.set(JSON.stringify(partitionValues), partitionValues);
    }
    const add = {
      path: JSON.parse(match[1]) as string,
      partitionValues,
      size: Number(match[3]),
      modificationTime: Number(match[4]),
      dataChange: true,
      stats: this.statisticsFor(Number(match[5])),
    };
    checkAction('add', add);
    return add;
  }

  private parse(line: string, actions: Actions): void {
    collect(parseJson(line.trim()), actions);
    const add = actions.add.at(-1);
    if (add?.stats) add.stats = this.statisticsFor(recordCount(add) ?? NaN);
  }
}
