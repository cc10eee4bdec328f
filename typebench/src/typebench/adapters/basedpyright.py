from typebench.adapters.pyright import PyrightAdapter


class BasedpyrightAdapter(PyrightAdapter):
    name = "basedpyright"
    recorded_version = "1.40.2"
    scripts = "basedpyright"
