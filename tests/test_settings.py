import pytest

from elek import ElekError, Post
from elek.core.authors import Authors
from elek.core.kafka import Broker
from elek.core.settings import Settings


def test_variables_override_the_file(tmp_path, monkeypatch):
    (tmp_path / "elek.toml").write_text('topic_prefix = "file"\nthreshold = 0.7')
    monkeypatch.setenv("ELEK_TOPIC_PREFIX", "variable")
    monkeypatch.setenv("ELEK_KAFKA", "")
    settings = Settings.load()
    assert (settings.topic_prefix, settings.threshold, settings.kafka) == ("variable", 0.7, None)
    assert settings.override(topic_prefix="keyword").topic_prefix == "keyword"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "treshold = 0.7",
            "unknown setting 'treshold' in elek.toml; the nearest one is 'threshold'",
        ),
        ("threshold = 70", "threshold: Input should be less than or equal to 1"),
        ('kafka = "localhost"', "kafka: expected host:port"),
        ("kafka = ", "cannot read elek.toml.*line 1|cannot read elek.toml.*end of document"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, content, message):
    (tmp_path / "elek.toml").write_text(content)
    with pytest.raises(ElekError, match=message):
        Settings.load()


def test_secrets_are_not_shown():
    settings = Settings(
        redis="redis://:hunter2@host", kafka_password="hunter2", author_key="hunter2"
    )
    assert "hunter2" not in repr(settings)


def test_a_password_turns_tls_on_unless_told_otherwise():
    settings = Settings(kafka="host:9092", kafka_username="user", kafka_password="secret")
    assert Broker(settings).options["security_protocol"] == "SASL_SSL"
    plain = settings.override(kafka_tls=False)
    assert Broker(plain).options["security_protocol"] == "SASL_PLAINTEXT"


def test_authors_are_hashed_once_under_a_key_that_is_kept(tmp_path):
    post = Post(id="1", text="hello", author="Aigerim")
    hidden = Authors(Settings.load()).hide(post)
    assert "Aigerim" not in hidden.author
    assert Authors(Settings.load()).hide(post) == Authors(Settings.load()).hide(hidden) == hidden
    assert Authors(Settings(author_key="other")).hide(post) != hidden
    assert (tmp_path / "home/author.key").stat().st_mode & 0o077 == 0
