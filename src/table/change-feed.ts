import type { Definition } from './definition.js';

/** What the feed adds to each row. */
export const CHANGE_COLUMNS = ['_change_type', '_commit_version', '_commit_timestamp'];

/** The second name is an old alias. */
const PROPERTIES = ['delta.enableChangeDataFeed', 'delta.enableChangeDataCapture'];

/** Whether a commit that rewrites rows must say in change files which of them changed. */
export function hasChangeFeed(definition: Definition): boolean {
  return PROPERTIES.some((property) => definition.isActive('changeDataFeed', property));
}
