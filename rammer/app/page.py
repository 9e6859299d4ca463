"""The app's layout, and what each control does."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import gradio as gr

from rammer.app.desk import Desk, Paper
from rammer.bundled import EXAMPLE, bundled
from rammer.errors import InputError
from rammer.hub.space import WARNING
from rammer.report.html import PaperView, report, urgency
from rammer.report.html_text import escape
from rammer.report.outline import outline
from rammer.report.phrases import POLICY, standing_of

PRIVATE = "Everything stays on this computer, in memory. Closing or reloading this tab forgets it."
HINT = (
    "Paste a forum page, HotCRP or EasyChair reviews, or type:\n\n== Reviewer 1 (rating 6/10)\nThe review.\n\n== "
    "Authors, reply to Reviewer 1\nThe answer."
)
# Gradio's own file controls would write the reviews to disk, so the browser reads and saves them itself.
DROP = (
    '<label class="drop">Or drop files here (OpenReview JSON, text, CSV, zip): <input id="files" type="file" '
    "multiple></label>"
)
DECISIONS = [("None yet", ""), ("Accept", "accept"), ("Reject", "reject")]


def _shown(html: str) -> str:
    return f'<div class="rammer">{html}</div>'


def _warnings(messages: list[str]) -> str:
    return _shown("".join(f'<p class="warning">{escape(message)}</p>' for message in messages))


def _told(action: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(action)
    def telling(*arguments: Any) -> Any:
        try:
            return action(*arguments)
        except ValueError as error:
            raise gr.Error(escape(str(error)), print_exception=False) from None

    return telling


def build_page(desk: Desk, hosted: bool = False) -> gr.Blocks:
    with gr.Blocks(title="Rammer", analytics_enabled=False) as page:
        papers, current = gr.State([]), gr.State(None)
        gr.Markdown(f"# Rammer\n{f'**{WARNING}**' if hosted else PRIVATE} {POLICY}")
        with gr.Accordion("Paste or drop a discussion", open=True) as intake:
            pasted = gr.Textbox(label="Paste the reviews", placeholder=HINT, lines=7, max_lines=10, elem_id="pasted")
            gr.HTML(DROP)
            with gr.Row(equal_height=True):
                scale = gr.Textbox(label="Rating scale", placeholder="Scale, such as 1-6 (optional)", container=False)
                example = gr.Button("Fill in an example")
                read = gr.Button("Read the discussion", variant="primary", elem_id="read")
        dropped, download = gr.Textbox(visible="hidden"), gr.Textbox(visible="hidden")
        status = gr.HTML(elem_id="status")
        with gr.Column(visible=False) as results:
            with gr.Row(equal_height=True):
                choice = gr.Dropdown([], label="Paper", container=False, scale=4, filterable=False)
                save = gr.Button("Download the report", min_width=220)
            with gr.Tab("Digest"):
                digest = gr.HTML(elem_id="digest")
            with gr.Tab("Write"):
                with gr.Row(equal_height=True):
                    decision = gr.Radio(DECISIONS, value="", label="Your decision", min_width=360)
                    reason = gr.Textbox(label="Your reason (optional, used word for word)", scale=2)
                with gr.Row():
                    to_outline = gr.Button("Start from an outline")
                    to_draft = gr.Button("Write a draft", variant="primary")
                sources = gr.HTML(elem_id="sources", min_height=40)
                editor = gr.Textbox(label="Your meta-review", lines=8, max_lines=30, buttons=["copy"], elem_id="editor")
                check = gr.Button("Check my text", variant="primary")
                findings = gr.HTML(elem_id="findings", min_height=40)

        def show(paper: Paper) -> dict[Any, Any]:
            view = PaperView(paper.digest)
            return {
                current: paper,
                digest: _shown(view.head() + view.points() + view.thread()),
                sources: _shown(PaperView(paper.digest, linked=False).draft(paper.draft)) if paper.draft else "",
                decision: paper.decision or "",
                reason: paper.reason,
                editor: paper.text,
                findings: "",
            }

        def on_read(text: str, files: str, wanted_scale: str, progress: gr.Progress = gr.Progress()) -> dict[Any, Any]:  # noqa: B008
            try:
                readings, errors = desk.read(text, files, wanted_scale)
            except InputError as error:
                readings, errors = [], [str(error)]
            if not readings:
                return {status: _warnings(errors)}
            found = [desk.digest(reading) for reading in progress.tqdm(readings, desc="Reading", unit="papers")]
            found.sort(key=lambda paper: urgency(paper.digest))
            names = [
                (f"{(p.digest.thread.title or p.digest.thread.paper_id)[:45]}: {standing_of(p.digest)}", n)
                for n, p in enumerate(found)
            ]
            opened = {
                intake: gr.Accordion(open=False),
                results: gr.Column(visible=True),
                choice: gr.Dropdown(names, value=0),
            }
            return opened | {papers: found, status: _warnings(errors)} | show(found[0])

        def noted(paper: Paper | None, verdict: str, why: str, text: str) -> Paper:
            if paper is None:
                raise InputError("This tab has been idle and its papers are forgotten: read the discussion again.")
            paper.decision, paper.reason, paper.text = verdict or None, why, text
            return paper

        def on_choose(all_papers: list[Paper], number: int, *form: Any) -> dict[Any, Any]:
            noted(*form)
            return show(all_papers[number])

        def kept(paper: Paper, new: str) -> str:
            """The new text, above whatever the chair had written or changed."""
            is_ours = paper.text.strip() in ("", paper.given.strip())
            paper.given = new
            return new if is_ours else f"{new}\n\n----- Your earlier text -----\n\n{paper.text}"

        def on_outline(*form: Any) -> tuple[str, str]:
            paper = noted(*form)
            return kept(paper, outline(paper.digest)), ""

        def on_draft(*form: Any) -> tuple[str, str, str]:
            paper = noted(*form)
            if paper.raw is None and desk.use_model:
                gr.Progress()(None, desc="Drafting takes about a minute, after a first download of 1.6 GB")
            known = len(paper.digest.warnings)
            draft = desk.draft(paper)
            view = _warnings(paper.digest.warnings[known:]) + _shown(PaperView(paper.digest, linked=False).draft(draft))
            return kept(paper, draft.meta_review), "", view

        def on_check(*form: Any) -> str:
            paper = noted(*form)
            return _shown(PaperView(paper.digest, linked=False).findings(desk.check(paper)))

        def on_save(all_papers: list[Paper], *form: Any) -> str:
            noted(*form)
            edited = {id(p.digest): (p.text, desk.check(p)) for p in all_papers if p.text.strip()}
            return report([(paper.digest, paper.draft) for paper in all_papers], lambda d: edited.get(id(d)))

        form, view = [current, decision, reason, editor], [current, digest, sources, decision, reason, editor, findings]
        private: dict[str, Any] = {"api_visibility": "private"}
        example.click(lambda: bundled(EXAMPLE).read_text(encoding="utf-8"), None, pasted, **private)
        outputs = [intake, results, choice, papers, status, *view]
        read.click(
            _told(on_read), [pasted, dropped, scale], outputs, js="rammerWithFiles", show_progress_on=pasted, **private
        )
        choice.input(_told(on_choose), [papers, choice, *form], view, **private)
        to_outline.click(_told(on_outline), form, [editor, findings], **private)
        to_draft.click(_told(on_draft), form, [editor, findings, sources], show_progress_on=editor, **private)
        check.click(_told(on_check), form, findings, **private)
        save.click(_told(on_save), [papers, *form], download, **private).success(
            None, download, js="rammerSave", **private
        )
    return page
