// A command loads only the chunks that it needs, each with V8's bytecode for it. As separate ES modules, or as one file,
// the code took longer to load than a small table takes to inspect.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, transform } from 'esbuild';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');
const read = (path) => readFileSync(join(root, path), 'utf8');

const ENTRY_POINTS = {
  main: 'src/cli/main.ts',
  worker: 'src/rewrite/worker.ts',
  'file-worker': 'src/storage/file-worker.ts',
};
/** These are slow to load or cannot be required, so they are bundled. Each maps to its licence file. */
const BUNDLED = {
  '@duckdb/node-api': 'LICENSE',
  chalk: 'license',
  commander: 'LICENSE',
  'fastest-levenshtein': 'LICENSE.md',
  hyparquet: 'LICENSE',
};
const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20' };

/** The text of a function for `src/launcher.ts` to call. */
async function asFunction(chunk) {
  const { code } = await transform(chunk, { format: 'cjs', minifyWhitespace: true, lineLimit: 120 });
  // A `vm.Script` has no `import()` of its own.
  const body = code.replace(/\bimport\((?=\s*")/g, 'importLater(');
  return `(function (module, require, importLater, bundleUrl) {\n'use strict';\n${body}})`;
}

/** For every function, not only those that loading runs. */
function bytecodeOf(source) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const { outputFiles } = await build({
  ...common,
  entryPoints: ENTRY_POINTS,
  outdir: dist,
  format: 'esm',
  splitting: true,
  write: false,
  external: Object.keys(JSON.parse(read('package.json')).dependencies).filter((name) => !(name in BUNDLED)),
  define: { 'import.meta.url': 'bundleUrl' },
});
for (const { path, text } of outputFiles) {
  const source = await asFunction(text);
  writeFileSync(path, source);
  writeFileSync(`${path}.bytecode`, bytecodeOf(source));
}
for (const name of Object.keys(ENTRY_POINTS))
  await build({ ...common, format: 'cjs', entryPoints: ['src/launcher.ts'], outfile: join(dist, `${name}.cjs`) });
const licences = Object.entries(BUNDLED).map(([name, file]) => `${name}\n\n${read(`node_modules/${name}/${file}`)}`);
writeFileSync(join(dist, 'LICENSES.txt'), licences.join('\n\n'));
