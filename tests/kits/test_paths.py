from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpost.kits.folder import paths


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("", ()),
        ("a/./b//c/", ("a", "b", "c")),
        ("a/../b", ("b",)),
        ("../app/a", ("a",)),
        ("/srv/app/a", ("a",)),
        ("a:b.", ("a:b.",)),
        ("..", None),
        ("../app2/a", None),
        ("/srv/app2", None),
        ("/srv/APP/a", None),
        ("/srv/app/../../../../etc", None),
    ],
)
def test_posix_paths(path, names):
    assert paths.below(PurePosixPath("/srv/app"), path) == names


@pytest.mark.parametrize(
    ("path", "names"),
    [
        (r"src\a.py", ("src", "a.py")),
        (r"c:\WORK\App\A.py", ("A.py",)),
        ("C:/work/app", ()),
        (r"\work\app\a", ("a",)),
        (r"\\?\C:\work\app\a", ("a",)),
        ("console.log", ("console.log",)),
        (r"C:\work\app2\a", None),
        (r"D:\work\app\a", None),
        ("D:a", None),
        (r"\Windows", None),
        (r"..\..\Windows", None),
        (r"\\host\share\work\app", None),
        (r"\\?\UNC\host\share\a", None),
        (r"\\.\pipe\a", None),
        (r"\??\C:\Windows", None),
        (".env.", None),
        (".env ", None),
        (r".git.\config", None),
        (r".. \a", None),
        (".env::$DATA", None),
        (r".git::$INDEX_ALLOCATION\config", None),
        ("NUL", None),
        (r"a\com1.txt", None),
        (".en?", None),
    ],
)
def test_windows_paths(path, names):
    assert paths.below(PureWindowsPath(r"C:\work\app"), path) == names


def test_a_root_on_a_share_admits_that_share_alone():
    root = PureWindowsPath(r"\\host\share\app")
    assert paths.below(root, r"\\HOST\share\app\a") == ("a",)
    assert paths.below(root, r"\\?\UNC\host\share\app\a") == ("a",)
    assert paths.below(root, r"\\other\share\app\a") is None
    assert paths.below(root, r"\\host\share2\app\a") is None


def test_the_top_of_a_file_system_can_be_a_root():
    assert paths.below(PurePosixPath("/"), "../a") == ("a",)
    assert paths.below(PureWindowsPath("C:/"), r"C:\a") == ("a",)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text('a中 "\\[/\n\r\x1b\x7f\u2028\u202e\udce9😀', min_size=1))
def test_any_name_is_shown_on_one_line_and_read_back(name):
    shown = paths.show(name)
    assert shown.isprintable()
    assert not shown.startswith("[")
    assert paths.parse(shown) == name
