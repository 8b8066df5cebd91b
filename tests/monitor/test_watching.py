"""The real command, with real servers on loopback."""

import base64
import json
import ssl
import subprocess
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler

import httpx
import pytest
import trustme

from earscape.errors import InvalidOptionError, UnreachableError
from earscape.monitor.store.alerts import Alert, AlertKind
from earscape.monitor.watch.addresses import parse_addresses
from earscape.monitor.watch.live import StreamClock
from earscape.monitor.watch.network import stream_blocks, without_secrets
from earscape.monitor.watch.target import Target
from earscape.monitor.watch.watcher import watching
from tests.monitor.support import (
    MODEL,
    free_port,
    http_server,
    is_listening,
    record,
    rows,
    running,
    sound,
    spans,
    until,
)
from tests.support.needs import library, program
from tests.support.sounds import encoded, forest, saved, saw, silence, with_data_size


@contextmanager
def started(*command, port=None, **streams):
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | streams
    with subprocess.Popen([program(command[0]), *map(str, command[1:])], **quiet) as process:
        try:
            until(lambda: port is None or is_listening(port))
            yield process
        finally:
            process.kill()


def mediamtx(folder, port):
    user = {"user": "ranger", "pass": "camera-secret"}
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "playback"), False)
    settings |= {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [user | {"permissions": [{"action": "publish"}, {"action": "read"}]}],
        "paths": {"ridge": None},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    return started("mediamtx", folder / "mediamtx.yml", port=port)


def mosquitto(folder, port, admits="true"):
    settings = f"listener {port} 127.0.0.1\nallow_anonymous {admits}\n"
    (folder / "mosquitto.conf").write_text(settings)
    return started("mosquitto", "-c", folder / "mosquitto.conf", port=port)


def assert_no_secret(folder):
    for path in [*folder.glob("watch-*.log"), *(folder / "store").glob("earscape.sqlite*")]:
        assert b"-secret" not in path.read_bytes(), path


def test_a_kill_loses_nothing_and_repeats_no_alert(tmp_path, models, webhook):
    store = tmp_path / "store"
    samples = sound(60, (26, 34))
    record(tmp_path / "north", sound(20, (5, 15)), -1000)
    command = ["watch", tmp_path / "north", "--store", store, "--model", MODEL, "--models", models]
    command += ["--settle-s", 0, "--notify", webhook.url, "--attach-clips"]
    with running(tmp_path, *command):
        until(lambda: rows(store, "alerts", "sent_at"))
        webhook.is_down = True
        record(tmp_path / "north", samples[: len(samples) // 2])
        record(tmp_path / "north/ridge", sound(20, (5, 15)))
        until(lambda: len(rows(store, "files")) == 3 and webhook.refusals)
    webhook.is_down = False
    record(tmp_path / "north", samples[len(samples) // 2 :], 30)
    with running(tmp_path, *command) as watcher:
        until(
            lambda: len(rows(store, "files")) == 4 and not rows(store, "alerts", "sent_at IS NULL")
        )
        metrics = httpx.get(f"{watcher.url}/metrics", trust_env=False).text
        assert watcher.stop() == 0
    assert sorted(webhook.titles()) == ["Chainsaw at north"] * 2 + ["Chainsaw at ridge"]
    assert spans(store).ravel() == pytest.approx([-995, -985, 5, 15, 26, 34], abs=1)
    assert base64.b64decode(webhook.alerts[0]["attachments"][0]["base64"]).startswith(b"fLaC")
    assert "earscape_watch_alerts_waiting 0.0" in metrics
    assert 'earscape_watch_audio_seconds_total{source="north"}' in metrics
    assert_no_secret(tmp_path)


def test_rtsp_to_mqtt_with_both_servers_down_at_first(tmp_path):
    store = tmp_path / "store"
    rtsp_port, mqtt_port = free_port(), free_port()
    url = f"rtsp://ranger:camera-secret@127.0.0.1:{rtsp_port}/ridge"
    (tmp_path / "saw.wav").write_bytes(saved(forest(60) + saw(60)))
    publish = [
        "ffmpeg",
        "-v",
        "error",
        "-readrate",
        3,
        "-stream_loop",
        -1,
        "-i",
        tmp_path / "saw.wav",
    ]
    publish += ["-c:a", "aac", "-f", "rtsp", "-rtsp_transport", "tcp", url]
    command = ["watch", f"ridge={url}", "--store", store, "--dead-after-s", 2]
    broker = f"mqtt://ranger:broker-secret@127.0.0.1:{mqtt_port}/alerts?retain=yes"
    heard = tmp_path / "heard.txt"
    with running(tmp_path, *command, EARSCAPE_NOTIFY=broker) as watcher, ExitStack() as servers:
        until(lambda: "waits in the store" in watcher.log.read_text())
        servers.enter_context(mosquitto(tmp_path, mqtt_port))
        subscribe = ["mosquitto_sub", "-h", "127.0.0.1", "-p", mqtt_port, "-t", "alerts"]
        servers.enter_context(started(*subscribe, stdout=servers.enter_context(heard.open("wb"))))
        until(lambda: "ridge has stopped sending audio" in heard.read_text())
        for connections in (1, 2):
            with mediamtx(tmp_path, rtsp_port), started(*publish):
                until(
                    lambda n=connections: len(spans(store)) >= n and "is back" in heard.read_text()
                )
        until(lambda: "Chainsaw at ridge" in heard.read_text())
        assert watcher.stop() == 0
    assert "Cause: Connection refused." in heard.read_text()
    assert heard.read_text().count("Chainsaw at ridge") == 1
    assert "secret" not in heard.read_text()
    assert_no_secret(tmp_path)


def test_an_alert_that_a_broker_refuses_does_not_count_as_sent(tmp_path):
    port = free_port()
    target = Target(f"mqtt://127.0.0.1:{port}/alerts", 1)
    alert = Alert(AlertKind.INCIDENT, "Chainsaw", "Source: ridge")
    with mosquitto(tmp_path, port, admits="false"):
        assert not target.send(alert, None)
    with mosquitto(tmp_path, port):
        until(lambda: target.send(alert, None))
    assert not target.send(alert, None)


def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    authority = trustme.CA()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    class Radio(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(saved(sound(3)))

    with http_server(Radio, tls) as port:
        with pytest.raises(UnreachableError):
            next(stream_blocks(f"https://localhost:{port}/live"))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert next(stream_blocks(f"https://localhost:{port}/live")).rate_hz == 16000


def test_http_streams_that_fail_go_silent_or_have_a_saw(open_watcher, webhook, tmp_path, caplog):
    (tmp_path / "private.wav").write_bytes(saved(sound(20, (5, 15))))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\nfile:{tmp_path}/private.wav\n"
    bodies = {
        "/saw": encoded(sound(20, (5, 15)), "mp3", "libmp3lame", seekable=False),
        "/dead": with_data_size(saved(silence(20)), 0xFFFFFFFF),
        "/list.m3u8": f"{playlist}#EXT-X-ENDLIST\n".encode(),
    }

    class Radio(BaseHTTPRequestHandler):
        def do_GET(self):
            body = bodies.get(self.path.partition("?")[0])
            self.send_response(200 if body else 401)
            self.end_headers()
            self.wfile.write(body or b"")

    with http_server(Radio) as port, open_watcher(notify=[webhook.url], dead_after_s=3) as context:
        paths = ("saw", "dead", "locked", "list.m3u8")
        urls = [f"{p}=http://me:radio-secret@127.0.0.1:{port}/{p}?token=url-secret" for p in paths]
        with watching(context, parse_addresses(urls, None)):
            wanted = {"Chainsaw at saw", "dead sends only digital silence"}
            wanted |= {f"{name} has stopped sending audio" for name in paths[2:]}
            until(lambda: wanted <= set(webhook.titles()) and len(spans(tmp_path / "store")) > 1)
        assert context.sources["list.m3u8"].heard_s == 0
    assert webhook.titles().count("Chainsaw at saw") == 1
    assert "401 Unauthorized" in json.dumps(webhook.alerts)
    assert "-secret" not in json.dumps(webhook.alerts) + caplog.text
    assert_no_secret(tmp_path)


def test_a_folder_that_stops_is_reported_once_even_across_a_restart(
    open_watcher, webhook, tmp_path
):
    (tmp_path / "north").mkdir()
    addresses = parse_addresses([str(tmp_path / "north")], None)
    settings = {"notify": [webhook.url, "json://127.0.0.1:%d" % free_port()]}  # noqa: UP031
    with open_watcher(**settings, dead_after_s=0.1) as context, watching(context, addresses):
        until(lambda: webhook.alerts)
    with open_watcher(**settings) as context, watching(context, addresses):
        with pytest.raises(Exception, match="Another `earscape watch`"), open_watcher():
            pass
        record(tmp_path / "north", sound(5))
        until(lambda: len(webhook.alerts) > 1)
    assert webhook.titles() == ["north has stopped sending audio", "north is back"]
    assert len(rows(tmp_path / "store", "alerts", "sent_at IS NULL")) == 2  # for the other target


def test_the_microphone(tmp_path, models):
    """PortAudio records from an ALSA device that plays a file, whatever the rate that it picks."""
    library("portaudio")
    hum = sound(120, (0, 120), saw_hz=100)
    (tmp_path / "hum.raw").write_bytes((hum * 32767).astype("<i2").tobytes())
    device = f'type file slave.pcm null file "/dev/null" infile "{tmp_path}/hum.raw" format raw'
    (tmp_path / "alsa.conf").write_text(f"pcm.null {{ type null }}\npcm.default {{ {device} }}")
    store = tmp_path / "store"
    command = ["watch", "microphone", "--store", store, "--model", MODEL, "--models", models]
    with running(tmp_path, *command, ALSA_CONFIG_PATH=str(tmp_path / "alsa.conf")) as watcher:
        until(lambda: rows(store, "events", "clip_bytes"))
        assert watcher.stop() == 0
    assert rows(store, "sources")[0]["name"] == "microphone"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:p@ss@cam:554/live", "rtsp://cam:554/live"),
        ("rtsp://cam/monitor?channel=2&password=1234", "rtsp://cam/monitor?channel=2"),
        ("rtsp://cam/user=me&password=x&stream=0.sdp", "rtsp://cam/"),
        ("https://[::1]/a.mp3#key", "https://[::1]/a.mp3"),
    ],
)
def test_an_address_loses_its_secrets(url, shown):
    assert without_secrets(url) == shown


@pytest.mark.parametrize(
    "argument",
    ["rtsp://me:a/secret@cam/1", "rtsp://me:12#secret@cam", "rtsp:/me:secret@cam", "ftp://secret"],
)
def test_a_wrong_address_is_refused_without_being_quoted(argument):
    with pytest.raises(InvalidOptionError) as refusal:
        parse_addresses([argument], None)
    assert "secret" not in str(refusal.value)


def test_a_wrong_target_is_refused_without_being_quoted(open_watcher, tmp_path, caplog):
    with pytest.raises(InvalidOptionError) as refusal, open_watcher(notify=["jsno://me:secret@a"]):
        pass
    assert "secret" not in str(refusal.value) + caplog.text
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("speed", [0.999, 1.001])
def test_a_streams_clock_follows_drift_and_not_delays(speed):
    clock = StreamClock()
    began = time.time()
    for second in range(1, 20_001):
        stall_s = -second % 10  # the audio comes in bursts
        clock.advance(1, began + second / speed + stall_s)
    assert clock.time_of(19_995).timestamp() == pytest.approx(began + 19_995 / speed, abs=0.2)
