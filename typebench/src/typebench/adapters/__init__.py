"""One file per checker, and one line here."""

from typebench.adapters.base import Adapter
from typebench.adapters.basedpyright import BasedpyrightAdapter
from typebench.adapters.mypy import MypyAdapter
from typebench.adapters.pyrefly import PyreflyAdapter
from typebench.adapters.pyright import PyrightAdapter
from typebench.adapters.ty import TyAdapter
from typebench.adapters.zuban import ZubanAdapter

ADAPTERS: dict[str, type[Adapter]] = {
    adapter.name: adapter
    for adapter in (
        BasedpyrightAdapter,
        MypyAdapter,
        PyreflyAdapter,
        PyrightAdapter,
        TyAdapter,
        ZubanAdapter,
    )
}
