"""The studies of ini/encryptors.ini against Ethernet's arithmetic."""

import pytest

from rekeysim import RekeysimError, read_vectors
from rekeysim._config import list_configs
from rekeysim._paths import studies_dir
from scenarios import simulate


def on_inet(folder, config, where, *overrides):
    return simulate(folder, "encryptors", config, *overrides, engine="inet", filter=where)


@pytest.mark.parametrize("config", sorted(set(list_configs("encryptors")) - {"General"}))
def test_the_embedded_engine_refuses_each_study_and_points_to_inet(tmp_path, config):
    with pytest.raises(RekeysimError, match=r"encryptors.ini:\d+: .*not have Ethernet.*Use --engine inet"):
        simulate(tmp_path, "encryptors", config)


@pytest.mark.inet
def test_a_shim_on_every_32nd_frame_costs_a_32nd_on_the_wire(tmp_path):
    where = '$scenario == "encryptors" && $shimRate == 32'
    # A 32nd of 8 bytes would cost half a segment in 4 ms, which no run could tell from nothing.
    long_shim = ("--*.*Encryptor.shimLength=128B", "--**.tcp.mss=1332")
    run = on_inet(tmp_path, "L2Throughput", where, "--sim-time-limit=107ms", *long_shim).iloc[0]
    one_segment = 1320 * 8 / 0.004
    assert run.goodput == pytest.approx(10e9 * 1320 / (1410 + 128 / 32), abs=one_segment)
    assert run.packetsDroppedInQueue == run.packetsOutOfSync == 0


@pytest.mark.inet
def test_a_config_that_extends_streams_fills_the_link(tmp_path):
    study = tmp_path / "own.ini"
    study.write_text(
        f"include {studies_dir()}/encryptors.ini\n"
        "[Config Own]\nextends = Streams\nwarmup-period = 102ms\nsim-time-limit = 103ms\n"
    )
    run = simulate(tmp_path / "results", str(study), "Own", engine="inet").iloc[0]
    assert run.goodput == pytest.approx(10e9 * 1440 / 1538, abs=1440 * 8 / 0.001)


@pytest.mark.inet
def test_vector_recording_gives_each_encryptors_keys(tmp_path):
    options = ("--sim-time-limit=3.5s", "--**.vector-recording=true")
    on_inet(tmp_path, "L2Rotation", "$keyRate == 2000 && $keyInterval == 1", *options)
    keys = read_vectors(tmp_path, name="masterKey").groupby("module").value.agg(list)
    assert list(keys) == [[0, 1, 2, 3]] * 2  # key 0 is in use when the warm-up ends


@pytest.mark.inet
@pytest.mark.parametrize("keys_per_request", [1, 8])
def test_the_delivery_bounds_the_key_changes(tmp_path, keys_per_request):
    """A call takes 5 ms at each end, and the IDs 10 ms between them, so a request's last key lasts 20 ms."""
    options = (
        "--*.qkd.capacity=1000000b",
        "--*.qkd.initialStock=1000000b",
        f"--*.qkd.keysPerRequest={keys_per_request}",
        "--*.*Encryptor.keyInterval=5ms",
        "--sim-time-limit=2s",
    )
    run = on_inet(tmp_path, "L2Starvation", '$outage == 2 && $starvationPolicy == "keep"', *options).iloc[0]
    cycle = 0.005 * (keys_per_request - 1) + 0.02
    assert run.keyChanges == pytest.approx(2 * keys_per_request / cycle, abs=2)


@pytest.mark.inet
def test_the_key_rate_bounds_the_key_changes(tmp_path):
    thin = ("--*.alice.app[0].dataRate=100kbps", "--*.qkd.initialStock=0b", "--warmup-period=11s")
    runs = on_inet(
        tmp_path, "L2Rotation", "$keyRate == 2000 && ($keyInterval == 0.1 || $keyInterval == 1)", *thin
    )
    changes = runs.groupby("keyInterval").keyChanges.sum()
    assert changes[0.1] == pytest.approx(50 * 2000 / 256, rel=0.02)
    assert changes[1] == pytest.approx(2 * 50, abs=2)


@pytest.mark.inet
def test_a_frame_is_deciphered_only_if_none_was_lost_since_its_shim(tmp_path):
    run = on_inet(tmp_path, "L2ShimLoss", "$shimRate == 32 && $frameLoss == 0.01", "--repeat=1").iloc[0]
    expected = sum(0.99**frames for frames in range(1, 33)) / 32
    # Three standard errors of 167 groups of frames.
    assert run.decipheredRatio == pytest.approx(expected, abs=0.07)
    assert run.packetsOutOfSync > 5 * run.packetsLostOnLink > 0
