"""Live streams over both protocols, spoken as another program would speak them."""

import json
import threading
from contextlib import suppress

import av
import grpc
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from earscape.v1 import earscape_pb2 as pb
from earscape.v1.wire import fields_in, request_of
from tests.support.sounds import RATE, sample

CONFIG = {"task": "scene", "encoding": "pcm_s16le", "sample_rate": 16000}


def pcm(samples):
    return (samples * 32768).round().clip(-32768, 32767).astype("<i2").tobytes()


def chunks(data, size=3200):
    return [data[start : start + size] for start in range(0, len(data), size)]


def opus_packets(layout):
    """Return 10 s of wind."""
    encoder = av.CodecContext.create("libopus", "w")
    encoder.rate, encoder.layout, encoder.format = RATE, layout, "flt"
    frame = av.AudioFrame.from_ndarray(sample("wind", 10)[None], "flt", "mono")
    frame.rate, frame.pts = RATE, 0
    return [bytes(packet) for packet in [*encoder.encode(frame), *encoder.encode(None)]]


def open_listen(channel, sent, **keywords):
    """Start a call that sends each dict as a config or an update, and all else as audio."""
    method = channel.stream_stream(
        "/earscape.v1.EarscapeService/Listen",
        pb.ListenRequest.SerializeToString,
        pb.ListenResponse.FromString,
    )
    return method(map(_request, sent), **keywords)


def _request(item):
    if not isinstance(item, dict):
        return pb.ListenRequest(audio=item)
    if "update" in item:
        return pb.ListenRequest(**item)
    return pb.ListenRequest(config=request_of(pb.ListenConfig, item))


def over_grpc(server, sent, **keywords):
    """Return each answer's kind and fields. A refusal is the last, of the kind `error`."""
    answers = []
    with grpc.insecure_channel(server.address) as channel:
        try:
            for response in open_listen(channel, sent, timeout=100, **keywords):
                kind = response.WhichOneof("response")
                answers.append((kind, fields_in(getattr(response, kind))))
        except grpc.RpcError as error:
            code = dict(error.trailing_metadata()).get("earscape-code")
            answers.append(
                ("error", {"code": code, "detail": error.details(), "grpc": error.code()})
            )
    return answers


def open_socket(server, **keywords):
    return connect(f"ws://{server.http.base_url.netloc.decode()}/v1/stream", proxy=None, **keywords)


def over_websocket(server, sent, **keywords):
    answers = []
    with open_socket(server, **keywords) as socket, suppress(ConnectionClosed):

        def send():
            with suppress(ConnectionClosed):
                for item in sent:
                    socket.send(json.dumps(item) if isinstance(item, dict) else item)
                socket.send('{"end": true}')

        threading.Thread(target=send, daemon=True).start()
        while True:
            answers += json.loads(socket.recv(100)).items()
    return answers


def only(kind, answers):
    return [fields for found, fields in answers if found == kind]
