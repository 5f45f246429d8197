"""How the time and memory of reading a product list grow with its length.

python benchmarks/lists.py [--rows 1000000] [--kind plain --kind shopify]

Each kind is read at a tenth of the rows and at all of them, in a process of its own. Times are processor time. A growth
of 1 is linear. The floor is the bare parser's time on the same file.
"""

import csv
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

import openpyxl
import typer
from lxml import etree

from dresscut.products import read_products

SIZES = ("S", "M", "L")


def photo(number):
    return f"https://cdn.example/files/{number}.jpg"


def plain(count):
    yield "id", "title", "category", "price", "availability", "image_link"
    for n in range(count):
        yield f"D{n}", f"Dress {n}", "Women > Dresses", f"{n % 90 + 10}.00 EUR", "in stock", photo(n)


def shopify(count):
    yield "Handle", "Title", "Type", "Option1 Name", "Option1 Value", "Variant Price", "Image Src"
    for n in range(count):
        head = ("", "", "") if n % 3 else (f"Dress {n}", "Dresses", "Size")
        yield f"d{n // 3}", *head, SIZES[n % 3], "59.00", photo(n)


def woocommerce(count):
    yield "ID", "Type", "Name", "In stock?", "Regular price", "Categories", "Images", "Parent"
    for n in range(count):
        rest = ("59", "", "", f"id:{n - n % 4}") if n % 4 else ("", "Women > Dresses", photo(n), "")
        yield n, "variation" if n % 4 else "variable", f"Dress {n}", 1, *rest


def magento(count):
    yield "sku", "name", "price", "categories", "base_image", "configurable_variations"
    for n in range(count):
        children = "" if n % 4 else "|".join(f"sku=D{n + k},size={size}" for k, size in enumerate(SIZES, 1))
        yield f"D{n}", f"Dress {n}", "59.000000", "Default Category/Dresses", f"/d/r/dress{n // 4}.jpg", children


def write(kind, count, folder):
    if kind == "workbook":
        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        for row in plain(count):
            sheet.append(row)
        book.save(path := folder / "list.xlsx")
        return path
    with open(path := folder / ("list.xml" if kind == "feed" else "list.csv"), "w", newline="") as file:
        if kind == "feed":
            names = next(rows := plain(count))
            file.write('<rss xmlns:g="http://base.google.com/ns/1.0"><channel>')
            for row in rows:
                cells = (f"<g:{name}>{text}</g:{name}>" for name, text in zip(names, row, strict=True))
                file.write(f"<item>{''.join(cells)}</item>\n")
            file.write("</channel></rss>")
        else:
            csv.writer(file).writerows(TABLES[kind](count))
    return path


def parse(path):
    if path.suffix == ".xml":
        for _, item in etree.iterparse(path, tag="item"):
            item.clear()
    elif path.suffix == ".xlsx":
        sum(1 for _ in openpyxl.load_workbook(path, read_only=True).active.values)
    else:
        with open(path, newline="") as file:
            sum(1 for _ in csv.reader(file))


def measure(path, count):
    """Seconds for the reader and for the floor, and the peak memory in MiB."""
    start = time.process_time()
    parse(path)
    middle = time.process_time()
    found = read_products(path, by_colour=True)
    end = time.process_time()
    assert found.rows_read == count and not found.bad_rows
    return end - middle, middle - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


TABLES = {table.__name__: table for table in (plain, shopify, woocommerce, magento)}


def main(rows: int = 1_000_000, kind: Annotated[list[str], typer.Option()] = (*TABLES, "feed", "workbook")):
    for name in kind:
        results = []
        for count in (rows // 10, rows):
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as process:
                results.append(process.submit(measure, write(name, count, Path(folder)), count).result())
        (tenth, _, _), (whole, floor, memory) = results
        print(
            f"{name}: {rows} rows in {whole:.1f} s, {whole / floor:.1f} of the floor; "
            f"growth {whole / tenth / 10:.2f}; {memory:.0f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
