"""What compare.py times. In a command, {table} is a fresh copy of the table and {out} is a scratch folder."""

from dataclasses import dataclass

KEYS = "customer_id,ship_date"
OPTIMIZE = "optimize {table} --target-size 128MiB"
VECTORS = "alter {table} --set delta.enableDeletionVectors=true --upgrade-protocol"
GROUP = "SELECT country, status, sum(amount), avg(discount) FROM t GROUP BY ALL"
SHAPES = "small stream batch partitioned scattered tiny wide nested deep text sparse zstd gzip spark duckdb polars".split()


@dataclass(frozen=True)
class Case:
    table: str
    ours: str
    delta_rs: str | None = None  # a job of delta_rs.py, and its arguments
    polars: str | None = None  # the sort columns; empty for a plain rewrite
    duckdb: str | None = None  # a query over the table's files, as t
    prepare: tuple[str, ...] = ()  # untimed, on deltactl's copy only: delta-rs 0.18.2 cannot write such tables
    history: tuple[str, ...] = ()  # untimed, by deltactl on every tool's copy
    without_log: bool = False


def row_changes(scale: float) -> dict[str, Case]:
    """One row in a hundred: some in every file, or all side by side."""
    shares = {"spread": "order_id % 100 = 0", "close": f"order_id >= {int(9_850_000 * scale)} AND order_id < {int(9_950_000 * scale)}"}
    cases = {}
    for share, where in shares.items():
        source = f"query {{table}} 'SELECT * REPLACE (quantity + 1 AS quantity) FROM t WHERE {where}' --output {{out}}/source.parquet"
        for suffix, prepare in [("", ()), ("-vectors", (VECTORS,))]:
            cases |= {
                f"delete-{share}{suffix}": Case("batch", f"delete {{table}} --where '{where}'", f"delete '{where}'", prepare=prepare),
                f"update-{share}{suffix}": Case("batch", f"update {{table}} --where '{where}' --set 'quantity = 0'", f"update '{where}'", prepare=prepare),
                f"merge-{share}{suffix}": Case("batch", "merge {table} {out}/source.parquet --on order_id", "merge {out}/source.parquet", prepare=(source, *prepare)),
            }
    return cases


def cases_at(scale: float) -> dict[str, Case]:
    features = {
        "vectors": (VECTORS, "delete {table} --where 'order_id % 100 = 0'"),
        "mapped": ("alter {table} --set delta.columnMapping.mode=name --upgrade-protocol", "alter {table} --rename-column status=state"),
        "tracked": ("alter {table} --set delta.enableRowTracking=true --upgrade-protocol",),
    }
    return {
        **{f"optimize-{t}": Case(t, OPTIMIZE, "optimize", "") for t in SHAPES},
        **{f"optimize-{name}": Case("stream", OPTIMIZE, "optimize", prepare=prepare) for name, prepare in features.items()},
        **{f"zorder-{t}": Case(t, f"zorder {{table}} --by {KEYS} --target-size 128MiB", f"zorder {KEYS}", KEYS) for t in ["small", "stream", "batch", "wide"]},
        **{f"inspect-{t}": Case(t, "inspect {table}", "inspect") for t in ["small", "biglog", "longlog"]},
        **{f"history-{t}": Case(t, "history {table}", "history") for t in ["small", "biglog", "longlog"]},
        "skip-stats-small": Case("small", "skip-stats {table} --where store_id=7", "inspect"),
        "skip-stats-biglog": Case("biglog", "skip-stats {table} --where day=7", "skip-stats 7"),
        "restore-small": Case("small", "restore {table} --to 0", "restore 0", history=(OPTIMIZE,)),
        "restore-biglog": Case("biglog", "restore {table} --to 505 --unsafe-ignore-missing-files", "restore 505"),
        "checkpoint-biglog": Case("biglog", "checkpoint {table}", "checkpoint"),
        "vacuum-small": Case("small", "vacuum {table}", "vacuum"),
        "vacuum-garbage": Case("garbage", "vacuum {table} --lite", "vacuum"),
        "vacuum-full-garbage": Case("garbage", "vacuum {table}"),
        "revert-batch": Case("batch", "revert {table} 1", prepare=("delete {table} --where 'order_id < 1000'",)),
        "verify-stream": Case("stream", "verify {table} --deep"),
        "repair-stream": Case("stream", "repair {table} --stats"),
        "doctor-stream": Case("stream", "doctor {table}"),
        "maintain-partitioned": Case("partitioned", "maintain {table}", "optimize"),
        "convert-stream": Case("stream", "convert {table}", "convert", without_log=True),
        "write-batch": Case("batch", "write {table}/out '{table}/*.parquet'", "write"),
        "write-partitioned": Case("batch", "write {table}/out '{table}/*.parquet' --partition-by country", "write country"),
        **{f"query-{t}": Case(t, f"query {{table}} '{GROUP}'", duckdb=GROUP) for t in ["stream", "batch"]},
        **row_changes(scale),
        "changes-batch": Case("batch", "changes {table} --from 1 --output {out}/changes.parquet", prepare=("delete {table} --where 'order_id < 1000'",)),
        "alter-stream": Case("stream", "alter {table} --add-constraint 'positive=quantity > 0' --upgrade-protocol", "constrain 'quantity > 0'"),
        "clone-stream": Case("stream", "clone {table} {table}-clone"),
        "uniform-stream": Case("stream", "uniform {table} --enable --upgrade-protocol"),
    }
