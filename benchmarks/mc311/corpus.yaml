# `data` is a copy of the release, github.com/ApartsinProjects/311, or a link to one.
adapter: mc311
options: {path: data}
