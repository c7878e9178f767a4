# `data` is a folder of CFPB exports; `casekit fetch cfpb` fills it from the archive.
adapter: cfpb
options: {path: data}
