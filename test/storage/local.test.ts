import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStorage } from '../../src/storage/open.js';
import { scratchFolder } from '../support/folders.js';

test('a file in the place of a folder is an I/O error, and not a name that is taken', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, '_delta_log'), '');
  const attempt = openStorage(folder).createIfAbsent('_delta_log/0.json', Buffer.of(1));
  await expect(attempt).rejects.toMatchObject({ code: 'io-error' });
});
