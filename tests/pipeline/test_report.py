import re
import shutil

import pytest

from pipeline.report.generation_tables import JUDGED, Results
from pipeline.report.tables import Table
from pipeline.report.verdict import verdict
from tests.annotation.studio.browser import chromium, needs_chromium
from tests.pipeline.runs import DEMO

MARKUP = "</td><script>document.title='run'</script><img src=x> zebra"


@needs_chromium
def test_the_page_opens_offline_searches_and_shows_markup_as_text(done):
    corpus = shutil.copytree(DEMO / "everyday", done.path / "everyday")
    test = next(corpus.rglob("*test.txt"))
    test.write_text(f"{MARKUP} __eou__ Yes . __eou__ No . __eou__\n" + test.read_text())
    done.luigi("Report", "--corpus", corpus, "--examples-test-triples", 0)
    address = (done.artifacts / "report/index.html").as_uri()
    with chromium() as browser:
        page, asked, errors = browser.new_page(offline=True), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(address)
        assert "BART" in page.inner_text("h1")
        assert "model-labelled" in page.inner_text(".limits")
        assert "were frozen" in page.inner_text(".limits")
        bleu = done.json("evaluation/metrics.json")["lookup"]["all"]["bleu1"]
        assert re.search(rf"lookup\s+{bleu:.2f}", page.inner_text("#scores-all"))
        assert page.locator("svg polyline").count() == 6
        page.fill("#search", "ZEBRA")
        assert page.locator("#examples tbody tr:visible td:first-child").all_inner_texts() == [
            MARKUP
        ]
        assert (page.title(), asked, errors) == ("Tercet report", [address], [])


def with_leads(clean_run, *seeds):
    """The clean run's results, with each seed's (lead, p) over bart on every judged score."""
    results = Results.read([clean_run.artifacts / "evaluation"] * len(seeds))
    for run, (lead, p) in zip(results.significance, seeds, strict=True):
        for name in JUDGED:
            run["unseen"]["adaptive"][name] |= {"lead_interval": [lead - 1, lead + 1], "p": p}
    return results


@pytest.mark.parametrize(
    ("seeds", "headline"),
    [
        ([(2, 0.002)], "beats plain BART on BLEU-2 and BLEU-4 and chrF."),
        ([(-2, 0.002)], "loses to plain BART on BLEU-2 and BLEU-4 and chrF."),
        ([(2, 0.04)], "cannot be told apart from plain BART."),
        ([(2, 0.002), (-2, 0.002)], "cannot be told apart from plain BART."),
    ],
)
def test_the_verdict_follows_the_numbers(clean_run, seeds, headline):
    assert verdict(with_leads(clean_run, *seeds))[0] == f"The paper's model {headline}"


@pytest.mark.parametrize(("p", "answer"), [(0.5, "There is no sign"), (0.002, "The labels helped")])
def test_only_a_lead_over_the_control_is_credited_to_the_labels(clean_run, p, answer):
    results = with_leads(clean_run, (2, 0.002))
    results.metrics[0]["shuffled"] = results.metrics[0]["adaptive"]
    for name in JUDGED:
        scores = results.significance[0]["unseen"]
        scores["adaptive"][name]["over_control"] = {"lead_interval": [0, 1], "p": p}
        scores["reranked"][name]["over_control"]["p"] = 1
    assert verdict(results)[3].startswith(answer)


def test_a_corpus_name_stays_text_in_csv_and_latex(tmp_path):
    Table("t", "T", ["Corpus", "Share, %"], [["=1+1", 0.5], [r"[a_\b]", None]]).save(tmp_path)
    assert '"\'=1+1",0.5' in (tmp_path / "t.csv").read_text()
    latex = (tmp_path / "t.tex").read_text()
    assert r"Share, \% \\" in latex
    assert r"{[}a\_\textbackslash{}b] & - \\" in latex
