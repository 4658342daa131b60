"""Cameras and microphones with quirks, all on loopback."""

import json
import socket
import time

import av

from watching import HOST, Server, free_port, mediamtx


def udp_only_mediamtx(folder, user, password):
    server = mediamtx(folder, user, password)
    settings = json.loads((folder / "mediamtx.yml").read_text())
    rtp = _free_udp_pair()
    settings |= {"rtspTransports": ["udp"]}
    settings |= {"rtpAddress": f"{HOST}:{rtp}", "rtcpAddress": f"{HOST}:{rtp + 1}"}
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    return server


def over_udp(camera):
    return Server(["udp" if word == "tcp" else word for word in camera.command])


def _free_udp_pair():
    while True:
        port = free_port() // 2 * 2
        with socket.socket(type=socket.SOCK_DGRAM) as a, socket.socket(type=socket.SOCK_DGRAM) as b:
            try:
                a.bind((HOST, port))
                b.bind((HOST, port + 1))
            except OSError:
                continue
        return port


def send_live(request, clip, sent=lambda packet: True):
    """Answers with those of a clip's packets that are `sent`, as MPEG-TS at their own pace."""
    request.send_response(200)
    request.end_headers()
    with av.open(clip) as source, av.open(request.wfile, "w", "mpegts") as out:
        tracks = [out.add_stream_from_template(each) for each in source.streams]
        began = time.monotonic()
        for packet in source.demux():
            if packet.size and sent(packet):
                time.sleep(max(began + float(packet.dts * packet.time_base) - time.monotonic(), 0))
                packet.stream = tracks[packet.stream_index]
                out.mux(packet)


def alsa_config(channels):
    """`yard` has just so many channels, read from the file `air`. `floats` has no 16-bit form."""
    bindings = " ".join(f"{n} {{ slave a channel {n} }}" for n in range(channels))
    return f"""
    pcm.card {{ type multi slaves.a {{ pcm {{ type null }} channels {channels} }}
                bindings {{ {bindings} }} }}
    pcm.yard {{ type file slave.pcm card file "/dev/null" infile "air" }}
    pcm.plug {{ @args [ SLAVE ] @args.SLAVE.type string type plug slave.pcm $SLAVE }}
    pcm.floats {{ type lfloat slave {{ pcm yard format S16_LE }} }}
    """
