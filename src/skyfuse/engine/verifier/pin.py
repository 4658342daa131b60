"""Which weights a model's verifier has, and where they are found."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from skyfuse.vocabulary import Settings

HEAD_KEY = "skyfuse_verifier"
"""The entry of a model file that has the head which was made for them."""
RECIPE = 1
"""Counts the changes to how they are prepared, so that no release reads another's files."""


class Pin(Settings):
    """One file of one commit on the Hugging Face hub."""

    repository: Annotated[str, Field(pattern=r"^\w[\w.-]*/\w[\w.-]*$")]
    revision: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    megabytes: Annotated[int, Field(ge=0)]

    @property
    def folder_name(self) -> str:
        return f"{self.repository.partition('/')[2]}-{self.sha256[:12]}-{RECIPE}"

    def cached(self) -> Path:
        """Where the prepared weights are kept."""
        from huggingface_hub.constants import HF_ASSETS_CACHE

        return Path(HF_ASSETS_CACHE) / "skyfuse" / self.folder_name

    def reach(self, name: str) -> None:
        """Fails at once where there is no network. A download tries again for half a minute."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        get_hf_file_metadata(hf_hub_url(self.repository, name, revision=self.revision), token=False)

    def download(self, name: str, cached_only: bool = False) -> Path:
        """No token is sent, even if the user has one."""
        from huggingface_hub import hf_hub_download

        own = {"revision": self.revision, "token": False, "local_files_only": cached_only}
        return Path(hf_hub_download(self.repository, name, **own))  # type: ignore[call-overload]
