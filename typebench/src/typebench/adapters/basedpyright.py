from typebench.adapters.pyright import PyrightAdapter


class BasedpyrightAdapter(PyrightAdapter):
    name = "basedpyright"
    recorded_version = "1.40.2"
    oldest_version = "1.15.0"
    threads_version = "1.15.0"
    scripts = "basedpyright"
    tables = ("basedpyright", "pyright")
