from threadpoolctl import threadpool_info, threadpool_limits

from toolkit.core.parallel import single_threaded_blas


def test_the_blas_limit_lasts_until_the_last_of_two_overlapping_callers_is_done():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with single_threaded_blas():
        assert threads() == {1}
    with threadpool_limits(2, "blas"):
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        between = threads()
        second.__exit__(None, None, None)
        assert (between, threads()) == ({1}, {2})
