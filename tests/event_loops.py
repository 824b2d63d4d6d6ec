import asyncio
from concurrent.futures import ThreadPoolExecutor


def run_in_new_thread(coroutine):
    """After a browser test, Playwright's event loop is still running in the main thread."""
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(asyncio.run, coroutine).result()
