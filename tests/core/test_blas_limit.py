from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from toolkit.core.parallel import run_tasks, single_threaded_blas


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def limited():
    with single_threaded_blas():
        return blas_threads()


def test_the_limit_holds_in_any_thread_after_tasks_have_run():
    limited()
    before = blas_threads()
    for count in (1, 4):
        assert run_tasks(blas_threads, [()] * count, "") == [{1}] * count
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() == {1}
    assert blas_threads() == before
