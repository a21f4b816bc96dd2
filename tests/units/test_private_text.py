"""What counts as private text, in whatever spelling, and what a mask leaves standing."""

import html
import json
import textwrap
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orchestrator.night.delivery import markdown
from orchestrator.night.delivery.hidden_block import without_private_text
from orchestrator.state.draft_reasons import BrokenVerify, FailingCi
from orchestrator.state.privacy.fingerprints import prints_to_keep
from orchestrator.state.privacy.index import PrivateIndex, Secrecy
from orchestrator.state.privacy.masking import PrivateText
from orchestrator.state.record import PullRequestRecord
from orchestrator.system.project import open_project

pytestmark = pytest.mark.quick

SAID = "My daughter's café can't take *any* card & she is losing regulars"
ERROR = "Order 5512 could not be charged because the card on file has expired"
REPORT = f"""# Tickets
- Jane.O'Hara+shop@mail.customer.example: {SAID}.
- Call +44 20 7946 0958 or (415) 555-0132. Card 4539 1488 0343 6467, IP 203.0.113.77.
- Refund to GB82 WEST 1234 5698 7654 32, and ship to 221B Baker Street.
- Bob saw "{ERROR}" on Monday, and wrote to help@shop.example
- 我的订单被扣了两次款请尽快退还
- at src/app/checkout/forms/payment/card/input/field.py
| 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 |
- At 1767225600 in build 120.0.6099.71 of order 4929871234509870, 3 files in place
"""
CODE = """HELP = "help@shop.example"
raise Refused(
    f"Order {order.id} could not be charged because "
    f"the card on file has expired"
)
"""


@pytest.fixture
def private(repo, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(repo.home))
    monkeypatch.setenv("HOME", str(repo.home))
    repo.commit({"orders.py": CODE})
    project = open_project(repo.root, print)
    PrivateIndex(project).add("tickets.md", REPORT)
    return PrivateText(project, project.head())


def test_a_drafts_reasons_are_masked_in_both_forms_of_the_hidden_block(private):
    record = PullRequestRecord(
        "P", "b", why_draft=(BrokenVerify(SAID),), problems=(FailingCi(SAID),)
    )
    assert record.block().count("losing regulars") == 4
    masked = without_private_text(record, private)
    assert "losing regulars" not in masked.block()
    assert list(map(type, masked.reasons_for_draft)) == [BrokenVerify, FailingCi]


def test_leave_to_quote_reports_does_not_open_a_sources_items(private, repo):
    repo.configure(quoteIgnoredReports=True)
    project, item = open_project(repo.root, print), "Refund to ada@customer.example failed"
    PrivateIndex(project).add("sentry", item, Secrecy.ALWAYS)
    private = PrivateText(project, project.head())
    assert private.mask(SAID) == SAID
    assert "customer.example" not in private.mask(item)


def test_an_items_short_title_is_private_in_prose_and_free_in_code(private, repo):
    project, title = open_project(repo.root, print), "No card for Ada Lovelace"
    titles = [title, "Export to CSV", "Card on file has expired"]
    PrivateIndex(project).add("sentry", "\n".join(titles), titles=titles)
    private = PrivateText(project, project.head())

    assert private.mask("Fix: no card for 'Ada Lovelace'.") == "Fix: [private]'."
    assert private.leaks("compound/no-card-for-ada-lovelace", is_prose=True)
    task = {"title": title, "verify": [f"./pay | grep '{title}'"], "notes": title}
    assert private.mask_document(task) == task | {"title": "[private]", "notes": "[private]"}
    assert private.leaks(f"raise ValueError('{title}')") == []
    for free in (*titles[1:], "No card for Ada", "test_no_card_for_ada_lovelace"):
        assert private.mask(free) == free
    private.allow_titles_in(f"ValueError: {title}")
    assert private.mask(title) == title


def test_a_run_is_found_in_any_spelling(private):
    spellings = [
        SAID.upper(),
        SAID.replace("'", "\u2019"),
        unicodedata.normalize("NFD", SAID),
        textwrap.indent(textwrap.fill(SAID, 20), "  > # ").replace("\n", "\r\n"),
        textwrap.indent(textwrap.fill(SAID, 20), '    f"'),
        json.dumps(textwrap.fill(SAID, 20)),
        json.dumps(json.dumps(textwrap.fill(SAID, 20))),
        repr(f'"{SAID}"'),
        html.escape(SAID),
        markdown.plain(SAID),
        quote(SAID, safe="é"),
        SAID.encode("utf-16-le").decode("latin-1"),
        "def test_my_daughters_café_cant_take_any_card_she():",
        "cantTakeAnyCardSheIsLosingRegulars",
    ]
    assert [text for text in spellings if "card" in private.mask(text).lower()] == []
    assert [text for text in spellings if not private.leaks(text)] == []


def test_what_identifies_somebody_is_masked(private):
    masked = {
        "<JANE.OHARA+SHOP@mail.customer.example>.": "<[private]>.",
        "?to=jane.o%27hara%2Bshop%40mail.customer.example&x": "?to=[private]&x",
        markdown.plain("_jane.o'hara+shop@mail.customer.example_"): r"\_[private]\_",
        "re-jane.ohara+shop@mail.customer.example.txt": "re-[private].txt",
        "Refund jane.ohara+shop@mail.cus…": "Refund [private]",
        "fix/jane-ohara-shop-mail-customer-example-now": "fix/[private]-now",
        "tel:02079460958, 415.555.0132": "tel:[private], [private]",
        'card = "4539148803436467"': 'card = "[private]"',
        "GB82WEST12345698765432": "GB82WEST[private]",
        "from 203.0.113.77.": "from [private].",
        "on 3 May 221b baker street": "on 3 May [private]",
        "他说我的订单被扣了两次款。": "他说[private]。",
    }
    assert {text: private.mask(text) for text in masked} == masked


def test_other_text_stays(private):
    texts = [
        "So take any card, she is losing regulars",
        "jane@other.example and shop@mail.example, 415-555-0199",
        "Write to help@shop.example",
        f'Bob saw "{ERROR}" on Monday',
        "src/app/checkout/forms/payment/card/input/field.py",
        "[0, 0, 0, 0, 0, 0, 0, 0, 0]",
        "1767225600, 120.0.6099.71, 4929871234509870, 3 files in place",
    ]
    assert list(map(private.mask, texts)) == texts


def test_a_mask_keeps_lines_code_spans_and_tables(private):
    text = "| `My daughter's café` | can't take\n- any card, she is losing | 1 |"
    assert private.mask(text) == "| `[private]` | [private]\n- [private] | 1 |"


def test_a_page_keeps_its_tags(private):
    page = "<p>My daughter&#39;s café <b class='x'>can&#39;t take</b> any card she</p>"
    assert private.mask_html(page) == "<p>[private]<b class='x'>[private]</b> [private]</p>"


def test_a_committed_report_does_not_vouch_for_itself_until_it_is_pushed(repo, private):
    repo.add_remote()
    repo.commit({"tickets.md": REPORT})
    project = open_project(repo.root, print)
    assert PrivateText(project, project.head()).leaks(SAID)
    repo.git("push", "-q", "origin", "main")
    assert not PrivateText(project, project.head()).leaks(SAID)


NOISE = st.text(st.sampled_from([*' \n\t"\\/:,{}[]`|&;%@nu0é\U0001f600']), max_size=6)
GAP = st.text(st.sampled_from([*' \n\t"/:,{}[]`|>*']), min_size=1, max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(NOISE, st.lists(GAP, min_size=12, max_size=12), NOISE, st.integers(0, 12), st.booleans())
def test_json_keeps_its_shape_and_loses_the_run(private, before, gaps, after, cut, is_ascii):
    words = [word + gap for word, gap in zip(SAID.split(), gaps, strict=True)]
    lines = [f"{before} {''.join(words[:cut])}", "".join(words[cut:]) + after]
    written = json.dumps({"id": 1, "lines": lines, "next": None}, ensure_ascii=is_ascii)
    masked = private.mask_json(written)
    document = json.loads(masked)
    assert (document["id"], len(document["lines"]), document["next"]) == (1, 2, None)
    assert "card" not in masked
    assert private.leaks(masked) == []


@pytest.mark.parametrize(
    "address, is_somebodys",
    [
        *((text, False) for text in ("test@example.com", "User2@Example.org", "foo@mail.test")),
        *((text, False) for text in ("logo@2x.png", "icon@1.5x.webp", "git@github.com")),
        *((text, True) for text in ("jane@example.com", "admin@customer.com", "jo@2x.co.uk")),
    ],
)
def test_a_placeholder_or_a_files_name_is_nobodys_address(address, is_somebodys):
    assert bool(list(prints_to_keep(f"It fails for {address}."))) == is_somebodys
