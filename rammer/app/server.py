"""Serving the app: on loopback, with analytics, sharing, uploads and the browser's history of runs all off."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from rammer.errors import InputError, require
from rammer.report.html import SCRIPT, STYLE

POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
OWN_STYLE = """
.drop { display: block; padding: 1rem; border: 2px dashed #8886; border-radius: 0.5rem; cursor: pointer }
.rammer a { padding: 0 !important }
.rammer blockquote { margin: 0.25rem 0 !important }
.rammer table { border: 0 !important }
"""
Send = Callable[[dict[str, Any]], Awaitable[None]]


class NothingFromOutside:
    """Middleware that has the browser refuse any other host, whatever a release of Gradio may ask for."""

    def __init__(self, app: Any) -> None:
        self.app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Send) -> None:
        async def with_policy(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), (b"content-security-policy", POLICY)]
            await send(message)

        await self.app(scope, receive, with_policy)


def serve(
    model: str | None = None,
    use_model: bool = True,
    port: int | None = None,
    open_browser: bool = False,
    hosted: bool = False,
) -> None:
    """Run until interrupted. `hosted` is for a Space, whose host chooses the address."""
    os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
    gradio = require("gradio", "app")
    from starlette.middleware import Middleware
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from rammer.app.desk import Desk
    from rammer.app.page import build_page

    if model:
        from rammer.checkpoint.load import locate

        locate(model)  # a wrong name should fail now, not at the first draft
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
        Middleware(NothingFromOutside),
    ]
    script = SCRIPT + Path(__file__).with_name("page.js").read_text(encoding="utf-8")
    page = build_page(Desk(model, use_model), hosted)
    try:
        page.launch(
            server_name=None if hosted else "127.0.0.1",
            server_port=port,
            inbrowser=open_browser,
            share=False,
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            pwa=False,
            mcp_server=False,
            max_file_size=1,  # byte: the page uploads nothing
            footer_links=[],
            quiet=True,
            prevent_thread_lock=True,
            theme=gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            css=STYLE + OWN_STYLE,
            head=f"<script>{script}</script>",
            app_kwargs={} if hosted else {"middleware": guards},
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on port {port or 7860}: {str(error).split('. ')[0]}; choose another with --port"
        ) from None
    print(f"Rammer is at {page.local_url} (Ctrl+C stops it)", flush=True)
    page.block_thread()
