"""The figures of Marksteiner, Rainer and Maurhart, and the lengths of ESP packets."""

from collections.abc import Iterator

from rekeysim._validate.check import Bench, Check

_CLEAN_LINK = ("repeat=1", "**.link.delay=0s", "**.link.dropProbability=0", '**.controlTransport="udp"')
_FAST_LINK = (*_CLEAN_LINK, "**.link.datarate=100Gbps")
# What strongSwan's test suite expects for an inner packet of 148 bytes.
_ESP_BYTES = {
    "aes128gcm16": 184,
    "chacha20poly1305": 184,
    "aes128ccm12": 180,
    "aes256cbc-sha256": 200,
    "aes256cbc-sha384": 208,
    "aes256cbc-sha512": 216,
    "null-sha256": 176,
}


def checks(bench: Bench) -> Iterator[Check]:
    yield from _simulation(bench)
    yield from _shortest_period(bench)
    yield from _longest_period(bench)
    yield from _omitted_requests(bench)
    yield from _esp_lengths(bench)


def _simulation(bench: Bench) -> Iterator[Check]:
    def mean(metric: str, sas: int, interval: int) -> float:
        point = f"$installedSas=={sas} && $keyInterval=={interval} && $dataRate==1.5"
        return bench.means("rrp", "TableIII", where=point)[metric]

    transport = "control over TCP with INET's defaults. The paper names TCP for its prototype only."
    for name, expected, measured, tolerance in (
        ("deciphered at 5 SAs, 200 ms (%)", 80, 100 * mean("decipheredRatio", 5, 200), 5),
        ("goodput at 15 SAs, 100 ms (Mbit/s)", 1.1, mean("goodput", 15, 100) / 1e6, 0.12),
        ("goodput at 15 SAs, 200 ms (Mbit/s)", 1.35, mean("goodput", 15, 200) / 1e6, 0.07),
    ):
        yield Check(name, "Marksteiner VIII", expected, measured, tolerance, "reproduced", rests_on=transport)


def _shortest_period(bench: Bench) -> Iterator[Check]:
    """Both masters ask for keys far faster than 12,500 bit/s supplies them."""
    seconds = 10
    run = bench.means(
        "rrp",
        "General",
        *_FAST_LINK,
        "warmup-period=2s",
        f"sim-time-limit={2 + seconds}s",
        "**.dataRate=100Mbps",
        '**.dataSuite="aes128ccm12"',
        "**.keyInterval=1ms",
        '*.qkd.typename="ConstantRateKeySource"',
        "*.qkd.keyRate=12500bps",
    )
    source = "Marksteiner III"
    yield Check("data bits per key bit at 100 Mbit/s", source, 8000, run["dataBitsPerKeyBit"], 80, "verified")
    yield Check(
        "shortest period of 128-bit keys (ms)",
        source,
        20,
        1000 * seconds / (run["keyChanges"] / 2),
        1,
        "verified",
        reason="The paper counts 128 bits a change. AES-CCM also needs 24 bits of salt, and the control "
        "channel has keys of its own.",
    )


def _longest_period(bench: Bench) -> Iterator[Check]:
    timing = ("warmup-period=10ms", "sim-time-limit=60ms")
    rate = bench.means("rrp", "General", *_FAST_LINK, *timing, "**.dataRate=10Gbps")["goodput"]
    source = "Marksteiner III"
    yield Check(
        "time to send 2^39 bits at 10 Gbit/s (s)",
        source,
        64,
        2**39 / rate,
        3,
        "verified",
        reason="The paper rounds 10 Gbit/s down to 2^33 bit/s. Its upper bound of 60 s is 5 s too long.",
    )
    yield Check(
        "time to send 2^32 blocks of 64 bits at 10 Gbit/s (s)",
        source,
        0.5,
        2**32 * 64 / rate,
        0,
        "verified",
        bound="upper",
        reason='The paper\'s "under half a second" counts bits as blocks.',
    )


def _omitted_requests(bench: Bench) -> Iterator[Check]:
    source = "Marksteiner VII"
    single = bench.means("rrp", "OmitSingle", "repeat=3", where="$omitAfter==10 && $installedSas==50")
    yield Check(
        "pings answered, single omissions (%)",
        source,
        100,
        100 * single["pingAnsweredRatio"],
        0.1,
        "verified",
        rests_on="a link that loses nothing and 25 SAs ahead, with which one omission cannot cost a packet.",
    )

    # The paper's "queue size" of 50 is either the slave's window, or the master's queue, which is half of it.
    window, queue = (bench.means("rrp", "OmitBurst", where=f"$installedSas=={sas}") for sas in (50, 100))
    cycles = window["keyChanges"] / 2 / (200 + 50)
    yield Check(
        "resets a cycle, 50 of 250 omitted",
        source,
        1,
        window["resets"] / cycles,
        0.05,
        "assumed",
        rests_on="maxCatchUp = 50, our reading of the paper's queue size. The gap is 51 keys, so with 51 "
        "there is no reset.",
    )
    both_ways = (99.74 + 99.36) / 2
    name = "pings answered, 50 of 250 omitted, {} (%)"
    half_the_spread = 0.2
    yield Check(
        name.format("master's queue of 50"),
        source,
        both_ways,
        100 * queue["pingAnsweredRatio"],
        half_the_spread,
        "predicted",
        reason="Only the reset's round trip is lost. The model takes no time to refill its SAs.",
    )
    yield Check(
        name.format("slave's window of 50"),
        source,
        both_ways,
        100 * window["pingAnsweredRatio"],
        half_the_spread,
        "predicted",
        reason="Only 25 of these SAs lie ahead, so 25 periods of every 250 are out of sync. The paper's "
        "figures lie nearer to a queue of 50 at the master.",
    )


def _esp_lengths(bench: Bench) -> Iterator[Check]:
    """At 8,000 bit/s a byte takes 1 ms, so the latency of one packet on an idle link gives its length."""
    outer_ip_and_ppp_bytes = 20 + 7
    for suite, expected in _ESP_BYTES.items():
        run = bench.means(
            "rrp",
            "General",
            *_CLEAN_LINK,
            "sim-time-limit=11s",
            "**.link.datarate=8000bps",
            '**.rekeying.mode="tunnel"',
            f'**.dataSuite="{suite}"',
            "**.keyInterval=30s",
            "**.controlKeyInterval=30s",
            "**.messageLength=120B",
            "**.dataRate=1bps",
            "**.app[0].startTime=10s",
        )
        length = round(1000 * run["latency"] - outer_ip_and_ppp_bytes, 6)
        name = f"ESP length of 148 B under {suite} (B)"
        yield Check(name, "strongSwan's tests", expected, length, 0, "verified")
