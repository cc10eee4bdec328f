- id: wmtrace-inspect
  name: hidden characters (WMTrace)
  description: Refuses files that carry hidden payloads. Needs wmtrace on the PATH.
  entry: wmtrace inspect --check --
  language: system
