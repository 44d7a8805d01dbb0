import pytest

from whytree.explain.language import Languages


@pytest.mark.parametrize("file", ["pt_BR", "pt-BR", "PT_br"])
def test_a_language_of_a_region_is_found_however_it_is_spelt(tmp_path, file):
    (folder := tmp_path / "languages").mkdir()
    (folder / f"{file}.toml").write_text('name = "Brasil"\nphrases = {}')
    (folder / "pt.toml").write_text('name = "Portugal"\nphrases = {}')
    languages = Languages(tmp_path)
    assert {languages.choose(code).name for code in ("pt_BR", "pt-br", "PT-BR")} == {"Brasil"}
    assert languages.choose("pt_AO").name == "Portugal"
    assert all(
        languages.choose(code) is language for code, language in languages.items()
    )  # the page's selector
