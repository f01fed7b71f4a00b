from types import SimpleNamespace

from marine_perception.ros.join import DEPTH, PATIENCE, Join


def at(stamp_ns, tag=None):
    return SimpleNamespace(stamp_ns=stamp_ns, tag=tag)


def waited(join, ticks=PATIENCE):
    return [scan for _ in range(ticks) for scan in join.tick()]


def test_a_join_matches_stamps_however_the_topics_interleave():
    join = Join(["a", "b"])
    assert [join.add("a", at(stamp)) for stamp in (1, 2)] == [[], []]
    assert [join.add("b", at(stamp)) for stamp in (1, 2)] == [[{"a": at(n), "b": at(n)}] for n in (1, 2)]


def test_scans_with_one_stamp_stay_apart():
    join = Join(["a", "b"])
    join.add("a", at(0, "first"))
    join.add("a", at(0, "second"))
    assert [join.add("b", at(0))[0]["a"].tag for _ in range(2)] == ["first", "second"]


def test_a_join_forgets_a_scan_that_lost_a_message():
    join = Join(["a", "b"])
    join.add("a", at(1))
    join.add("a", at(2))
    assert join.add("b", at(2))
    assert not join.add("b", at(1)) and not waited(join)


def test_a_join_holds_a_bounded_number_of_scans():
    join = Join(["a", "b"])
    for stamp in range(DEPTH + 1):
        join.add("a", at(stamp))
    assert not join.add("b", at(0))
    assert join.add("b", at(DEPTH))


def test_an_optional_topic_is_waited_for_while_it_is_in_time():
    join = Join(["a"], ["branch"])
    assert not join.add("a", at(1)) and not waited(join, PATIENCE - 1)
    assert join.add("branch", at(1)) == [{"a": at(1), "branch": at(1)}]


def test_a_silent_branch_delays_results_once_and_is_waited_for_again_when_it_is_back():
    join = Join(["a"], ["branch"])
    join.add("a", at(1))
    join.add("a", at(2))
    assert waited(join) == [{"a": at(1)}, {"a": at(2)}]
    assert join.add("a", at(3)) == [{"a": at(3)}]
    assert not join.add("branch", at(3)) and not join.add("a", at(4))
    assert join.add("branch", at(4)) == [{"a": at(4), "branch": at(4)}]


def test_a_branch_that_is_always_too_late_delays_nothing():
    join = Join(["a"], ["branch"])
    join.add("a", at(0))
    for stamp in range(1, 5):
        waited(join)
        assert not join.add("branch", at(stamp - 1))
        assert join.add("a", at(stamp)) == [{"a": at(stamp)}]


def test_a_scan_that_the_branch_has_skipped_goes_on_at_once():
    join = Join(["a"], ["branch"])
    join.add("a", at(1))
    join.add("a", at(2))
    assert join.add("branch", at(2)) == [{"a": at(1)}, {"a": at(2), "branch": at(2)}]


def test_time_may_jump_back():
    join = Join(["a"], ["branch"])
    for stamp in (100, 5):
        join.add("a", at(stamp))
    assert [len(scan) for stamp in (100, 5) for scan in join.add("branch", at(stamp))] == [2, 2]
