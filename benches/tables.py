"""Tab-separated tables with a "case" column and columns of numbers."""

import csv
from pathlib import Path

Table = dict[str, dict[str, float]]


def read(path: Path) -> Table:
    with path.open(newline="") as file:
        return {
            row["case"]: {column: float(text) for column, text in row.items() if column != "case"}
            for row in csv.DictReader(file, delimiter="\t")
        }


def write(path: Path, table: Table) -> None:
    columns = list(next(iter(table.values())))
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["case", *columns])
        writer.writerows(
            [case, *(round(row[column], 3) for column in columns)] for case, row in table.items()
        )
