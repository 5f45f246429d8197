import pytest

from dresscut import DresscutError, errors


def test_a_missing_extra_gets_its_command():
    with pytest.raises(DresscutError, match=r'^not_a_module is not installed; .*: pip install "dresscut\[serve\]"$'):
        errors.require_extra("serve", "json", "not_a_module")


def test_a_message_is_one_line_whatever_it_quotes():
    assert str(DresscutError("no photo a\r\nb.jpg")) == "no photo a b.jpg"
