"""Prompts for the power study. No topic is in two sets."""

from itertools import cycle

FORMS = (
    "Explain in detail {}.",
    "Write a long newspaper column about {}.",
    "Write a long e-mail to a colleague about {}.",
    "List ten points about {}, and explain each one.",
)
FITTING_TOPICS = [
    "how bread rises",
    "how glaciers move",
    "why cats purr",
    "how vaccines work",
    "how to buy a used car",
    "why Rome fell",
    "how to learn the piano",
    "how elections are run",
    "why we dream",
    "how to pack for a trip",
    "how bridges stand",
    "why prices rise",
    "how to run a meeting",
    "how whales migrate",
    "how to write a poem",
    "why leaves turn red",
    "how to fix a bicycle",
    "how chess is played",
    "why volcanoes erupt",
    "how to save for a pension",
    "how films are made",
    "why languages change",
    "how to calm a child",
    "how the internet works",
    "why exercise matters",
    "how to plan a wedding",
    "how paper is made",
    "why deserts form",
    "how to hire a cook",
    "how juries decide",
    "why stars shine",
    "how to paint a room",
    "how rice is grown",
    "why teams fail",
    "how to quit smoking",
    "how maps are drawn",
]
HELD_OUT_TOPICS = [
    "how tides work",
    "why libraries matter",
    "how to move house",
    "how bees make honey",
    "why cities flood",
    "how to train a dog",
    "how batteries store energy",
    "why people collect things",
    "how to start a small shop",
    "how the printing press spread",
    "why trains run late",
    "how to grow tomatoes",
    "how antibiotics were found",
    "why museums charge fees",
    "how to prepare for an interview",
    "how aircraft fly",
    "why forests burn",
    "how to keep a diary",
    "how coffee is roasted",
    "why schools set homework",
    "how to work from home",
    "how jazz began",
    "why passwords leak",
    "how to host a dinner",
]
# Those of the headline figures. Nothing was chosen by looking at their answers.
HEADLINE_TOPICS = [
    "how lighthouses were built",
    "why flights are overbooked",
    "how to choose a mattress",
    "how cheese is aged",
    "why rivers meander",
    "how to ask for a raise",
    "how submarines dive",
    "why coral reefs bleach",
    "how to run a marathon",
    "how the post is sorted",
    "why rents go up",
    "how to teach a child to read",
    "how telescopes focus light",
    "why birds sing",
    "how to settle a quarrel",
    "how glass is blown",
    "why the dinosaurs died",
    "how to read a contract",
    "how windmills turn",
    "why people garden",
    "how to return a faulty kettle",
    "how an orchestra rehearses",
    "why harvests fail",
    "how to welcome a new neighbour",
]
FITTING_TASKS = [
    "merges two sorted lists",
    "counts the words in a file",
    "checks a palindrome",
    "finds prime numbers",
    "flattens a nested list",
    "parses a date",
]
HELD_OUT_TASKS = [
    "walks a directory tree",
    "converts Roman numerals",
    "keeps a cache of recent results",
    "multiplies two matrices",
    "validates an e-mail address",
    "finds the shortest path in a graph",
]
OTHER_LANGUAGES = (
    "Explique en français, en détail, pourquoi le ciel est bleu.",
    "Écris en français une longue lettre à un ami sur tes vacances.",
    "Décris en français la vie dans un petit village.",
    "Erkläre auf Deutsch ausführlich, warum Sport gesund ist.",
    "Schreibe auf Deutsch einen langen Brief an deinen Vermieter.",
    "Beschreibe auf Deutsch ausführlich die Stadt Berlin.",
    "Explica en español, con detalle, cómo se prepara una paella.",
    "Escribe en español una carta larga a tu abuela.",
    "Describe en español la historia de México.",
    "Spiega in italiano, in dettaglio, come si fa la pizza.",
    "Расскажи по-русски подробно о зиме в деревне.",  # noqa: RUF001
    "请用中文详细介绍一下春节。",
)


def prose(topics: list[str], forms_each: int) -> list[str]:
    forms = cycle((*FORMS, *FORMS[1:], FORMS[0]))
    return [next(forms).format(topic) for topic in topics for _ in range(forms_each)]


def code(tasks: list[str]) -> list[str]:
    languages = "Python", "JavaScript"
    return [f"Write a {name} program that {task}." for task in tasks for name in languages]
