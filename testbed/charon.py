"""strongSwan's daemon on a host, with its own configuration, /run and control socket."""

import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass

from .lab import Lab, MeasurementError, call
from .network import Host

INSTALL = (
    "On Debian, install strongswan-charon, strongswan-swanctl, libcharon-extra-plugins "
    "and libstrongswan-standard-plugins."
)
_FOLDERS = (
    "/usr/lib/ipsec:/usr/libexec/ipsec:/usr/libexec/strongswan:/usr/lib/strongswan:/usr/local/libexec/ipsec"
)
_PRIORITY = 10
_START_SECONDS = 30

# A plugin with "!" must load. kernel-libipsec stands before kernel-netlink, so that it takes ESP.
_SETTINGS = """
charon {{
    load = random nonce! openssl kdf kernel-libipsec! kernel-netlink socket-default! vici!
    plugins {{
        vici {{
            socket = {socket}
        }}
    }}
    filelog {{
        stderr {{
            default = 0
            job = 1
            lib = 1
            enc = 1
            net = 1
            flush_line = yes
        }}
    }}
}}
swanctl {{
    load = random
}}
"""

_CONNECTION = """
connections {{
    testbed {{
        version = 2
        mobike = no
        local_addrs = {own.host.address}
        remote_addrs = {other.host.address}
        proposals = aes256gcm16-prfsha256-ecp256
        local {{
            auth = psk
            id = {own.name}
        }}
        remote {{
            auth = psk
            id = {other.name}
        }}
        children {{
            tunnel {{
                local_ts = {own.inner_address}/32
                remote_ts = {other.inner_address}/32
                esp_proposals = aes256gcm16-ecp256
                {limits}
            }}
        }}
    }}
}}
secrets {{
    ike {{
        secret = a-key-that-protects-nothing
    }}
}}
"""


@dataclass(frozen=True)
class Gateway:
    name: str
    host: Host
    inner_address: str


def program() -> str:
    found = shutil.which("charon", path=_FOLDERS) or shutil.which("charon")
    if not found or not shutil.which("swanctl"):
        missing = "swanctl" if found else "charon"
        raise MeasurementError(f"strongSwan's {missing} is missing. {INSTALL} Or give --part tcp bulk.")
    return found


def version() -> str:
    return call(program(), "--version").split()[-1]


def check() -> None:
    """Start a daemon once, which shows whether its plugins are there."""
    with Lab() as lab:
        Charon(Host(lab, "192.0.2.1"))


class Charon:
    def __init__(self, host: Host) -> None:
        self._folder = host.lab.new_folder()
        settings = self._folder / "strongswan.conf"
        self._uri = f"unix://{self._folder}/vici"
        self._environment = ["env", f"STRONGSWAN_CONF={settings}", f"SWANCTL_DIR={self._folder}"]
        settings.write_text(_SETTINGS.format(socket=self._uri))
        # The path of its PID file is fixed.
        with_own_run = ["unshare", "--mount", "sh", "-c", 'mount -n -t tmpfs tmpfs /run && exec "$0"']
        with host.entered():
            self._process = host.lab.start(
                "charon", [*self._environment, *with_own_run, program()], _PRIORITY
            )
        self._wait_for_start()

    def _wait_for_start(self) -> None:
        """Its control socket appears earlier, even when a later plugin then fails."""
        deadline = time.monotonic() + _START_SECONDS
        while "worker threads" not in self._process.errors.read_text():
            if self._process.child.poll() is not None:
                raise MeasurementError(f"{self._process.failure()}\nA plugin may be missing. {INSTALL}")
            if time.monotonic() > deadline:
                raise MeasurementError(f"charon did not start within {_START_SECONDS} s.")
            time.sleep(0.02)

    def _swanctl(self, *arguments: str) -> None:
        call(*self._environment, "swanctl", *arguments, "--uri", self._uri)

    def configure(self, own: Gateway, other: Gateway, limits: str) -> None:
        """`limits` are settings of the child SA, with spaces between them. There are no others."""
        settings = {"rekey_time": "0"} | dict(setting.split("=") for setting in limits.split())
        lines = "\n".join(f"{name} = {value}" for name, value in settings.items())
        (self._folder / "swanctl.conf").write_text(_CONNECTION.format(own=own, other=other, limits=lines))
        self._swanctl("--load-all", "--noprompt")

    def initiate(self) -> None:
        self._swanctl("--initiate", "--child", "tunnel", "--loglevel", "0")

    def stop(self) -> str:
        """Return its log."""
        if self._process.child.poll() is not None:
            raise self._process.failure()
        self._process.child.kill()
        self._process.child.wait()
        return self._process.errors.read_text()


@dataclass(frozen=True, order=True)
class Message:
    exchange: str
    kind: str
    payloads: str
    size: int


def received_messages(log: str) -> Iterator[Message]:
    """Each line starts with the number of a thread, which logs a packet's size and then its payloads."""
    sizes = {}
    for line in log.splitlines():
        if found := re.match(r"(\d+)\[NET\] received packet: .* \((\d+) bytes\)", line):
            sizes[found[1]] = int(found[2])
        elif found := re.match(r"(\d+)\[ENC\] parsed (\w+) (request|response) \d+ \[(.*)\]", line):
            yield Message(found[2], found[3], found[4].strip(), sizes[found[1]])
