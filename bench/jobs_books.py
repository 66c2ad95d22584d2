"""The bookkeeper's job: totals by month and category, and a bank export against a ledger."""

import csv
import datetime
import random
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from jobs_client import Client

ROWS = 50_000
CATEGORIES = ["Rent", "Travel", "Food", "Fees", "Sales"]
TOTALS = "SELECT substr(Date, 1, 7), Category, round(sum(Amount), 2) FROM t GROUP BY 1, 2"
DIFFERENCES = (
    "SELECT Ref FROM bank FULL JOIN ledger USING (Ref) WHERE bank.Amount IS NOT ledger.Amount"
)

Books = tuple[dict[tuple[str, str], Decimal], set[str]]


def make(top: Path, rows: int = ROWS) -> None:
    """A German bank's export, with a title and a total, and a ledger that differs in 20 rows."""
    dice, total = random.Random(7), 0
    bank, ledger = (
        ["Account:;12345", "", "Date;Ref;Payee;Category;Amount"],
        ["Ref,Booked,Amount"],
    )
    wrong = set(dice.sample(range(rows), 20))
    for number in range(rows):
        day = datetime.date(2025, 1, 1) + datetime.timedelta(days=number * 365 // rows)
        cents = dice.randrange(-300_000, 300_000)
        total += cents
        payee, category = f"Shop {dice.randrange(500)}", dice.choice(CATEGORIES)
        bank.append(f"{day:%d.%m.%Y};R{number};{payee};{category};{german(cents)}")
        if number not in wrong or number % 2:
            ledger.append(f"R{number},{day},{(cents + 90 * (number in wrong)) / 100:.2f}")
    bank.append(f"Total;;;;{german(total)}")
    (top / "bank.csv").write_text("\r\n".join(bank) + "\r\n")
    (top / "ledger.csv").write_text("\n".join(ledger) + "\n")


def german(cents: int) -> str:
    return f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,"))


def worked_out(bank: str, ledger: str) -> Books:
    totals: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    booked = {row[0]: Decimal(row[2]) for row in csv.reader(ledger.strip().splitlines()[1:])}
    differing = set()
    for day, ref, _, category, text in csv.reader(bank.strip().splitlines()[3:-1], delimiter=";"):
        amount = Decimal(text.replace(".", "").replace(",", "."))
        totals[f"{day[6:]}-{day[3:5]}", category] += amount
        if booked.get(ref) != amount:
            differing.add(ref)
    return dict(totals), differing


def truth(top: Path) -> Books:
    return worked_out((top / "bank.csv").read_text(), (top / "ledger.csv").read_text())


def solve(server: Client) -> Books:
    names = ["bank", "ledger"]
    if server.name != "batas":
        texts = [server.call("read_text_file", path=server.path(f"{name}.csv")) for name in names]
        return worked_out(*texts)
    tables = [{"name": name, "path": f"{name}.csv"} for name in names]
    server.call("query_table", tables=tables)
    totals = server.call("query_table", path="bank.csv", sql=TOTALS).splitlines()[1:]
    differing = server.call("query_table", tables=tables, sql=DIFFERENCES).splitlines()[1:]
    by_month = {(month, category): Decimal(sum_) for month, category, sum_ in csv.reader(totals)}
    return by_month, set(differing)
