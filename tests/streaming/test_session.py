from earscape import ListenConfig
from tests.support.streams import opus_packets


def test_held_opus_packets_do_not_delay_a_window(engine):
    session = engine.listen(ListenConfig(encoding="opus"))
    delays_s = [
        0.02 * count - message.end_s
        for count, packet in enumerate(opus_packets("mono"), 1)
        for message in session.push(packet)
    ]
    assert len(delays_s) > 18
    assert max(delays_s) < 0.1  # the resampler's own wait, and a packet
