"""What an administrator decides about the service."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from leakline.tools.sandbox import Policy
from leakline_api.limits import ArchiveLimits, Quotas
from leakline_api.upkeep.options import UpkeepSettings

__all__ = ["Address", "ArchiveLimits", "GitHubSettings", "Settings"]

Address = tuple[str, int]


@dataclass(frozen=True)
class GitHubSettings:
    api_url: str = "https://api.github.com"
    token: str | None = field(default=None, repr=False)
    app_id: str | None = None
    app_key: str | None = field(default=None, repr=False)
    """The App's private key, as PEM."""

    @property
    def web_url(self) -> str:
        """Where the repositories are. Enterprise Server has its API on that host, below /api/v3."""
        api = urlsplit(self.api_url)
        return f"{api.scheme}://{api.netloc if api.path else api.netloc.removeprefix('api.')}"


@dataclass(frozen=True)
class Settings:
    data: Path
    listen: Address = ("127.0.0.1", 8000)
    public_url: str | None = None
    """Where users reach the service, if not at ``listen``."""
    database_url: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    workers: int | None = None
    scheduler_listen: Address | None = None
    """Where workers that run elsewhere find the scheduler. No local worker is then started."""
    concurrent_runs: int = 4
    run_seconds: int = 24 * 3600
    repositories: tuple[str, ...] = ()
    """Beginnings of the git addresses that every project may use."""
    example: bool = False
    limits: ArchiveLimits = field(default_factory=ArchiveLimits)
    github: GitHubSettings = GitHubSettings()
    sandbox: Policy = field(default_factory=lambda: Policy(required=True))
    upkeep: UpkeepSettings = field(default_factory=UpkeepSettings)
    quotas: Quotas = field(default_factory=Quotas)
    scheduler: str | None = None
    """The address of a scheduler that runs elsewhere."""
    tls: Path | None = None
    """The certificates for ``scheduler`` or ``scheduler_listen``."""
    closed_network: bool = False
    """Whether those may go without TLS beyond loopback."""

    @property
    def scratch(self) -> Path:
        """Where archives are unpacked. Emptied at each start."""
        return self.data / "unpacked-archives"

    @property
    def mirrors(self) -> Path:
        """Has a folder for each project, with its repositories and git libraries."""
        return self.data / "repositories"
