import io
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import cases
import fuzzyrough as fr
from fuzzyrough._base.checks import spelt_as_flags
from fuzzyrough._base.control import Control
from fuzzyrough._cli.app import app
from places import WINE

COMMANDS = typer.main.get_command(app).commands


def test_select_prints_the_result_and_says_what_it_assumed(run, wine):
    result = run("select wine.csv")
    assert result.status == 0
    assert result.out == f"{fr.select(*wine)!r}\n"
    for fact in ("178 rows", "0 missing", "'cultivar'", "3 classes", "Nominal columns: none"):
        assert fact in result.err


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--target CULTIVAR -m vqrs -k 3", {"method": "vqrs", "n_features_to_select": 3}),
        (
            "--keep ash --exclude Hue,proline --exclude alcohol --max-features 4",
            {"keep": ["ash"], "exclude": ["hue", "proline", "alcohol"], "max_features": 4},
        ),
        (
            "--group pair=ash,hue --nominal magnesium",
            {"groups": {"pair": ["ash", "hue"]}, "nominal": ["magnesium"]},
        ),
        (
            "-m vqrs --quantifier 0.3,0.9 --own-class",
            {"method": "vqrs", "measure": fr.VQRS(fr.Quantifier(0.3, 0.9), own_class=True)},
        ),
        (
            "--measure owa --width 0.5range --tnorm minimum",
            {"measure": fr.OWA(), "relation": fr.Relation(width=fr.Range(0.5), tnorm="minimum")},
        ),
        (
            "--max-rows 100 --seed 3 --max-pairs none --class-weight none",
            {"max_rows": 100, "random_state": 3, "max_pairs": None, "class_weight": None},
        ),
        (
            "--search backward --no-prune --n-resamples 2",
            {"search": "backward", "prune": False, "n_resamples": 2},
        ),
    ],
)
def test_json_is_what_python_selects(run, wine, flags, options):
    printed = run(f"select wine.csv --json {flags}").out
    with spelt_as_flags():
        assert json.loads(printed) == fr.select(*wine, **options).to_dict()
    loaded = fr.Selection.from_json(printed)
    assert fr.select(*wine, **loaded.settings).features == loaded.features


def test_weights_come_from_a_column_and_from_class_labels(run, wine):
    X, y = wine
    weights = np.arange(len(X)) % 3
    X.assign(w=weights, y=y).to_csv("weighted.csv", index=False)
    result = run(f"select weighted.csv --json --sample-weight w --class-weight {y[0]}=5")
    expected = fr.select(X, y, sample_weight=weights, class_weight={y[0]: 5})
    assert json.loads(result.out)["score"] == expected.score


def test_the_readers_warnings_are_in_the_json(run):
    rows = [f"{'oops' if k == 7 else k},{k // 20}" for k in range(40)]
    Path("stray.csv").write_text("\n".join(["a,y", *rows]))
    result = run("select stray.csv --json")
    assert "'oops'" in json.loads(result.out)["warnings"][0]
    assert result.err.count("'oops'") == 1


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WINE.read_bytes())))
    assert json.loads(run("select - --json").out)["n_rows"] == 178


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("select absent.csv", 1, "absent.csv: No such file"),
        ("select wine.csv --target cultivr", 1, "did you mean 'cultivar'?"),
        ("select wine.csv --method best", 1, "--method must be one of"),
        ("select wine.csv --max-features 0", 1, "--max-features must be"),
        ("select wine.csv --max-rows lots", 1, "--max-rows must be"),
        ("select wine.csv --width 2", 1, "--width must be like"),
        ("select wine.csv --quantifier 0.2,1", 1, "--quantifier does not apply"),
        ("select wine.csv --class-weight nobody=2", 1, "names 'nobody'"),
        ("select wine.csv --group ash", 1, "--group must be like"),
        ("select wine.csv --max-feature 3", 2, "--max-features"),
        ("select", 2, "FILE"),
        ("choose wine.csv", 2, "choose"),
        ("reducts wine.csv --max-subsets 10", 1, "--max-subsets"),
        ("compare wine.csv --folds 100", 1, "too few"),
        ("apply wine.csv wine.csv", 1, "not a saved selection"),
    ],
)
def test_an_error_is_one_line(run, line, status, message):
    result = run(line)
    assert (result.status, result.out) == (status, "")
    last = result.err.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last


@pytest.mark.parametrize(
    "flags",
    [
        "--output ./wine.csv",
        "--report wine.csv",
        "--output absent/out.csv",
        "--output out.doc",
        "--output out.csv --report out.csv",
    ],
)
def test_a_bad_destination_is_refused_before_the_file_is_read(run, flags):
    result = run(f"select wine.csv {flags}")
    assert result.status == 1
    assert len(result.err.splitlines()) == 1
    assert [path.name for path in Path().iterdir()] == ["wine.csv"]
    assert Path("wine.csv").read_bytes() == WINE.read_bytes()


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    result = run("compare wine.csv")
    assert result.status == 1
    assert "fuzzyrough[sklearn]" in result.err


def test_output_and_apply_keep_the_cells_as_they_are(run):
    saved = run("select wine.csv --json -k 2 --output reduced.csv").out
    Path("saved.json").write_text(saved)
    whole = pd.read_csv("wine.csv", dtype=str)
    wanted = [name for name in whole if name in (*json.loads(saved)["features"], "cultivar")]
    assert pd.read_csv("reduced.csv", dtype=str).equals(whole[wanted])
    assert run("apply saved.json wine.csv").out == Path("reduced.csv").read_text()

    whole.drop(columns="cultivar").to_csv("unlabelled.csv", index=False)
    assert run("apply saved.json unlabelled.csv -o new.csv").status == 0
    assert pd.read_csv("new.csv", dtype=str).equals(whole[wanted[:-1]])

    whole.drop(columns=wanted[0]).to_csv("short.csv", index=False)
    assert f"no column {wanted[0]!r}" in run("apply saved.json short.csv").err


def test_score_and_reducts_agree_with_python(run, wine):
    printed = json.loads(run("score wine.csv -f alcohol,hue --json").out)
    assert printed["score"] == fr.score(*wine, ["alcohol", "hue"])
    assert run("score wine.csv -m quickreduct").out.startswith("1.0000 (dependency of 13 columns")
    printed = json.loads(run("reducts wine.csv --max-features 5 --json").out)
    assert printed["reducts"] == fr.reducts(*wine, max_features=5)
    assert json.loads(run("reducts wine.csv --core --json").out)["core"] == fr.core(*wine)


def test_compare_takes_a_path_in_python_too():
    from_path, from_frame = (
        fr.compare(X, "cultivar", "learned", cv=2) for X in (WINE, fr.read_table(WINE))
    )
    assert from_path["score"].tolist() == from_frame["score"].tolist()


def test_compare_selects_inside_the_folds(run):
    """On noise, columns chosen with the test rows in view would score far above chance."""
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(60, 400))).add_prefix("x").assign(y=[0, 1] * 30)
    noise.to_csv("noise.csv", index=False)
    printed = json.loads(run("compare noise.csv -m vqrs --json").out)
    method, baseline = printed["results"]
    assert method["score"] < 0.65
    assert (baseline["method"], baseline["fold_sizes"]) == ("all columns", [400] * 5)


@pytest.mark.parametrize(
    ("flags", "metric"), [("", "balanced accuracy"), ("-t proline --task regression", "R²")]
)
def test_compare_prints_a_table(run, flags, metric):
    header, *rows = run(f"compare wine.csv -m loo --folds 3 {flags}").out.splitlines()
    assert metric in header
    assert [row[:13].strip() for row in rows[:2]] == ["loo", "all columns"]
    assert "..." not in "".join(rows)


def test_names_cannot_steer_the_terminal(run):
    rows = [f"{k},{k // 20}" for k in range(40)]
    Path("odd.csv").write_text("\n".join(["[red]a\x1b[2J,y\x1b[1m", *rows]))
    for command in ("select", "reducts", "compare -m loo"):
        result = run(f"{command} odd.csv")
        assert r"[red]a\x1b[2J" in result.out
        assert "\x1b" not in result.out + result.err


def test_messages_name_flags_on_the_command_line_only(run):
    assert "--max-rows none uses them all" in run("select wine.csv --max-rows 99").out
    assert "max_rows=None uses" in fr.select(fr.read_table(WINE), "cultivar", max_rows=99).notes[0]
    assert "--max-features must be" in run("select wine.csv --max-features 0").err


def test_ctrl_c_prints_the_columns_so_far_and_writes_nothing(run, monkeypatch):
    def interrupt_at_two(self, text, fraction):
        if text.startswith("2 selected"):
            raise KeyboardInterrupt

    monkeypatch.setattr(Control, "show", interrupt_at_two)
    result = run("select wine.csv -m loo --json --output out.csv")
    printed = json.loads(result.out)
    assert (result.status, printed["stop_reason"]) == (130, "interrupted")
    assert len(printed["features"]) == 2
    assert not Path("out.csv").exists()


def test_running_out_of_memory_is_one_line(run, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("fuzzyrough._api.run._choose", exhaust)
    result = run("select wine.csv")
    assert result.status == 1
    assert result.err.splitlines()[-1].startswith("error: out of memory")


def test_a_closed_pipe_is_quiet_and_the_output_is_still_written(tmp_path):
    command = [sys.executable, "-m", "fuzzyrough", "select", WINE, "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        messages = process.stderr.read().decode()
    assert process.returncode == 1
    assert messages.splitlines()[-1].startswith("Wrote 178 rows")


def test_a_scheduler_gives_the_local_result(run):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = run(f"select wine.csv --json -k 2 --scheduler {cluster.scheduler_address}")
    assert remote.status == 0
    assert remote.out == run("select wine.csv --json -k 2").out


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_and_fits_a_terminal(run, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    result = run(f"{command} --help")
    assert result.status == 0
    assert "Examples:\n    fuzzyrough " in result.out
    assert max(map(len, result.out.splitlines())) <= 80


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_each_flag_with_a_value_only_if_it_takes_one(run, command):
    shown = run(f"{command} --help").out
    assert not re.search(r"<\w+>", shown)
    listed = dict(re.findall(r"(?m)^  ((?:-\S+, )*-\S+)(?: (\S+))?", shown))
    values = {name: value for names, value in listed.items() for name in names.split(", ")}
    for flag in COMMANDS[command].params:
        if flag.param_type_name == "option":
            assert bool(values[flag.opts[0]]) != flag.is_flag, flag.opts


@pytest.mark.parametrize("command", ["score", "reducts", "compare", "rules"])
def test_help_offers_no_method_that_the_command_refuses(run, command):
    shown = run(f"{command} --help").out
    assert "neighbourhood" in shown
    assert "unsupervised" not in shown
    assert ("learned" in shown) == (command in ("compare", "rules"))


def test_version(run):
    assert run("--version").out == f"fuzzyrough {fr.__version__}\n"


def test_every_public_file_gives_a_selection_and_a_report(run, shared_data):
    results = {}
    for path in sorted((shared_data / "files").iterdir()):
        result = run(f"select {shlex.quote(str(path))} --json --max-features 2 --report out.html")
        assert result.status == 0, result.err
        assert path.name in Path("out.html").read_text(encoding="utf-8")
        results[path.name] = json.loads(result.out)
    assert results["glass.data"]["n_rows"] == 214
    # Its rows are numbered in the order of their classes.
    assert "column_1" not in results["glass.data"]["features"]
    assert any("left out" in warning for warning in results["glass.data"]["warnings"])
    assert results["wdbc_kaggle.csv"]["n_features"] == 31


def test_rank_prints_saves_and_applies(run, wine):
    ranking = fr.rank(*wine, fdr=0.01)
    assert run("rank wine.csv --fdr 0.01").out == f"{ranking!r}\n"
    saved = run("rank wine.csv --fdr 0.01 --json --report out.html --output out.csv").out
    assert fr.Ranking.from_json(saved) == ranking
    assert "share of class_0" in Path("out.html").read_text()
    assert {*pd.read_csv("out.csv")} == {*ranking.selection.features, "cultivar"}
    Path("saved.json").write_text(saved)
    assert run("apply saved.json wine.csv").out == Path("out.csv").read_text()


def test_several_targets_or_none(run):
    several = json.loads(run("rank wine.csv --target hue,ash --json").out)
    assert not {"hue", "ash"} & {row["feature"] for row in several["table"]}
    alone = json.loads(run("select wine.csv -m unsupervised --json --report out.html").out)
    assert (alone["target"], alone["n_features"]) == (None, 14)


def test_compare_keeps_groups_in_one_fold(run):
    case = cases.subjects_noise(np.random.default_rng(0))
    case.X.assign(Who=case.options["row_groups"], y=case.y).to_csv("visits.csv", index=False)
    line = "compare visits.csv -m learned,vqrs --folds 2 --max-features 3 --json"
    leaky, fair = (
        json.loads(run(f"{line} {flag} who").out)["results"]
        for flag in ("--time none --exclude", "--row-groups")
    )
    assert leaky[-1]["auc"] > 0.95
    assert (fair[0]["features"], len(fair[-1]["features"])) == ([], 15)
    assert fair[-1]["auc"] < 0.7
    assert "set --row-groups Who" in run("rank visits.csv").err


def test_compare_in_time_trains_on_the_past_alone(run):
    steps = np.arange(120)
    pd.DataFrame({"day": steps, "x": steps + 0.5, "y": steps + 0.25}).to_csv("up.csv", index=False)
    printed = json.loads(run("compare up.csv --time day -m learned --folds 2 --json").out)
    assert max(printed["results"][-1]["fold_scores"]) < -1


def test_compare_has_boosting_and_rivals_of_the_same_size(run):
    printed = json.loads(run("compare wine.csv -m loo --model boosting --folds 2 --json").out)
    ours = printed["results"][0]
    assert [rival["method"] for rival in printed["rivals"]] == [
        "mutual information",
        "forest importance",
    ]
    assert all(rival["fold_sizes"] == ours["fold_sizes"] for rival in printed["rivals"])
    assert ours["auc"] > 0.95


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("select wine.csv", "0 is guessing and 1 is perfect"),
        ("rank wine.csv --target alcohol", "0 is guessing and 1 is perfect"),
        ("compare wine.csv", "balanced accuracy"),
    ],
)
def test_results_fit_a_terminal(run, monkeypatch, line, words):
    monkeypatch.setenv("COLUMNS", "80")
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    result = run(line)
    assert words in result.out.replace("\n", " ")
    assert max(map(len, result.out.splitlines())) <= 80
