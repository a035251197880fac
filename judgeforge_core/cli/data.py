"""Commands that move definitions and data in and out."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from judgeforge_core.cli.common import AsJson, DatasetName, show, table, working

commands = typer.Typer()
File = Annotated[Path, typer.Argument(metavar="FILE")]
Rows = Annotated[str | None, typer.Option(metavar="PATH", help="The list of a JSON file that holds the rows.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook that has several.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="Of a text file, such as cp1252 or utf-16.")]
AnyDataset = Annotated[str | None, typer.Option("--dataset", metavar="D", help="With --where, all by default.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2026.", show_default=False)
]


@commands.command()
def apply(
    file: File,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also undo what was changed elsewhere since the file was last applied.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Create or update metrics, rubrics, judges, juries, monitors and datasets from a lab.yaml; all or nothing."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.schemas.definitions import AppliedLab
        from judgeforge_core.services.setup import lab_file

        applied = lab_file.apply_file(file.read_bytes(), overwrite=overwrite)
        lines = []
        for each in applied:
            lines.append(f"{each.change:9}  {each.kind} {each.name}")
            if each.note:
                lines.append(f"{'':9}  {each.note}")
        joins = [wording.joined(e.name, e.joined.rubric, e.joined.monitors) for e in applied if e.joined]
        show(as_json, AppliedLab.from_entries(applied), *lines, *joins)


@commands.command()
def export_lab(as_json: AsJson = False) -> None:
    """Write the definitions, monitors and declared segments to stdout as a lab.yaml. It holds no keys."""
    with working(as_json):
        from judgeforge_core.services.setup import lab_file

        if as_json:
            show(as_json, lab_file.present())
        else:
            sys.stdout.write(lab_file.as_yaml())


@commands.command(name="import")
def import_items(
    file: File,
    dataset: DatasetName,
    mapped: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN", help="Which column is which. A dotted path leads into JSON."),
    ] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="COLUMN=METRIC", help="A column of human labels.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let the file replace answers that have labels.")] = False,
    rows: Rows = None,
    skip_empty: Annotated[bool, typer.Option("--skip-empty", help="Leave out rows without an input.")] = False,
    sheet: Sheet = None,
    encoding: Encoding = "utf-8-sig",
    day_first: DayFirst = None,
    as_json: AsJson = False,
) -> None:
    """Import items from CSV, TSV, xlsx, JSON or JSON Lines. Nothing is judged until you ask."""
    with working(as_json), file.open("rb") as opened:
        from judgeforge_core import wording
        from judgeforge_core.domain.text import assignments
        from judgeforge_core.files.tables import open_table
        from judgeforge_core.services.data import imports

        labels, mapping = imports.label_columns("--label", label), assignments("--map", mapped)
        source = open_table(opened, file.name, encoding=encoding, sheet=sheet, rows_at=rows)
        done = imports.import_items(
            source,
            dataset,
            mapping=mapping,
            labels=labels,
            day_first=day_first,
            replace_labelled=replace,
            skip_empty=skip_empty,
        )
        labelled = f"{wording.count(done.labels, 'label')}." if labels else ""
        accepted, duplicates = wording.count(done.accepted, "item"), wording.count(done.duplicates, "duplicate")
        counts = f"{accepted} into '{done.dataset}', {duplicates}."
        show(as_json, done, wording.sentences(counts, labelled, done.remarks))


@commands.command()
def import_ratings(
    file: File,
    dataset: DatasetName,
    renamed: Annotated[
        list[str] | None,
        typer.Option("--as", metavar="NAME=METRIC", help="The metric that a name in the file means."),
    ] = None,
    rows: Rows = None,
    sheet: Sheet = None,
    encoding: Encoding = "utf-8-sig",
    day_first: DayFirst = None,
    as_json: AsJson = False,
) -> None:
    """Import people's labels and recorded judges' verdicts, one to a row."""
    with working(as_json), file.open("rb") as opened:
        from judgeforge_core import wording
        from judgeforge_core.domain.text import assignments
        from judgeforge_core.files.tables import open_table
        from judgeforge_core.services.data import imports

        source = open_table(opened, file.name, encoding=encoding, sheet=sheet, rows_at=rows)
        done = imports.import_ratings(source, dataset, metrics=assignments("--as", renamed), day_first=day_first)
        accepted, duplicates = wording.count(done.accepted, "rating"), wording.count(done.duplicates, "duplicate")
        counts = f"{accepted} into '{done.dataset}', {duplicates}."
        show(as_json, done, wording.sentences(counts, done.remarks))


@commands.command()
def export(
    part: Annotated[Literal["items", "scores", "reviews", "feedback", "notes"], typer.Argument()],
    dataset: DatasetName,
    file_format: Annotated[Literal["jsonl", "csv"], typer.Option("--format")] = "jsonl",
    bom: Annotated[bool, typer.Option("--bom", help="Start a CSV with the byte-order mark that Excel needs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a dataset's items, scores (oldest first, with history), reviews, end users' feedback or notes to stdout."""
    with working(as_json):
        from judgeforge_core.schemas.base import jsonable
        from judgeforge_core.schemas.data import export_records
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.data import exports

        if not as_json:
            sys.stdout.writelines(exports.lines(datasets.get(dataset), part, file_format, bom=bom))
            return
        records = export_records(datasets.get(dataset), part)
        print("[", end="")
        for place, record in enumerate(records):
            print("," if place else "", json.dumps(jsonable(record), ensure_ascii=False), end="")
        print("]")


@commands.command(name="list")
def list_things(
    what: Annotated[Literal["datasets", "metrics", "rubrics", "judges", "juries", "monitors"], typer.Argument()],
    as_json: AsJson = False,
) -> None:
    """List what there is, by name."""
    with working(as_json):
        from judgeforge_core.schemas import listings

        found = listings.list_all(what)
        columns = listings.COLUMNS[what]
        show(
            as_json,
            {what: found},
            table(columns, [[listings.format_cell(getattr(each, c)) for c in columns] for each in found]),
        )


@commands.command()
def delete(
    dataset: AnyDataset = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Everything with this metadata, such as user_id=ann."),
    ] = None,
    item: Annotated[str | None, typer.Option(metavar="ID", help="Only this item.")] = None,
    with_copies: Annotated[
        bool, typer.Option("--with-copies", help="Also a dataset's copies in golden sets. One item's always go.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm: it cannot be undone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete a dataset, one item, or everything of one user for good, with scores, reviews and raw calls."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.domain.errors import InputError
        from judgeforge_core.schemas.data import Deleted, DeletedItems
        from judgeforge_core.services.catalog import datasets, explorer
        from judgeforge_core.services.data import erasing, user_data

        if where:
            if item is not None:
                raise InputError("Give --where or --item, not both.")
            scope = None if dataset is None else datasets.get(dataset)
            if not yes:
                matching = user_data.find(where, scope)
                if matching.is_empty:
                    raise InputError("Nothing has that metadata, so there is nothing to delete.")
                raise InputError(f"This deletes {matching.extent} for good. Add --yes to do it.")
            erased = user_data.erase(where, scope)
            show(as_json, DeletedItems.from_found(erased), f"Deleted {erased.extent}.")
            return
        if dataset is None:
            raise InputError("Say what to delete: --dataset D, or --where user_id=X.")
        found = datasets.get(dataset)
        stored = None if item is None else explorer.item(found, item)
        what = erasing.extent(found, stored, with_copies=with_copies)
        if not yes:
            lost = "" if stored else erasing.consequences(found)
            raise InputError(wording.sentences(f"This deletes {what} for good.", lost, "Add --yes to do it."))
        if stored:
            erasing.erase_item(stored)
        else:
            erasing.erase_dataset(found, with_copies=with_copies)
        show(as_json, Deleted(deleted=item or found.name), f"Deleted {what}.")


@commands.command()
def export_user(
    where: Annotated[list[str], typer.Option(metavar="KEY=VALUE", help="Whose data, such as user_id=ann.")],
    dataset: AnyDataset = None,
    as_json: AsJson = False,
) -> None:
    """Write everything of one user to stdout, as one JSON document."""
    with working(as_json):
        from judgeforge_core.services.catalog import datasets
        from judgeforge_core.services.data import user_export

        print(user_export.document(where, None if dataset is None else datasets.get(dataset)).decode())


@commands.command()
def backup(file: File, as_json: AsJson = False) -> None:
    """Write everything in the database to one file, while JudgeForge keeps running."""
    with working(as_json):
        from judgeforge_core.schemas.data import BackupFile
        from judgeforge_core.services.data import backups

        rows = backups.backup(file)
        show(as_json, BackupFile(file=file, rows=rows), f"Wrote {sum(rows.values()):,} rows to {file}.")


@commands.command()
def restore(
    context: typer.Context,
    file: File,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the data that is there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Load a backup into a JudgeForge without data of its own; all or nothing."""
    with working(as_json, database=False):
        from judgeforge_core.schemas.data import BackupFile
        from judgeforge_core.services.data import backups

        rows = backups.restore(file, overwrite=overwrite, began=context.obj)
        show(as_json, BackupFile(file=file, rows=rows), f"Restored {sum(rows.values()):,} rows from {file}.")
