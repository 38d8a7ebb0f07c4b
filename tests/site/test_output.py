import pytest

from dagdocs.errors import UserError
from dagdocs.site.output import staged
from tests.builders import write


def publish(folder, files):
    """The names of the files that had to be written."""
    with staged(folder) as stage:
        written = {name: text for name, text in files.items() if not stage.keeps(name, text.encode())}
        write(stage.path, written)
    assert {name: (folder / name).read_text() for name in files} == files
    return set(written)


def test_only_what_differs_is_written_and_what_is_kept_stays_ours(tmp_path):
    files = {"a/b/same": "1", "a/c/changed": "2", "a/d/lost": "3"}
    assert publish(tmp_path, files) == set(files)
    (tmp_path / "a/d/lost").unlink()
    more = {"a/c/changed": "4", "a/e/f/new": "5", "a/e/new": "6"}
    assert publish(tmp_path, files | more) == {"a/d/lost", *more}
    publish(tmp_path, {})
    assert not (tmp_path / "a").exists()


def test_an_edited_file_is_not_taken_for_the_one_that_was_written(tmp_path):
    publish(tmp_path, {"page": "ours"})
    (tmp_path / "page").write_text("edited")
    with pytest.raises(UserError, match="changed since"):
        publish(tmp_path, {"page": "ours"})
