"""From a user's NED file to nodes, links, addresses and routes."""

import random
import re
from bisect import bisect_right
from ipaddress import IPv4Address, IPv4Network
from xml.etree import ElementTree

import networkx as nx
import pytest

import rekeysim
from config_files import check, plan_lines, plan_value, write
from rekeysim._config import load_study, routes
from rekeysim._config.lookup import network_of
from rekeysim._config.topology import topology_of

IMPORTS = """import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.*;
import inet.node.ethernet.Eth100M;
import rekeysim.inet.*;
"""
LINK = "a.pppg++ <--> LossyChannel <--> b.pppg++;"
FIXED_MSS = "module Mine extends StandardHost { tcp.mss = 700; }"
COUNTING = "module Mine extends StandardHost { @statistic[n](source=count(packetSent); record=last); }"


def own(folder, types="", submodules="", connections=LINK, a="StandardHost;", lines=""):
    """The types are on line 5, a on line 7, further submodules on line 8 and the connections on line 9."""
    ned = f"""{IMPORTS}{types}
        network Net {{ submodules: metrics: Metrics; configurator: Ipv4NetworkConfigurator;
        a: {a} b: StandardHost;
        {submodules}
        connections: {connections} }}"""
    write(folder, ned, "net.ned")
    return load_study(
        write(folder, f"[General]\nnetwork = Net\nned-path = .\nsim-time-limit = 1s\n{lines}"), "General"
    )


def random_graph(seed):
    """Trees and cycles, perhaps in pieces, with some nodes that do not forward."""
    draw = random.Random(seed)
    graph = nx.gnm_random_graph(count := draw.randint(4, 16), draw.randint(count - 2, count + 6), seed)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    graph = nx.convert_node_labels_to_integers(graph)
    edges = [draw.sample(edge, 2) for edge in graph.edges]
    draw.shuffle(edges)
    return graph, edges, [draw.random() < 0.85 for _ in graph]


def topology_for(folder, edges, forwards, lines=""):
    nodes = "".join(f"n{i}: {'Router' if on else 'StandardHost'};" for i, on in enumerate(forwards))
    links = "".join(f"n{a}.pppg++ <--> LossyChannel <--> n{b}.pppg++;" for a, b in edges)
    study = own(folder, submodules=nodes, connections=links + LINK, lines=lines)
    return topology_of(network_of(study.runs()[0], embedded=True))


def next_hop(topology, node, destination):
    """The interface of a node that leads to another, or None."""
    table = topology.nodes[node].table.routes
    place = bisect_right(table, topology.nodes[destination].table.number, key=lambda route: route[0])
    index = table[place - 1][1] if place else routes.NO_ROUTE
    return next((each for each in topology.interfaces if (each.node, each.index) == (node, index)), None)


def hops(topology, node, destination):
    owners = {each.address: each.node for each in topology.interfaces}
    for count in range(len(topology.nodes)):
        if node == destination:
            return count
        way = next_hop(topology, node, destination)
        if way is None or (count and not topology.nodes[node].forwards):
            return None
        node = owners[way.far_address]
    pytest.fail("the routes form a loop")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_routes_take_the_fewest_hops_through_nodes_that_forward(tmp_path, seed):
    graph, edges, forwards = random_graph(seed)
    topology = topology_for(tmp_path, edges, forwards)
    for source in graph:
        open_ways = nx.DiGraph((a, b) for a, b in graph.to_directed().edges if a == source or forwards[a])
        expected = nx.single_source_shortest_path_length(open_ways, source)
        # The hosts a and b come first.
        assert {node: hops(topology, source + 2, node + 2) for node in graph} == dict.fromkeys(
            graph
        ) | expected
        assert hops(topology, source + 2, 0) is None


@pytest.mark.inet
@pytest.mark.parametrize("seed", range(8))
def test_addresses_and_routes_are_those_of_inets_configurator(tmp_path, seed):
    _, edges, forwards = random_graph(seed)
    topology = topology_for(tmp_path, edges, forwards)
    dump = f'--*.configurator.dumpConfig="{tmp_path / "dump.xml"}"'
    rekeysim.run(
        tmp_path / "study.ini", engine="inet", overrides=[dump], result_dir=tmp_path / "out", progress=False
    )
    config = ElementTree.parse(tmp_path / "dump.xml").getroot()

    assert {(f"Net.{each.path}", str(IPv4Address(each.address))) for each in topology.interfaces} == {
        (f"{each.get('hosts')}.ppp[{each.get('names')[3:]}]", each.get("address"))
        for each in config.iter("interface")
    }
    compared = 0
    for place, node in enumerate(topology.nodes):
        table = {
            IPv4Network(f"{each.get('destination')}/{each.get('netmask')}".replace("*", "0.0.0.0")): each.get(
                "interface"
            )
            for each in config.iter("route")
            if each.get("hosts") == f"Net.{node.path}"
        }
        for target in (each for each in topology.interfaces if hops(topology, place, each.node)):
            longest = max(
                (net for net in table if IPv4Address(target.address) in net), key=lambda net: net.prefixlen
            )
            assert f"ppp{next_hop(topology, place, target.node).index}" == table[longest]
            compared += 1
    assert compared > len(edges)


def test_the_routes_of_a_hub_grow_in_step_with_its_spokes():
    spokes = range(1, 1001)
    links = tuple(((0, i - 1), (i, 0)) for i in spokes) + tuple(((i, 1), (1000 + i, 0)) for i in spokes)
    sizes = [len(table.routes) for table in routes.tables(links, (True,) * 2001)]
    assert (sizes[0], set(sizes[1:1001]), set(sizes[1001:])) == (1001, {3}, {1})


def test_loops_conditions_and_indices_give_gates_in_the_order_of_omnetpp(tmp_path):
    connections = """for i=0..sizeof(c)-1, if i != 1 {
        c[i].pppg++ <--> LossyChannel { datarate = (i + 1) * 1Mbps; } <--> a.pppg++;
        c[i].pppg++ <--> x: LossyChannel <--> c[1].pppg[1 - int(i / 2)] if i >= 0; }
        a.pppg++ <--> y: LossyChannel <--> b.pppg++ for k=0..0, if k == 0;"""
    run = own(tmp_path, submodules="c[3]: Router { gates: pppg[2]; }", connections=connections).runs()[0]
    assert [fields[5] for fields in plan_lines(run, "interface")] == [
        *("c[0].pppg$o[0].channel", "a.pppg$o[0].channel", "c[0].pppg$o[1].x", "c[1].pppg$o[1].x"),
        *("c[2].pppg$o[0].channel", "a.pppg$o[1].channel", "c[2].pppg$o[1].x", "c[1].pppg$o[0].x"),
        *("a.pppg$o[2].y", "b.pppg$o[0].y"),
    ]
    assert float(plan_value(run, "a.pppg$o[1].channel", "datarate")) == 3e6


@pytest.mark.parametrize(
    ("parts", "line", "message"),
    [
        ({"connections": "a.ethg++ <--> Eth100M <--> b.ethg++;"}, 9, "the type Eth100M.*--engine inet"),
        ({"connections": "a.ethg++ <--> LossyChannel <--> b.ethg++;"}, 9, "the gate ethg.*--engine inet"),
        ({"connections": "a.pppg++ <--> b.pppg++;"}, 9, "no LossyChannel.*--engine inet"),
        ({"connections": "a.pppg++ <--> { delay = 1ms; } <--> b.pppg++;"}, 9, "no LossyChannel"),
        ({"connections": "a.pppg$o++ --> LossyChannel --> b.pppg$i++;"}, 9, "one-way connections"),
        ({"connections": LINK + LINK}, 9, "a second way from a straight to b.*--engine inet"),
        ({"connections": LINK.replace("b.", "bb.")}, 9, r"no node bb\. Did you mean b\?"),
        ({"connections": LINK.replace("a.pppg++", "a.pppg[0]")}, 9, r"a has no gate pppg\[0\]"),
        ({"connections": f"for i=0..999999999 {{ {LINK} }}"}, 9, "over 1,000,000 loop steps"),
        ({"connections": f"for i=0..intuniform(0, 1) {{ {LINK} }}"}, 9, "shape is random"),
        ({"submodules": "c: Router;"}, 8, "without a link, as at c"),
        ({"submodules": "c[sizeof(c)]: Router;"}, 8, "depends on itself"),
        ({"submodules": "c[sizeof(d)]: Router; d[sizeof(c)]: Router;"}, 8, "depends on itself"),
        ({"submodules": "c[1]: Router if sizeof(c) > 0;"}, 8, "depends on itself"),
        ({"submodules": "c[1 - 2]: Router;"}, 8, "c would have -1 elements"),
        ({"submodules": "k: UnlimitedKeySource; k: BlockKeySource;"}, 8, "Net has this name already"),
        ({"connections": 2 * "a.pppg++ <--> link: LossyChannel <--> b.pppg++; "}, 9, "has this name already"),
        ({"a": "Mine;", "types": "module Mine extends Router { int numApps; }"}, 5, "has this name already"),
        ({"a": "StandardHost { gates: ethg[2]; }"}, 7, "the gate ethg.*--engine inet"),
        ({"a": "Mine;", "types": COUNTING}, 5, "the statistic n.*--engine inet"),
        (
            {
                "a": "Mine;",
                "types": "module Mine { submodules: h: IpsecHost; connections: h.pppg++ <--> g; }",
            },
            5,
            "connections inside a module",
        ),
        (
            {"connections": LINK.replace("LossyChannel", "ned.DatarateChannel")},
            9,
            "the channel = .*Write LossyChannel.*--engine inet",
        ),
        (
            {
                "a": "Mine;",
                "types": "module Mine extends StandardHost { int n = 1; submodules: "
                "k: ConstantRateKeySource { keyRate = n * 1bps; } }",
            },
            5,
            r"Write parent\.n",
        ),
        ({"submodules": "m: Metrics;"}, 6, "without one Metrics module"),
        ({"submodules": "x: Ipsec;"}, 8, "Ipsec at x"),
        ({"submodules": "x: EthernetSwitch;"}, 8, "the type EthernetSwitch"),
        ({"a": "StandardHost { ipv4.ip.timeToLive = 3; }"}, 7, "ipv4.ip.timeToLive in a.*--engine inet"),
        ({"a": "StandardHost { hasIpv6 = true; }"}, 7, "hasIpv6 in a.*--engine inet"),
        ({"a": "StandardHost { tcp.sackSupport = true; }"}, 7, "sackSupport other than false"),
        ({"a": "Mine;", "types": "module Mine extends Router { hasOspf = true; }"}, 5, "hasOspf in a"),
        ({"a": "Mine;", "types": "module Mine extends Router { @class(X); }"}, 5, r"the C\+\+ class of Mine"),
        (
            {"a": "Mine;", "types": "module Mine extends WirelessHost {}"},
            5,
            "WirelessHost, which Mine extends",
        ),
        ({"a": "Mine;", "types": "module Mine { submodules: m: Mine; }"}, 5, "within each other"),
        ({"types": "module Mine { int a b; }"}, 5, "cannot read the NED text"),
    ],
)
def test_a_network_that_the_engine_cannot_honour_is_refused_at_its_line(tmp_path, parts, line, message):
    with pytest.raises(rekeysim.RekeysimError, match=rf"net\.ned:{line}: .*{message}"):
        check(own(tmp_path, **parts))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"connections": LINK.replace("Channel", "Channel { per = 0.5; }")}, r"LossyChannel\.ned:\d+ fixes"),
        (
            {
                "connections": LINK.replace("LossyChannel", "Mine"),
                "types": "channel Mine extends LossyChannel { ber = 1e-3; }",
            },
            r"LossyChannel\.ned:\d+ fixes",
        ),
        ({"a": "Mine { tcp.mss = 800; }", "types": FIXED_MSS}, r"net\.ned:5 fixes.*default\(\.\.\.\)"),
        ({"a": "IpsecGateway { rekeying.keyInterval = 1s; }"}, r"Did you mean rekeying\[\*\]\.keyInterval"),
        ({"a": "IpsecHost { rekey.keyInterval = 1s; }"}, r"Did you mean rekeying\.keyInterval"),
        ({"a": "StandardHost { app[0].datarate = 1bps; }"}, r"Did you mean app\[\*\]\.dataRate"),
    ],
)
def test_an_assignment_that_would_have_no_effect_is_refused(tmp_path, parts, message):
    with pytest.raises(rekeysim.RekeysimError, match=message):
        check(own(tmp_path, **parts))


@pytest.mark.parametrize(
    "parts",
    [
        {"a": "StandardHost { app[0..3].dataRate = 1bps; **.destPort = 9; }"},
        {"a": "Mine { tcp.mss = default(800); }", "types": FIXED_MSS},
        {"a": "More;", "types": FIXED_MSS + "module More extends Mine { tcp.mss = 800; }"},
        {"a": "Mine;", "types": COUNTING, "lines": "**.n.statistic-recording = false"},
    ],
)
def test_what_this_run_has_no_use_for_may_stay(tmp_path, parts):
    check(own(tmp_path, **parts))


def test_a_pattern_may_name_a_link_that_a_condition_leaves_out(tmp_path):
    study = own(tmp_path, connections=LINK + "a.pppg++ <--> spare: LossyChannel <--> b.pppg++ if false;")
    file = tmp_path / "net.ned"
    file.write_text(file.read_text().replace("Net {", "Net { **.spare.delay = 1s;"))
    check(study)


def test_comments_may_stand_within_expressions(tmp_path):
    connections = """for i=0..0 // each {link}
        { a.pppg ++ <--> LossyChannel { delay = default(1s + // one way; "about
        2s) // in all
        ; } <--> b.pppg++ if true // or; not
        ; }"""
    types = 'module Mine extends StandardHost { string s = "http://x"; @see(http://y); };'
    run = own(tmp_path, types=types, a="Mine;", connections=connections).runs()[0]
    assert float(plan_value(run, "a.pppg$o[0].channel", "delay")) == 3
    assert plan_value(run, "a", "s") == "http://x"


def test_a_type_may_set_the_size_of_its_gates(tmp_path):
    types = "module Mine extends StandardHost { gates: pppg[1]; }"
    study = own(tmp_path, types=types, a="Mine;", connections=LINK.replace("a.pppg++", "a.pppg[0]"))
    assert len(plan_lines(study.runs()[0], "interface")) == 2


def test_a_configurator_with_a_config_of_its_own_is_refused(tmp_path):
    study = own(tmp_path)
    file = tmp_path / "net.ned"
    file.write_text(re.sub(r"(: Ipv4\w+);", r'\1 { config = xml("<config/>"); }', file.read_text()))
    with pytest.raises(rekeysim.RekeysimError, match=r"net\.ned:6: .*config in configurator.*--engine inet"):
        check(study)


def test_a_type_needs_its_import(tmp_path):
    study = own(tmp_path)
    file = tmp_path / "net.ned"
    file.write_text(file.read_text().replace("import rekeysim.inet.*;", ""))
    with pytest.raises(rekeysim.RekeysimError, match=r"Add import rekeysim\.inet\.Metrics;"):
        check(study)


def test_an_own_type_may_have_the_name_of_one_of_ours(tmp_path):
    study = own(tmp_path, types="module Router extends StandardHost { tcp.mss = 700; }", a="Router;")
    assert plan_value(study.runs()[0], "a.tcp", "mss") == "700"


def test_a_file_that_the_network_does_not_need_may_be_unreadable(tmp_path):
    write(tmp_path, "module Other { ??? }", "other.ned")
    assert len(plan_lines(own(tmp_path).runs()[0], "node")) == 2


def test_an_edit_counts_from_the_next_study_on(tmp_path):
    for mss in ("700", "800"):
        assert (
            plan_value(own(tmp_path, a=f"StandardHost {{ tcp.mss = {mss}; }}").runs()[0], "a.tcp", "mss")
            == mss
        )
