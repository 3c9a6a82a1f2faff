// DuckDB is loaded on demand through this module: imported directly, a bundled CommonJS package has no named exports.
export { DuckDBInstance } from '@duckdb/node-api';
