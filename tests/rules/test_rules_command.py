"""`fuzzyrough rules`."""

import json

import pytest

import fuzzyrough as fr
from fuzzyrough._cli import main
from places import WINE


def test_it_selects_then_lists_short_rules(capsys, wine):
    X, y = wine
    model = fr.RuleClassifier(max_rules=3).fit(X.iloc[:, sorted(fr.select(X, y).indices)], y)
    assert main(["rules", str(WINE), "--max-rules", "3"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[2:5] == list(map(str, model.rules_))
    accuracy = model.score(X[model.feature_names_in_], y)
    assert lines[-1].startswith(f"Found 3 rules, {accuracy:.0%} right on these rows")
    assert main(["rules", str(WINE), "--max-rules", "3", "--top", "1", "--json"]) == 0
    result, first = json.loads(capsys.readouterr().out), model.rules_[0]
    (rule,) = result["rules"]
    assert (result["kind"], result["n_rules"], result["n_covered"]) == ("short", 3, 178)
    assert (rule["text"], rule["accuracy"]) == (str(first), first.accuracy)
    assert rule["support"] == result["n_covered_by_listed"] == first.support


def test_short_rules_take_weights_and_name_a_class_that_they_never_predict(capsys, tmp_path):
    file = tmp_path / "days.csv"
    rows = "2024-02-20,1,a\n2024-03-09,1,b\n2024-03-09,1,b\n2024-03-09,3,c\n"
    file.write_text("day,w,y\n" + rows * 20)
    assert main(["rules", str(file), "-m", "quickreduct", "--sample-weight", "w"]) == 0
    out = capsys.readouterr().out
    assert "if day < 2024-03-01 then 'a' (20 rows, 100% right)\n" in out
    assert "else 'c' (60 rows, 60% right)\n" in out
    assert out.endswith("No rule predicts 'b'.\n")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--rules tree", "--rules must be one of 'short', 'lem2'"),
        ("--rules lem2 --max-rules 3", "--max-rules does not apply to --rules lem2"),
        ("--rules short --max-cuts 3", "--max-cuts does not apply to --rules short"),
        ("--max-rules 3 --max-cuts 3", "give --max-rules for short rules or --max-cuts"),
    ],
)
def test_flags_of_the_other_kind_are_refused_as_flags(capsys, flags, message):
    assert main(["rules", str(WINE), *flags.split()]) == 1
    assert message in capsys.readouterr().err


def test_lem2_lists_the_strongest_rules(capsys, wine):
    X, y = wine
    model = fr.RuleClassifier(method="lem2").fit(X.iloc[:, sorted(fr.select(X, y).indices)], y)
    strongest = sorted(model.rules_, key=lambda rule: -rule.support)
    assert main(["rules", str(WINE), "--rules", "lem2", "--top", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if line.startswith("if ")] == [str(strongest[0])]
    assert f"{len(strongest)} rules, covering 178 of 178 rows (100%)" in lines[-2]
    assert f"1 rule, covering {strongest[0].support} of 178 rows" in lines[-1]
    assert main(["rules", str(WINE), "--rules", "lem2", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [rule["text"] for rule in result["rules"]] == list(map(str, strongest))


def test_dates_and_conflicting_rows(capsys, tmp_path):
    file = tmp_path / "days.csv"
    file.write_text("day,y\n2024-03-01,a\n2024-03-03,b\n2024-03-03,a\n2024-03-05,\n")
    assert main(["rules", str(file), "-m", "quickreduct", "--max-cuts", "1", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["n_rows"], result["n_covered"]) == (3, 1)
    condition = {"column": "day", "value": None, "low": None, "high": "2024-03-02"}
    assert [rule["conditions"] for rule in result["rules"]] == [[condition]]


def test_a_continuous_target_is_refused_by_name(capsys):
    assert main(["rules", str(WINE), "--target", "alcohol"]) == 1
    assert "the target 'alcohol' is continuous" in capsys.readouterr().err
