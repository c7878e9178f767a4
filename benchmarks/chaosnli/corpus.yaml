# `casekit fetch chaosnli` fills `data`. The rubric makes `local` the NLI judge.
adapter: chaosnli
options: {path: data/chaosNLI_snli.jsonl}
