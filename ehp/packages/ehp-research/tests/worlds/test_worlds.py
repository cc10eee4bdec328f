import itertools
import random
from contextlib import suppress

import numpy as np
import pytest

from ehp_research.worlds import World, family_tree, hexagonal, line, parse_world, read_world
from ehp_sn import EhpError

pytestmark = [pytest.mark.small, pytest.mark.conformance]
T_MAZE = "#######\n#G...G#\n###.###\n###S###\n#######"
TABLE = "from,action,to\nZoë,next,b\nb,back,Zoë\nb,next,c\nc,back,b\n"


def edges(world):
    pairs = zip(*np.nonzero(world.graph.next_state >= 0), strict=True)
    return {
        (
            world.names[node],
            world.actions[action],
            world.names[world.graph.next_state[node, action]],
        )
        for node, action in pairs
    }


def saved(tmp_path, content):
    (tmp_path / "w").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_world(tmp_path / "w")


@pytest.mark.parametrize(
    "content",
    [
        T_MAZE.lower(),
        T_MAZE.replace(".", " "),
        T_MAZE.replace("#", "█"),
        "My T-maze\n\n" + T_MAZE + "\n\n",
        "\ufeff" + T_MAZE.replace("\n", "  \r\n"),
        T_MAZE.replace("\n", "\r").encode("utf-16"),
        "    #######\n    #G   G#\n    ### ###\n      #S#\n      ###",
    ],
)
def test_a_drawing_as_people_type_it_is_one_world_with_its_start_and_goals(tmp_path, content):
    world = saved(tmp_path, content)
    assert world.to_text() == T_MAZE
    assert world.names[world.graph.start] == "3,3"
    assert ("2,3", "up", "1,3") in edges(world)
    assert ("2,3", "left", "2,2") not in edges(world)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", "   "),
        "My chain,,\n,,\n" + TABLE.replace("from,action,to", "From, Action, To") + ",,\n",
        'target,source,relation,back\nc,b,next,back\nb,"Zoë",next,back',
    ],
)
def test_a_table_as_people_save_it_is_one_world(tmp_path, content):
    assert saved(tmp_path, content).to_text() == parse_world(TABLE).to_text()
    assert ("Zoë", "next", "b") in edges(parse_world(TABLE))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("###\n###", "no free cell"),
        ("#S.#.G#", "No path joins row 1, column 2 and row 1, column 5"),
        ("S.S", "more than one S"),
        ("####\n#S?#\n####", "Line 2 has '\\?'"),
        ("a,next,b\nb,back,a", "header from,action,to"),
        ("." * 129, "128"),
        (TABLE + "b,next,Zoë", "to both"),
        (TABLE + "c,next,d", "No action leaves 'd'"),
        (TABLE + "c,next", "Line 6"),
        (TABLE + "c,next,b,d", "Line 6 has more cells"),
        (TABLE + 'c,"next,b', "quotes"),
        ("from,action,to,back,x,y\na,n,b,p,0,0", "'b' has no position"),
        ("from,action,to,weight\n", "'weight' is no column"),
        (bytes(range(256)), "not text"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, content, words):
    with pytest.raises(EhpError, match=words):
        saved(tmp_path, content)


def test_damaged_text_is_a_world_or_a_refusal():
    generator, parsed = random.Random(0), 0
    for whole in [T_MAZE, line(3).to_text()] * 300:
        cut = generator.randrange(len(whole))
        insert = generator.choice(["", "\n", ",", '"', "\0", "nan", "1e999", "S", " "])
        with suppress(EhpError):
            parsed += bool(parse_world(whole[:cut] + insert + whole[cut + 1 :]).names)
    assert 0 < parsed < 600


def test_a_python_world_survives_its_own_text():
    ring = [(node, (node + 1) % 4, 'go, "on"') for node in range(4)]
    places = {0: (0, 0), 1: (1, 0), 2: (1, 1.5), 3: (0, 1)}
    world = World.from_edges(ring, positions=places, start=2, goals=[2, 3])
    again = parse_world(*world.overrides().values())
    assert edges(again) == edges(world)
    assert np.array_equal(again.graph.coordinates, world.graph.coordinates)
    assert (again.graph.start, again.graph.is_goal.tolist()) == (2, [False, False, True, True])


def test_each_hexagonal_action_is_one_unit_step_in_its_own_direction():
    graph = hexagonal(5).graph
    angles = set()
    for targets in graph.next_state.T:
        steps = (graph.coordinates[targets] - graph.coordinates)[targets >= 0] @ (1j, 1)
        assert np.allclose(steps, steps[0])
        assert abs(steps[0]) == pytest.approx(1)
        angles.add(round(np.angle(steps[0], deg=True)) % 360)
    assert angles == set(range(0, 360, 60))


def test_jumps_on_a_line_and_relations_in_a_family_compose():
    pairs = itertools.permutations(range(4), 2)
    assert edges(line(4)) == {(str(a), f"{b - a:+d}", str(b)) for a, b in pairs}
    leads = {(source, action): target for source, action, target in edges(family_tree(4))}
    paths = {
        "grandparent": ["parent", "parent"],
        "uncle": ["parent", "sibling"],
        "nephew 1": ["sibling", "child 1"],
        "cousin 2": ["uncle", "child 2"],
    }
    for relation, path in paths.items():
        assert leads["5", relation] == leads[leads["5", path[0]], path[1]]
    assert ("1", "sibling") not in leads
    assert len(family_tree(4).actions) == 10


def test_a_name_spelled_two_ways_is_one_name_or_a_refusal():
    table = "from,action,to,back\nanna,child,b\u00e9n,parent\n{},{},cleo,parent"
    assert len(parse_world(table.format("be\u0301n", "child")).names) == 3
    for slip in (("B\u00e9n", "child"), ("b\u00e9n", "Child"), ("b\u00e9n", "child.")):
        with pytest.raises(EhpError, match="too alike"):
            parse_world(table.format(*slip))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dense_drawing_in_blocks_is_read_as_it_was_saved(tmp_path, encoding):
    drawing = "#######\n#S# #G#\n# # # #\n#     #\n#######"
    (tmp_path / "maze.txt").write_text(drawing.replace("#", "\u2588"), encoding)
    assert repr(read_world(tmp_path / "maze.txt")) == repr(parse_world(drawing))
