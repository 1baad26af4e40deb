"""The type Strongswan against two daemons of strongSwan, as the testbed measured them."""

from collections.abc import Iterator

import pandas as pd

from rekeysim._paths import project_root
from rekeysim._validate.check import Bench, Check

_SOURCE = "strongSwan 5.9.8"
_IP_AND_UDP = 28
_MARKER = 4
_POINTS = 3
_SHARE = 0.1
_RACE = (
    "a race between one peer's timer and the other's request. It is decided by our choice that "
    "handling a message takes longer than a Diffie-Hellman operation."
)
#: Why a row differs, by case, loss and figure.
_REASONS: dict[tuple[str, float, str], str] = {
    ("10s-defaults", 0, "controlKbps"): (
        "The daemons' timing varies, so about one rekeying in seven collides and is made twice. "
        "Our processing times are constant, and none does. The figure lies within the measurement's interval."
    ),
}


def checks(bench: Bench) -> Iterator[Check]:
    yield from _sizes(bench)
    # Without loss a run hardly varies, and costs the most.
    ours = pd.concat([_figures(bench, "$loss == 0", 120, 2), _figures(bench, "$loss > 0", 600, 8)])
    for row in pd.read_csv(project_root() / "testbed" / "results" / "strongswan.csv").to_dict("records"):
        case, loss = row["case"], row["loss"]
        if (case, loss) not in ours.index or row.get("delayMs", 15) != 15:
            continue
        for column, name, tolerance in (
            ("deliveredPercent", "delivered (%)", max(_POINTS, row["deliveredHalfWidth"])),
            ("rekeysPerSecond", "rekeyings a second", _SHARE * row["rekeysPerSecond"]),
            ("controlKbps", "control traffic (kbit/s)", _SHARE * row["controlKbps"]),
        ):
            is_race = case == "10s-defaults" and column != "deliveredPercent"
            yield Check(
                f"{case}, {loss:.0%} loss: {name}",
                _SOURCE,
                row[column],
                ours[column][case, loss],
                tolerance,
                "assumed" if is_race else "predicted",
                rests_on=_RACE if is_race else "",
                reason=_REASONS.get((case, loss, column), ""),
            )

    hybrid = _figures(
        bench, '$loss == 0 && $case == "fastest"', 30, 1, '**.additionalKeyExchanges="mlkem768"'
    )
    for name, expected, column in (
        ("rekeyings a second", 10.2, "rekeysPerSecond"),
        ("control traffic (kbit/s)", 277, "controlKbps"),
    ):
        name_in_full = f"fastest with ML-KEM-768, 0% loss: {name}"
        yield Check(
            name_in_full, "strongSwan 6.1.0", expected, hybrid[column].item(), _SHARE * expected, "predicted"
        )


def _figures(bench: Bench, where: str, seconds: int, runs: int, *overrides: str) -> pd.DataFrame:
    """The testbed's figures for each case and loss."""
    span = (f"sim-time-limit={1 + seconds}s", "warmup-period=1s", f"repeat={runs}")
    scalars = bench.scalars("strongswan", "Measured", *span, *overrides, where=where)
    means = scalars.pivot_table(index=["case", "loss"], columns="name", values="value")
    return pd.DataFrame(
        {
            "deliveredPercent": 100 * means["decipheredRatio"],
            "rekeysPerSecond": means["keyChanges"] / 2 / seconds,
            "controlKbps": 8 * means["controlBytes"] / 1000 / seconds,
        }
    )


def _sizes(bench: Bench) -> Iterator[Check]:
    for name, sizes, markers, limit in (
        ("IKE_SA_INIT (B)", (264, 272), 0, "20ms"),
        ("IKE_SA_INIT and the IKE_AUTH request (B)", (264, 272, 237), 1, "40ms"),
    ):
        run = bench.means("strongswan", "General", "repeat=1", "warmup-period=0s", f"sim-time-limit={limit}")
        expected = sum(sizes) + len(sizes) * _IP_AND_UDP + markers * _MARKER
        yield Check(name, _SOURCE, expected, run["controlBytes"], 0, "verified")
