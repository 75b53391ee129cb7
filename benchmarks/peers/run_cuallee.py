"""jobs/common.yaml in cuallee, as one check."""

from cuallee import Check
from tuned_spark import report, start

check = Check().is_complete("email").is_complete("amount").is_unique("id")
check.has_pattern("zip", "^[0-9]{5}$").is_between("amount", (0, 900))
check.is_contained_in("status", ("new", "paid", "shipped"))
for column in ("customer_id", "amount", "quantity"):
    check.has_min(column, 0).has_max(column, 0).has_mean(column, 0).has_std(column, 0)
for row in check.validate(start().read.parquet("src")).collect():
    if row.rule == "is_unique":
        report("unique_id", {"duplicate": int(row.violations)})
    elif row.rule in ("is_complete", "has_pattern", "is_between", "is_contained_in"):
        report(
            "filled" if row.rule == "is_complete" else "valid", {row.column: int(row.violations)}
        )
