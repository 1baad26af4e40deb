"""Draws a config from a seed: any protocol, key source, store, delivery, network, link and traffic.

A storm of loss, cuts, reordering, overload, restarts and outages ends at `calm`. Most configs have settings
that suit the calm network, so their tunnels must come back in step. A `wild` one may also have timers that
are too short, too little key, wrong secrets or loss without end, and need only run and count rightly.
"""

import random
from dataclasses import dataclass

from rekeysim._paths import studies_dir

PROTOCOLS = ("RapidRekeying", "Ikev2", "Ikev2Ppk", "Ipseq", "Mkmp", "Herald")
SOURCES = ("Unlimited", "ConstantRate", "Block", "Bb84", "Measured", "RelayChain", "Replay")
DELIVERIES = ("direct", "etsi014", "etsi004")
ESP_SUITES = ("aes128gcm16", "aes256gcm16", "chacha20poly1305", "aes256ccm12", "aes256cbc-sha512")
OTHER_SUITES = ("null-sha256", "ah-sha256")
IPST_SUITES = ("ipst-des-md5", "ipst-des", "ipst-md5", "ipst-none")
# The seconds at the end of a run that are judged. Every key and timer that is drawn lasts less.
WINDOW = 25
# The seconds in which a store gets over its slow start and its backlog.
REFILL = 30
LONGEST_KEY_BITS = 768
PACKETS_PER_SECOND = 20


@dataclass(frozen=True)
class Needs:
    """What a protocol's settings ask for, by its manual. Times are in seconds."""

    # Of QKD key, for one tunnel.
    bits_per_second: float
    # From a calm network with key in store until its timers have mended everything.
    patience: float
    # Of the packets that it deciphers when it is in step.
    share: float = 1


class Mixed:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.settings = {}
        # These take turns, so that a few seeds bring each protocol together with each of the others.
        self.protocol = PROTOCOLS[seed % 6]
        self.delivery = DELIVERIES[seed // 6 % 3]
        self.gateways = seed // 18 % 2 == 1
        self.source = SOURCES[seed % 7]
        self.wild = seed % 5 == 4
        self.calm = self.pick(5, 12, 30)
        self.delay = self.pick(0.0002, 0.005, 0.02, 0.1, 0.27, wild=(0, 1.5))
        # With the time that a packet may wait behind others.
        self.round_trip = 2 * self.delay + 0.1
        self.tunnels = self.pick(1, 2, 3) if self.gateways else 1
        self.policy = self.pick("keep", "hold")
        # A kept key or a stretched period outlasts a short supply, if both ends get each key at once.
        outlasts = self.policy == "keep" or self.protocol == "RapidRekeying"
        self.scarce = outlasts and self.delivery == "direct" and self.chance(0.7)
        self.lag = self.interface()
        self.network()
        self.traffic()
        self.set(
            "**.rekeying*",
            typename=f'"{self.protocol}"',
            starvationPolicy=f'"{self.policy}"',
            maxKeyAge=f"{self.pick(10, 20, wild=(0.01, 1))}s",
            mode='"tunnel"' if self.gateways else self.word("transport", "tunnel"),
            dataSuite=self.word(
                *ESP_SUITES, *OTHER_SUITES, *(() if self.protocol == "Ipseq" else IPST_SUITES)
            ),
        )
        self.needs = getattr(self, self.protocol.lower())()
        self.supply(self.tunnels * self.needs.bits_per_second)
        self.judged_from = round(self.calm + REFILL + self.needs.patience)
        # With a warm-up, the counters cover just the judged window. Without, they cover the storm too.
        self.warmup = self.pick(0, self.judged_from)
        self.set(
            "*.metrics",
            disturbanceEnd=f"{self.judged_from}s",
            recoveryWindow=f"{WINDOW}s",
            recoveryShare=self.needs.share,
        )
        # An MKMP peer that has lost a QKD master key needs there to be a next one.
        has_one_master_key = self.protocol == "Mkmp" and all(
            self.settings[f"**.rekeying*.{name}"] == value
            for name, value in (("masterKeySource", '"qkd"'), ("masterKeyLifetime", "0s"))
        )
        if self.protocol in ("RapidRekeying", "Mkmp", "Herald") and not has_one_master_key:
            self.restarts()

    def ini(self):
        head = (
            f"include {studies_dir() / 'common.ini'}",
            "[Config Mixed]",
            f"network = rekeysim.simulations.{'Gateways' if self.gateways else 'PointToPoint'}",
            f"seed-set = {self.seed}",
            f"warmup-period = {self.warmup}s",
            # One second is left for the window to start at a packet, so it cannot end before a late stall.
            f"sim-time-limit = {self.judged_from + WINDOW + 1}s",
        )
        return "\n".join((*head, *(f"{key} = {value}" for key, value in self.settings.items()), ""))

    def pick(self, *fitting, wild=()):
        return self.random.choice(wild if wild and self.wild and self.chance(0.3) else fitting)

    def word(self, *fitting, wild=()):
        return f'"{self.pick(*fitting, wild=wild)}"'

    def flag(self):
        return self.pick("true", "false")

    def chance(self, probability):
        return self.random.random() < probability

    def span(self):
        """A part of the storm."""
        return sorted(ms / 1000 for ms in self.random.sample(range(1, 1000 * self.calm), 2))

    def restarts(self):
        for end in ("alice", "bob"):
            if self.chance(0.25):
                start, stop = self.span()
                self.set(f"*.{end}.rekeying*", restartAt=f"{start}s", restartDuration=f"{stop - start:.3f}s")

    def outage(self):
        return '"{}s..{}s"'.format(*self.span()) if self.chance(0.5) else '""'

    def set(self, module, **values):
        self.settings |= {f"{module}.{name}": value for name, value in values.items()}

    def storm(self, link):
        start, end = self.span()
        loss, cut = self.pick(0, 0.02, 0.1, 0.3, 0.6), self.pick(0, 0.9, 1, 1)
        jitter = self.pick(0, 0, 0.01, 0.2, 2)
        self.set(
            link,
            drawPerPacket="true",
            dropProbability=f"simTime() >= {self.calm}s ? {self.pick(0, wild=(0.05, 0.5))} : "
            f"simTime() >= {start}s && simTime() < {end}s ? {cut} : {loss}",
            delay=f"{self.delay}s + (simTime() < {self.calm - 2}s ? uniform(0s, {jitter}s) : 0s)",
        )

    def network(self):
        self.link_rate = self.pick(10e6, 10e6, 1e9, wild=(64e3, 1e6))
        for end in ("alice", "bob"):
            self.storm(f"*.{end}.pppg$o[0].link")
        self.set("**.link", datarate=f"{self.link_rate}bps")
        self.set("**.link", meanBurstLength=f"{self.pick(0, wild=(0.1, 3))}s", meanBurstGap="5s")
        self.set("**.ppp[*]", **{"queue.packetCapacity": self.pick(200, 1000, wild=(1, 10))})
        self.set("**.ppp[*]", **{"ppp.mtu": f"{self.pick(1280, 1500, 4470, wild=(576,))}B"})
        self.set("**.tcp", nagleEnabled=self.flag(), delayedAcksEnabled=self.flag())
        self.set(
            "**.ipsec",
            replayWindow=self.pick(0, 32, 64, 1024, wild=(1,)),
            perPacketCost=f"{self.pick(0, 20, wild=(50000,))}us",
        )
        if self.gateways:
            self.set("*", numHosts=self.tunnels)
            self.set("**", numTunnels=self.tunnels)
            self.set("**.*Access", **{"rng-0": 6})
            for end in ("alice", "bob"):
                self.set(f"*.{end}.rekeying[*]", traffic=f'"local={end}Host[" + string(index) + "]"')

    def traffic(self):
        """A thin stream each way in every tunnel, which shows whether it is in step, and some more."""
        size = self.pick(40, 500, 1400, 3000, wild=(1, 20000))
        pattern = self.word("constant", "poisson", wild=("onOff",))
        # The size of the datagrams, if they are all the traffic and leave like clockwork.
        self.steady_size = size if pattern == '"constant"' else None
        for end, other in (("alice", "bob"), ("bob", "alice")):
            host = f"*.{end}Host[*]" if self.gateways else f"*.{end}"
            peer = f'"{other}Host[" + string(parentIndex()) + "]"' if self.gateways else f'"{other}"'
            stream = {"typename": '"UdpTrafficSource"', "destAddress": peer}
            rate = f"{8 * size * PACKETS_PER_SECOND}bps"
            apps = [
                {"typename": '"UdpTrafficSink"'},
                {"typename": '"TcpBulkSink"'},
                stream | {"messageLength": f"{size}B", "dataRate": rate, "pattern": pattern},
            ]
            if self.chance(0.2):
                start, _ = self.span()
                times = {"startTime": f"{start}s", "stopTime": f"{min(start + 0.5, self.calm)}s"}
                apps.append(
                    stream | times | {"dataRate": "15Mbps", "pattern": self.word("constant", "onOff")}
                )
            if self.chance(0.2):
                apps.append({"typename": '"PingSource"', "destAddress": peer, "sendInterval": "0.3s"})
            if self.chance(0.2):
                apps.append({"typename": '"TcpBulkSource"', "destAddress": peer, "sendBytes": "5000B"})
            if len(apps) > 3:
                self.steady_size = None
            self.set(host, numApps=len(apps))
            for index, app in enumerate(apps):
                self.set(f"{host}.app[{index}]", **app)

    def serve(self, typename, **values):
        self.set("*", hasServer="true")
        self.set("*.server", numApps=1)
        self.set("*.server.app[0]", typename=f'"{typename}"', **values)

    def interface(self):
        """Gives the longest time that an end waits for a key that is in store."""
        latency, ids = self.pick(0, 0.001, 0.02, wild=(0.5,)), self.pick(0, 0.02, wild=(1,))
        self.set(
            "*.qkd",
            delivery=f'"{self.delivery}"',
            requestLatency=f"{latency}s",
            keyIdDelay=f"{ids}s",
            keysPerRequest=self.pick(1, 1, 8, wild=(128,)),
            pollInterval=f"{self.pick(0.01, 0.1, wild=(5,))}s",
        )
        return 0 if self.delivery == "direct" else 2 * latency + ids

    def supply(self, demand):
        source = self.source
        rate = round(max(demand, 2000) * self.pick(4, 20, wild=(0, 0.01, 0.3, 1)))
        if self.scarce:
            rate = 3000 * self.tunnels
        self.set("*.qkd", typename=f'"{source}KeySource"', outages=self.outage())
        self.set("*.qkd", store=self.word("plain", "q3p"), q3pThreshold=f"{self.pick(128, 1024, 8192)}b")
        if source != "Unlimited":
            capacity = self.pick(max(4 * rate, 100000), 10**8, wild=(1024, 10000))
            block = min(self.pick(rate // 10 + 64, rate + 64, wild=(64, 1000000)), capacity)
            late = 0 if self.scarce else 0.2
            in_blocks = source == "Block" or self.chance(0.3)
            # A jitter of over 1,000 blocks is refused.
            jitter = min(self.pick(0, late, wild=(3,)), 20 * block // (rate + 1)) if in_blocks else 0
            self.set(
                "*.qkd",
                blockSize=f"{block}b",
                inBlocks=str(in_blocks).lower(),
                blockJitter=f"{jitter}s",
                arrivalSkew=f"{self.pick(0, late, wild=(3,))}s",
                capacity=f"{capacity}b",
                initialStock=f"{self.pick(0, 1024)}b",
            )
        relays = self.word("", "10km", "10km, 25km")
        if source in ("ConstantRate", "Block"):
            self.set("*.qkd", keyRate=f"{rate}bps")
        elif source == "Bb84":
            # Up to 40 km, a pulse yields more than 1e-4 bits.
            self.set("*.qkd", pulseRate=f"{rate * 10**4}Hz", distance=f"{self.pick(30, 40, wild=(200,))}km")
            self.set("*.qkd", relayPositions=relays, eavesdropping=self.outage())
            self.set("*.qkd", decoys=self.word("infinite", "vacuumWeak"), interceptedShare=self.pick(0.05, 1))
        elif source == "Measured":
            points = f'"0km: {10 * rate + 1}bps, 50km: {rate + 1}bps"'
            self.set("*.qkd", points=points, distance=f"{self.pick(30, 50)}km", relayPositions=relays)
        elif source == "RelayChain":
            self.set("*.qkd", hopRates=f'"{3 * rate}bps, {rate}bps"', disturbedHop=self.pick(0, 1, 2))
        elif source == "Replay":
            start, end = self.span()
            rows = rf"0,{rate}\n{start},{self.pick(0, rate // 100)}\n{end},{rate}"
            self.set("*.qkd", rateLog=rf'"time (s),key rate (bit/s)\n{rows}"')

    def rapidrekeying(self):
        interval = max(self.pick(0.02, 0.1, 1), 3 * self.lag)
        # Nagle's algorithm and a delayed ACK can hold a request for a round trip and 200 ms.
        ahead = int((2 * self.round_trip + 0.2 + self.lag) / interval) + self.pick(2, 10)
        keepalive, retry = self.pick(3, 10, wild=(0.05,)), self.pick(1, 2, wild=(0.01,))
        control = self.pick(1, 3, 10, wild=(0.02,))
        stretches = (10, 100) if self.scarce and self.policy == "hold" else (0, 0, 0.5, 10, 100)
        self.set(
            "**.rekeying*",
            keyInterval=f"{self.pick(interval, wild=(0.005,))}s",
            maxKeyInterval=f"{self.pick(*stretches, wild=(0, 0.001, 1))}s",
            installedSas=self.pick(2 * ahead + 1, wild=(1, 2, 5)),
            maxCatchUp=self.pick(2, 2 * ahead, 1000, wild=(1,)),
            controlTransport=self.word("tcp", "udp"),
            advanceOnData=self.flag(),
            controlKeyInterval=f"{control}s",
            installedControlSas=self.pick(2, 3, 8),
            keepaliveTimeout=f"{keepalive}s",
            retryInterval=f"{retry}s",
            targetDataBitsPerKeyBit=self.pick(0, wild=(1, 1000)),
            keyFailureProbability=self.pick(0, wild=(0.01, 0.5)),
            omitCount=self.pick(0, 1, wild=(50,)),
        )
        return Needs(2 * LONGEST_KEY_BITS * (1 / interval + 1 / control), 3 * keepalive + 3 * retry + 10)

    def ikev2(self):
        timeout, tries = self.round_trip + self.pick(0.5, 1), self.pick(1, 3, wild=(0,))
        base, dpd = self.pick(1, 1.8), self.pick(2, 10, wild=(0, 0.05))
        interval = self.pick(3, 10, wild=(0.05,))
        self.set(
            "**.rekeying*",
            keyInterval=f"{interval}s",
            rekeyPackets=self.pick(0, 100, wild=(2,)),
            rekeyBytes=f"{self.pick(0, 300000, wild=(100,))}B",
            rekeyJitter=self.pick(0, 0.1, 0.5),
            expiryMargin=self.pick(-1, 3, wild=(0, 0.1)),
            overlap=f"{self.pick(1, 5, wild=(0,))}s",
            pfs=self.flag(),
            authMethod=self.word("psk", "ecdsa256", "rsa4096"),
            dhGroup=self.word("ecp256", "modp4096"),
            ikeInterval=f"{self.pick(0, 8, 20, wild=(0.2,))}s",
            ikeRenewal=self.word("rekey", "reauthenticate"),
            retransmitTimeout=f"{self.pick(timeout, wild=(0.01,))}s",
            retransmitBase=base,
            retransmitTries=tries,
            dpdInterval=f"{dpd}s",
            dhCost=f"{self.pick(0, 2, wild=(500,))}ms",
            messageCost=f"{self.pick(0, 1, wild=(200,))}ms",
            sharesProcessor=self.flag(),
        )
        self.restarts()
        self.set("*.bob.rekeying*", psk=self.word("rekeysim", wild=("rekeysim", "other")))
        # One peer gives up, the other finds it silent and gives up too, and a handshake may be lost to both.
        return Needs(0, 3 * sum(timeout * base**n for n in range(tries + 1)) + 2 * dpd + 10)

    def ikev2ppk(self):
        patience = self.ikev2().patience
        source = self.pick("static", "qkd", "broker")
        self.set(
            "**.rekeying*",
            ppkSource=f'"{source}"',
            ppkRequired=self.flag(),
            ppkAtRekeying=self.flag(),
            ppkTimeout=f"{self.pick(3, wild=(0.01,))}s",
            ppkReuseAge=f"{self.pick(0, 15)}s",
            ppkRetryInterval=f"{self.pick(0.3, 1, wild=(0.01,))}s",
            authKeyLifetime=f"{self.pick(0, 5, 600)}s",
        )
        self.set("*.bob.rekeying*", ppk=self.word("rekeysim", wild=("", "other")))
        if source == "broker":
            self.serve("KeyBroker", outages=self.outage(), serviceTime=f"{self.pick(1, 10, wild=(2000,))}ms")
            loss = f"simTime() < {self.calm}s ? {self.pick(0, 0.3)} : 0"
            self.set(
                "**.*ServerLink", delay=f"{self.pick(1, 50)}ms", drawPerPacket="true", dropProbability=loss
            )
        # The wait for the broker backs off to 8 s.
        return Needs(1024, patience + 20)

    def ipseq(self):
        patience = self.ikev2().patience
        reuse, timeout = self.pick(8, 64, wild=(1,)), self.pick(3, 10, wild=(0.05,))
        self.set(
            "**.rekeying*",
            authMethod='"psk"',
            allowFallback=self.flag(),
            quantumKeyWait=f"{self.pick(0.3, 1, wild=(0,))}s",
            handshakeRateLimit=self.pick(0, 2),
            minKeyReuse=reuse,
            maxKeyReuse=self.pick(100, 10000),
            fixedKeyReuse=self.pick(0, reuse),
            keyQueueLength=self.pick(16, 32, wild=(1, 2)),
            keyBufferSize=self.pick(4, 32, wild=(1,)),
            keyRequestRate=f"{self.pick(0, 50000, wild=(100,))}bps",
            qkiDelay=f"{self.pick(0, 1, wild=(500,))}ms",
            qkiTimeout=f"{timeout}s",
        )
        faults = ("missing", "wrongHandshakeKeys", "wrongDataKeys")
        self.set("*.bob.rekeying*", quantumKeyFault=self.word("none", wild=faults))
        if self.chance(0.2):
            self.serve("HandshakeForger", destAddress='"bob"', stopTime=f"{self.calm}s")
        windows, share = PACKETS_PER_SECOND / reuse, 1
        if self.scarce or self.chance(0.5):
            self.set("**.rekeying*", keyInterval="0s", ikeInterval="0s", rekeyPackets=0, rekeyBytes="0B")
        else:
            # A rekeying by IKE discards the queue. The new SA's own key then covers a number of packets that
            # is guessed from their mean rate, and a burst beyond that is held back.
            windows, share = windows + 32, 0.97
        return Needs(2 * LONGEST_KEY_BITS * windows, patience + 3 * timeout, share)

    def mkmp(self):
        timeout, factor = self.pick(0.1, 1, wild=(0.002,)), self.pick(1.5, 4)
        # What is left of a lifetime at its refresh must outlast a run of three messages.
        shortest = round(factor * (2 * self.round_trip + self.lag + 0.1), 3)
        lifetime = self.pick(shortest, 10, wild=(0.01,))
        qkd = self.chance(0.7)
        master = self.pick(0, 2 * shortest, 15, wild=(0.02,)) if qkd else self.pick(0, wild=(5,))
        self.set(
            "**.rekeying*",
            initiator=self.word("lower", "higher", "both"),
            masterKeySource='"qkd"' if qkd else '"manual"',
            masterKeyLifetime=f"{master}s",
            keyInterval=f"{lifetime}s",
            refreshmentFactor=factor,
            gracePeriod=f"{self.pick(1, 3, wild=(0,))}s",
            retransmitTimeout=f"{timeout}s",
            messageCost=f"{self.pick(0, 5, wild=(300,))}ms",
            sharesProcessor=self.flag(),
        )
        return Needs(3 * 512 / (master or 10), 2 * timeout + 5)

    def herald(self):
        # Its receiver has one SA, so a change costs the packets that come while it fetches the key and those
        # that the announcement overtakes in the processor. The periods are out of step with the traffic's.
        interval = (
            self.pick(2.03, 5.07, wild=(0.01,)) if self.lag else self.pick(0.0513, 0.507, wild=(0.005,))
        )
        self.set("**.rekeying*", keyInterval=f"{interval}s", copies=self.pick(1, 3))
        return Needs(2 * LONGEST_KEY_BITS / interval, 2 * interval, share=0.9)
