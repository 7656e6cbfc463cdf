"""`fuzzyrough rules`."""

import json

import fuzzyrough as fr
from fuzzyrough._cli import main
from places import WINE


def test_it_selects_then_lists_the_strongest_rules(capsys, wine):
    X, y = wine
    model = fr.RuleClassifier().fit(X.iloc[:, sorted(fr.select(X, y).indices)], y)
    strongest = sorted(model.rules_, key=lambda rule: -rule.support)
    assert main(["rules", str(WINE), "--top", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if line.startswith("if ")] == [str(strongest[0])]
    assert f"{len(strongest)} rules, covering 178 of 178 rows (100%)" in lines[-2]
    assert f"1 rule, covering {strongest[0].support} of 178 rows" in lines[-1]
    assert main(["rules", str(WINE), "--json"]) == 0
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
