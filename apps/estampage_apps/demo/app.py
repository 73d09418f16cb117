"""The demo server's entry point."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from threadpoolctl import threadpool_limits

import estampage
from estampage.inference.runtimes.base import Device
from estampage.models.registry import shipped_models
from estampage.projects import Project
from estampage_apps.demo.comparison import ModelComparison
from estampage_apps.demo.controls import CONTROLS_CSS
from estampage_apps.demo.examples import load_examples
from estampage_apps.demo.lifecycle import (
    call_periodically,
    interrupt_on_termination,
    redirect_temporary_files,
)
from estampage_apps.demo.origin_guard import LocalOriginGuard
from estampage_apps.demo.page import build_page
from estampage_apps.demo.routes import ViewerEndpoints
from estampage_apps.demo.session_image import expire_cached_images
from estampage_apps.demo.session_stores import LocalSessionStore, SessionStore, VisitorSessionStore
from estampage_apps.demo.uploads import MAX_FILE_BYTES

MAX_CONCURRENT_RUNS = 2
EXPIRY_CHECK_INTERVAL_SECONDS = 10


def serve_demo(
    models: Sequence[str] = (),
    *,
    project: Project | None = None,
    readers: Sequence[str] = (),
    device: Device = "auto",
    examples_directory: Path | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = False,
) -> None:
    """Load the models and serve the demo until SIGINT, SIGTERM or SIGHUP. Main thread only.

    Args:
        models: Detectors to offer before the shipped ones, as directories or Hub repositories.
        project: The project to serve, to browsers on this machine only. With None, each visitor
            gets an isolated, temporary project.
        readers: Readers to offer after the built-in ones, as directories or Hub repositories.
        device: The device for every model.
        examples_directory: The example images, or None for the bundled synthetic ones.
        host: The interface to listen on. The default is loopback only.
        port: The TCP port, or None for the first free one from 7860.
        open_browser: Whether to open the page in the default browser.

    Raises:
        EstampageError: If a model or an example image cannot be loaded.
    """
    threadpool_limits(1, "blas")  # idle BLAS threads would spin on the cores that inference needs
    detectors = {name: estampage.load(name, device=device) for name in (*models, *shipped_models())}
    comparison = ModelComparison(detectors, device, project.directory if project else None)
    for reader_name in readers:
        comparison.load_reader(reader_name)  # an invalid reader fails at start-up, not on first use
    examples = load_examples(examples_directory)
    interrupt_on_termination()
    with ExitStack() as stack:
        temporary_directory = stack.enter_context(redirect_temporary_files())
        run_executor = ThreadPoolExecutor(MAX_CONCURRENT_RUNS)
        stack.callback(run_executor.shutdown, wait=False, cancel_futures=True)
        session_store: SessionStore
        if project is None:
            session_store, middleware = VisitorSessionStore(temporary_directory), []
        else:
            session_store, middleware = LocalSessionStore(project), [Middleware(LocalOriginGuard)]
        stack.enter_context(closing(session_store))
        for expire in (session_store.delete_expired_sessions, expire_cached_images):
            stack.enter_context(call_periodically(expire, EXPIRY_CHECK_INTERVAL_SECONDS))
        page = build_page(
            comparison,
            session_store,
            lambda run: run_executor.submit(run.process_images),
            readers,
            examples,
        )
        routes = ViewerEndpoints(comparison, session_store, examples).build_routes()
        page.launch(
            server_name=host,
            server_port=port,
            share=False,
            inbrowser=open_browser,
            max_file_size=MAX_FILE_BYTES,
            enable_monitoring=False,
            ssr_mode=False,
            footer_links=[],
            theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            css=CONTROLS_CSS,
            app_kwargs={"routes": routes, "middleware": middleware},
        )
