"""Compose scenes of drawn targets and nuisances over real and drawn backdrops, to train on."""

from common import COMPOSED, DATA, MANIFEST, run
from skyfuse.pipeline.composing.backdrops import real_backdrops
from skyfuse.pipeline.composing.tracks import compose_tracks
from skyfuse.pipeline.corpus.manifest import OUTSIDE, read_manifest
from skyfuse.pipeline.params import Params


def compose(params: Params) -> None:
    with_photos = params.ingest.public and OUTSIDE not in params.ingest.leave_out
    backdrops = real_backdrops(read_manifest(MANIFEST), DATA.absolute(), with_photos)
    scenes, camera = params.compose.scenes, params.extract.sensors.camera
    compose_tracks(backdrops, scenes, params.classes, camera, params.seed, COMPOSED)


if __name__ == "__main__":
    run(compose)
