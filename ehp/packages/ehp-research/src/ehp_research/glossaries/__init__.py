"""What reports say about each task, model and analysis. Editing this trains nothing again."""

from ehp_research.glossaries import analyses, models, tasks
from ehp_sn.definitions import Glossary

GLOSSARIES = [
    value
    for module in (analyses, models, tasks)
    for value in vars(module).values()
    if isinstance(value, Glossary)
]
