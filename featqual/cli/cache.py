"""`featqual cache`."""

import typer

from featqual.cache.entries import Cache, CacheFile

app = typer.Typer(help="Show or clear the cache of features and results.", rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _show_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        show()


@app.command()
def show() -> None:
    """Show where the cache is, and how full."""
    cache = Cache()
    print(f"Folder  {cache.root}  (FEATQUAL_CACHE)")
    print(f"Holds   {_count_and_size(cache.entries())}")
    print(f"Limit   {cache.limit / 1e9:g} GB  (FEATQUAL_CACHE_LIMIT)")


@app.command()
def clear() -> None:
    """Remove all cached features and results. Experiments and corpora stay."""
    print(f"Removed {_count_and_size(Cache().clear())}.")


def _count_and_size(entries: list[CacheFile]) -> str:
    return f"{len(entries):,} entries, {sum(entry.size for entry in entries) / 1e6:,.1f} MB"
