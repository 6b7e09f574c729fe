"""Time `fill --data` beside LibreOffice: `python -m tests.benchmarks.templates [FILES]`."""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import openpyxl

ROWS = 30
FILES_PER_START = 200  # LibreOffice stops without a word after about 250 files on its command line
RESULTS = ("SLOPE", "INTERCEPT", "RSQ", "STEYX")


def rows(rng):
    x = rng.uniform(1, 100, ROWS).round(2)
    return np.column_stack([x, (3 * x + rng.normal(0, 9, ROWS)).round(2)]).tolist()


def write_template(path, rng):
    book = openpyxl.Workbook()
    sheet, last = book.active, ROWS + 1
    sheet.append(["x", "y", "fitted", "residual"])
    for row, pair in enumerate(rows(rng), 2):
        sheet.append([*pair, f"=$G$2+$G$1*A{row}", f"=B{row}-C{row}"])
    for row, name in enumerate(RESULTS, 1):
        sheet[f"F{row}"], sheet[f"G{row}"] = name, f"={name}(B2:B{last},A2:A{last})"
    book.save(path)


def with_libreoffice(folder, files):
    for file in files:
        book = openpyxl.load_workbook(folder / "template.xlsx")
        for row, pair in enumerate(list(csv.reader(file.read_text().splitlines()))[1:], 2):
            book.active[f"A{row}"], book.active[f"B{row}"] = map(float, pair)
        book.save(file.with_suffix(".xlsx"))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "theirs"]
    for first in range(0, len(files), FILES_PER_START):
        names = [f"{file.stem}.xlsx" for file in files[first : first + FILES_PER_START]]
        subprocess.run([*convert, *names], cwd=folder, check=True, capture_output=True)


def with_sheetfit(folder, files):
    fill = [sys.executable, "-m", "sheetfit", "fill", "template.xlsx", "--data", *files]
    subprocess.run([*fill, "-o", "ours/"], cwd=folder, check=True, capture_output=True)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def results(path):
    sheet = openpyxl.load_workbook(path, data_only=True).active
    return [cell.value for [cell] in (*sheet["G1:G4"], *sheet[f"D2:D{ROWS + 1}"])]


def main(count=500):
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_template(folder / "template.xlsx", rng)
        files = [folder / f"{number}.csv" for number in range(count)]
        for file in files:
            file.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows(rng)))
        with_libreoffice(folder, files[:1])  # it makes its profile
        start = seconds(with_libreoffice, folder, files[:1])
        ours, theirs = (seconds(work, folder, files) for work in (with_sheetfit, with_libreoffice))
        theirs -= start * ((count - 1) // FILES_PER_START)  # it is charged for one start only
        for file in files[:: max(count // 20, 1)]:
            both = (results(folder / side / f"{file.stem}.xlsx") for side in ("ours", "theirs"))
            np.testing.assert_allclose(*both, rtol=1e-9, atol=1e-9)
    print(f"| {count} data files | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
