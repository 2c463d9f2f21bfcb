"""Settings of the installation, read from `TAMIS_*` environment variables."""

from functools import cache
from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tamis.errors import TamisError


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TAMIS_", env_ignore_empty=True)

    data_dir: Path = Path("tamis-data")
    database_url: str | None = None
    redis_url: str | None = None
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s]+/?$")
    encoder: str | None = None
    """Replaces the presets' encoders in new projects."""
    max_upload_bytes: PositiveInt = 2 * 1024**3
    max_items: PositiveInt = 5_000_000
    max_characters: PositiveInt = 200_000
    max_labels: PositiveInt = 200
    max_tagged_characters: PositiveInt = 5_000_000
    """How much unanswered text of one project gets word vectors, which are large."""
    job_lease_seconds: PositiveFloat = 20

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        return url and url.rstrip("/").lower()

    def project_dir(self, project_id: int) -> Path:
        return self.data_dir / "projects" / str(project_id)


@cache
def config() -> Config:
    try:
        return Config()
    except ValidationError as error:
        first = error.errors()[0]
        raise TamisError(f"TAMIS_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
